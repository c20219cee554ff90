import csv
import os
import random
import shutil
from pathlib import Path

import filelock
import pytest
from hypothesis import settings

import apex_tf
from apex_tf.cli.main import run
from apex_tf.data.arrays import read_arrays
from apex_tf.data.corpus import Corpus
from apex_tf.data.reading import read_items

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

TINY = {
    "width": 32,
    "heads": 2,
    "key_value_heads": 1,
    "feed_forward": 64,
    "hidden_size": 32,
    "item_size": 8,
    "keyword_layers": 1,
    "decoder_layers": 1,
    "latent_size": 8,
    "latent_layers": (32,),
    "vocabulary_merges": 300,
    "batch_size": 24,
    "warmup_steps": 20,
    "optimizer": "adamw",
    "learning_rate": 0.01,
    "precision": "float32",
}
# Core ops and one tensorflow-text tokenizer: all are linked into the stock server. Check a new one before adding it.
ALLOWED_OPS = """
Abs Add AddN AddV2 All Any ArgMax AssignVariableOp BatchMatMulV2 BiasAdd BiasAddGrad BitwiseXor BroadcastGradientArgs
BroadcastTo Cast ConcatOffset ConcatV2 Const Cos Cumsum DisableCopyOnRead DynamicStitch Einsum Equal Exp ExpandDims
Fill FloorDiv FloorMod GatherNd GatherV2 Greater GreaterEqual HashTableV2 Identity If InplaceAdd Less LessEqual Log
LogSoftmax LogicalAnd LogicalNot LogicalOr LookupTableFindV2 LookupTableImportV2 LowerBound MatMul Max Maximum Mean
MergeV2Checkpoints Min Minimum Mul Neg NoOp NotEqual OneHot OnesLike Pack Pad PadV2 PartitionedCall Placeholder
RaggedTensorToTensor Range ReadVariableOp RealDiv ReduceJoin Relu ReluGrad Reshape RestoreV2 RightShift Rsqrt SaveV2
ScatterNd Select SelectV2 SentencepieceOp SentencepieceTokenizeOp Shape ShapeN ShardedFilename Sigmoid Size Slice
Softmax SparseSoftmaxCrossEntropyWithLogits Split Sqrt Square StatefulPartitionedCall StatelessIf StaticRegexFullMatch
StaticRegexReplace StopGradient StridedSlice StridedSliceGrad StringJoin StringLength StringLower StringSplitV2
StringStrip StringToHashBucketFast StringUpper Sub Substr Sum Tanh TensorListFromTensor TensorListGetItem
TensorListReserve TensorListSetItem TensorListStack TensorScatterAdd TensorScatterUpdate Tile TopKV2 Transpose
UnicodeTranscode Unique Unpack UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentSum
EnsureShape SplitV VarHandleOp Where While ZerosLike
"""


def pytest_configure():
    """Two logical devices, for the tests of replicas. This has to come before TensorFlow's first operation."""
    import tensorflow as tf

    [cpu] = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)


def pytest_addoption(parser):
    parser.addoption(
        "--corpora",
        type=lambda name: Path(name).resolve(),
        help="Also run the tests on the public corpora in this folder.",
    )
    parser.addoption("--slow", action="store_true", help="Also run the long tests, such as those that kill processes.")


@pytest.fixture(scope="session")
def slow(request):
    return request.config.getoption("--slow") or pytest.skip("needs --slow")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def last_state():
    return lambda model_dir: read_arrays(max(Path(model_dir).glob("checkpoints/*.npz")))


@pytest.fixture(scope="session")
def corpora(request):
    return request.config.getoption("--corpora") or pytest.skip("needs --corpora=DIR")


@pytest.fixture(scope="session")
def catalog():
    return Path(__file__).parents[1] / "examples" / "synthetic_catalog.csv"


