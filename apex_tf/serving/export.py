"""Saves a graph as the next numbered version of a model folder, as TensorFlow Serving expects it."""

import logging
import shutil
import uuid
from pathlib import Path

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import Request, as_inputs
from apex_tf.serving.signatures import WriterGraph

log = logging.getLogger(__name__)


def save_version(graph: WriterGraph, folder: ModelFolder) -> Path:
    # A server loads any numeric folder at once, so the version gets its number only when it is whole.
    partial = folder.exports / f"partial-{uuid.uuid4().hex}"
    signatures = graph.signatures()
    try:
        tf.saved_model.save(graph, str(partial), signatures)
        (partial / "assets.extra").mkdir()
        with tf.io.TFRecordWriter(str(partial / "assets.extra" / "tf_serving_warmup_requests")) as records:
            for name in signatures:
                records.write(_warmup_request(name).SerializeToString())
        version = partial.rename(folder.exports / str(max(folder.versions(), default=0) + 1))
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    log.info("Exported %s.", version)
    return version


def _warmup_request(signature: str) -> prediction_log_pb2.PredictionLog:
    record = prediction_log_pb2.PredictionLog()
    request = record.predict_log.request
    request.model_spec.signature_name = signature
    for name, values in as_inputs([Request("one | two"), Request("three", diversity=0.5)]).items():
        if name == "keywords" or signature == "with_score" or (signature, name != "guards") == ("with_options", True):
            request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
    return record
