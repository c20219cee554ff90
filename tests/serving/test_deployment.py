"""What TensorFlow Serving is given: each kind of export, and the files in export/."""

import json
import re
import subprocess
import sys
from pathlib import Path

from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import apex_tf
from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import Request

DEPLOYMENT = Path(__file__).parents[2] / "export"

# Loads each export, replays its warm-up requests, and gives one row to two signatures.
BARE_GRAPH = """
import json, sys, tensorflow as tf, tensorflow_text
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

def texts(name, inputs):
    feeds = {signatures[name].inputs[key].name: values for key, values in inputs.items()}
    return [text.decode() for text in session.run(signatures[name].outputs["text"].name, feeds)]

row = json.loads(sys.argv[1])
for export in sys.argv[2:]:
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        signatures = tf.compat.v1.saved_model.load(session, ["serve"], export).signature_def
        for record in tf.compat.v1.io.tf_record_iterator(f"{export}/assets.extra/tf_serving_warmup_requests"):
            request = PredictionLog.FromString(record).predict_log.request
            texts(request.model_spec.signature_name, {key: tf.make_ndarray(t) for key, t in request.inputs.items()})
        for name in ("serving_default", "with_options"):
            print(json.dumps(texts(name, {key: [row[key]] for key in signatures[name].inputs})))
assert "apex_tf" not in sys.modules
"""


def test_each_kind_of_export_writes_as_a_bare_graph_what_the_command_does(cli, trained, tiny, tmp_path):
    apex_tf.train(tiny("paper", model_dir=tmp_path, key_value_heads=2, text_layers=1, train_steps=1))
    folders = [ModelFolder(trained.model_dir), ModelFolder(tmp_path)]
    row = Request("linen, shirt, 1,000 stitches", "color=navy", diversity=0.75, seed=3)
    options = [f"--{name}={getattr(row, name)}" for name in ("context", "diversity", "seed")]
    expected = [
        cli("write", f"--model_dir={folder.path}", f"--keywords={row.keywords}", *flags)[1].splitlines()
        for folder in folders
        for flags in ([], options)
    ]
    arguments = [json.dumps(row._asdict()), *(folder.newest_export() for folder in folders)]
    output = subprocess.check_output([sys.executable, "-c", BARE_GRAPH, *arguments])
    assert list(map(json.loads, output.splitlines())) == expected


def test_the_dockerfile_puts_the_model_and_its_configs_where_the_server_looks():
    dockerfile = (DEPLOYMENT / "Dockerfile").read_text()
    [model] = text_format.Parse(
        (DEPLOYMENT / "models.config").read_text(), ModelServerConfig()
    ).model_config_list.config
    assert f"COPY --from=model . {model.base_path}/\n" in dockerfile
    [copied] = re.findall(r"COPY (.*) /config/", dockerfile)
    configs = {path.name for path in DEPLOYMENT.glob("*.config")}
    assert set(re.findall(r'=/config/(.*?)"', dockerfile)) == set(copied.split()) == configs
