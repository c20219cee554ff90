"""Saves a graph as the next numbered version of a model folder, as TensorFlow Serving expects it."""

import logging
import shutil
import uuid
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from apex_tf.folder import ModelFolder
from apex_tf.serving.rewriting.graph import RewriterGraph
from apex_tf.serving.signatures import WriterGraph
from apex_tf.serving.tensors import write_column
from apex_tf.serving.warmup import warmup_inputs

log = logging.getLogger(__name__)


def save_version(graph: WriterGraph | RewriterGraph, folder: ModelFolder) -> Path:
    # A server loads any numeric folder at once, so the version gets its number only when it is whole.
    partial = folder.exports / f"partial-{uuid.uuid4().hex}"
    signatures = graph.signatures()
    try:
        tf.saved_model.save(graph, str(partial), signatures)
        (partial / "assets.extra").mkdir()
        with tf.io.TFRecordWriter(str(partial / "assets.extra" / "tf_serving_warmup_requests")) as records:
            for name, function in signatures.items():
                records.write(_warmup_request(name, function).SerializeToString())
        version = partial.rename(folder.exports / str(max(folder.versions(), default=0) + 1))
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    log.info("Exported %s.", version)
    return version


def _warmup_request(signature: str, function: Any) -> prediction_log_pb2.PredictionLog:
    record = prediction_log_pb2.PredictionLog()
    request = record.predict_log.request
    request.model_spec.signature_name = signature
    specs = tf.nest.flatten(function.structured_input_signature)
    for name, column in warmup_inputs({spec.name: spec.dtype.as_datatype_enum for spec in specs}).items():
        write_column(request.inputs[name], column)
    return record