@pytest.fixture(scope="session")
def tiny(catalog):
    """Makes the config of a model that trains in seconds."""
    return lambda preset="default", **changes: apex_tf.TrainConfig.preset(
        preset, **{**TINY, "data": catalog, **changes}
    )


@pytest.fixture(scope="session")
def corpus(tiny, catalog):
    return Corpus.split(read_items(catalog, tiny()), tiny())


@pytest.fixture(scope="session")
def train_once(tiny, tmp_path_factory):
    """Gives the config of a finished run. The test processes share the training, and each gets a copy."""

    def train(name, **changes):
        own = tmp_path_factory.getbasetemp()
        shared = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"shared_{name}"
        with filelock.FileLock(shared.with_suffix(".lock")):
            if not (shared / "export" / "1").exists():
                apex_tf.train(tiny(model_dir=shared, **changes))
        return tiny(model_dir=shutil.copytree(shared, own / name), **changes)

    return train


@pytest.fixture(scope="session")
def trained(train_once):
    """The config of a finished run on the synthetic catalogue."""
    return train_once("trained", train_steps=1200, kl_target=1)


@pytest.fixture(scope="session")
def writer(trained):
    return apex_tf.Writer.load(trained.model_dir)


@pytest.fixture(scope="session")
def shop_catalog(tmp_path_factory):
    """An export with titles and captions, whose texts state much that no other column does."""
    rng, path = random.Random(0), tmp_path_factory.mktemp("shop") / "export.csv"
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(
            ["Product_ID", "Product_Name", "Product_Brand", "Gender", "Price", "Description", "Primary_Color"]
        )
        for number in range(700):
            brand, who = rng.choice(["Velox", "Nora Bram", "AND", "Quilo"]), rng.choice(["Men", "Women"])
            color, pattern = rng.choice(["Navy", "Black", "Olive Green", "White"]), rng.choice(["Printed", "Solid"])
            thing, fit = rng.choice(["Shirt", "Jacket", "Trousers", "Kurta"]), rng.choice(["Slim Fit ", "", ""])
            features = rng.sample(["spread collar", "long sleeves", "curved hem", "2 pockets", "zip closure"], 3)
            text = f"{color} {pattern.lower()} {thing.lower()}, has {', '.join(features)}Warranty: 1 year"
            title = f"{brand} {who} {color} {fit}{pattern} {thing}"
            rows.writerow([f"{number:05}", title, brand, who, 999, text, rng.choice([color.split()[-1], "Red"])])
    return path


@pytest.fixture(scope="session")
def shop(train_once, shop_catalog):
    """The folder of a model of that export."""
    return train_once("shop_model", data=shop_catalog, train_steps=700, batch_size=48).model_dir


@pytest.fixture(scope="session")
def shop_writer(shop):
    return apex_tf.Writer.load(shop)


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process; gives its status, output and messages."""
    return lambda *arguments: (run([str(argument) for argument in arguments]), *capsys.readouterr())


@pytest.fixture(scope="session")
def reviews(catalog):
    return catalog.with_name("synthetic_reviews.csv")


@pytest.fixture(scope="session")
def tiny_rewriter(tiny, reviews):
    sizes = {"attribute_size": 8, "discriminator_size": 16, "batch_size": 32}
    own = {"data": reviews, "attribute_columns": ("sentiment", "tense"), **sizes}
    return lambda preset="rewriter", **changes: tiny(preset, **own | changes)


@pytest.fixture(scope="session")
def unlisted_ops():
    """Those of a graph that TensorFlow Serving may not be able to run."""

    def find(meta_graph):
        functions = meta_graph.graph_def.library.function
        nodes = [*meta_graph.graph_def.node, *(node for function in functions for node in function.node_def)]
        is_compiled = any(
            "_XlaMustCompile" in each.attr and each.attr["_XlaMustCompile"].b for each in (*nodes, *functions)
        )
        return {node.op for node in nodes} - set(ALLOWED_OPS.split()) | ({"XLA"} if is_compiled else set())

    return find
