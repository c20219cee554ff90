from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

from apex_tf.serving.protocol import Request


@pytest.fixture(scope="module")
def export(trained):
    return Path(trained.model_dir) / "export" / "1"


@pytest.fixture(scope="module")
def meta_graph(export):
    return saved_model_pb2.SavedModel.FromString((export / "saved_model.pb").read_bytes()).meta_graphs[0]


def test_the_signatures_are_the_documented_ones_with_a_batch_axis(meta_graph):
    plain, full = meta_graph.signature_def["serving_default"], meta_graph.signature_def["with_options"]
    assert set(plain.inputs) == {"keywords"}
    assert set(full.inputs) == {"keywords", "context", "avoid", "free_order", "diversity", "max_chars", "style", "seed"}
    assert set(plain.outputs) == set(full.outputs) == {"text", "status"}
    for tensor in (*plain.inputs.values(), *full.inputs.values(), *full.outputs.values()):
        assert [axis.size for axis in tensor.tensor_shape.dim] == [-1]


def test_the_graph_needs_no_xla_and_no_python(meta_graph, unlisted_ops):
    assert unlisted_ops(meta_graph) == set()


def test_the_warm_up_requests_fit_their_signatures(export, meta_graph):
    records = tf.data.TFRecordDataset(export / "assets.extra" / "tf_serving_warmup_requests").as_numpy_iterator()
    requests = [prediction_log_pb2.PredictionLog.FromString(record).predict_log.request for record in records]
    assert len(requests) == 3
    for request in requests:
        inputs = meta_graph.signature_def[request.model_spec.signature_name].inputs
        assert {name: t.dtype for name, t in request.inputs.items()} == {name: t.dtype for name, t in inputs.items()}


def test_a_bad_option_fails_its_own_row_only(writer):
    rows = [
        Request("coat", diversity=float("nan")),
        Request("coat", temperature=float("nan")),
        Request("coat", style="poem"),
        Request("coat", max_chars=-1),
        Request("coat", avoid="a " * 13),
        Request("coat", avoid="\ud83d"),
        Request("coat", seed=-1, diversity=1, max_chars=2**62),
    ]
    answers = writer._backend(rows)
    assert [(bool(answer.text), answer.status[:5]) for answer in answers] == [(False, "error")] * 6 + [(True, "ok")]


def test_an_empty_batch_gets_an_empty_answer(writer):
    assert writer._backend.run("serving_default", {"keywords": np.array([], object)})["text"].shape == (0,)
