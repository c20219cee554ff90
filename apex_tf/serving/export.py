"""Saves a graph as the next numbered version of a model folder, as TensorFlow Serving expects it."""

import hashlib
import logging
import shutil
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from apex_tf.data.tables.formats import sync
from apex_tf.folder import ModelFolder
from apex_tf.serving.rewriting.graph import RewriterGraph
from apex_tf.serving.signatures import WriterGraph
from apex_tf.serving.tensors import write_column
from apex_tf.serving.warmup import warmup_inputs

log = logging.getLogger(__name__)

_DIGEST = "assets.extra/weights.sha256"


def save_version(graph: WriterGraph | RewriterGraph, folder: ModelFolder) -> Path:
    # A server loads any numeric folder at once, so the version gets its number only when it is whole.
    partial, signatures = folder.exports / "partial", graph.signatures()
    with folder.export_lock():
        shutil.rmtree(partial, ignore_errors=True)  # What a killed export left.
        try:
            tf.saved_model.save(graph, str(partial), signatures)
            (partial / "assets.extra").mkdir()
            with tf.io.TFRecordWriter(str(partial / "assets.extra" / "tf_serving_warmup_requests")) as records:
                for name, function in signatures.items():
                    records.write(_warmup_request(name, function).SerializeToString())
            (partial / _DIGEST).write_text(_digest(graph))
            for path in partial.rglob("*"):
                sync(path)
            version = partial.rename(folder.exports / str(max(folder.versions(), default=0) + 1))
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    log.info("Exported %s.", version)
    return version


def is_exported(graph: WriterGraph | RewriterGraph, folder: ModelFolder) -> bool:
    """Whether the newest version has these very weights."""
    recorded = folder.newest_export() / _DIGEST if folder.versions() else None
    return bool(recorded and recorded.is_file() and recorded.read_bytes() == _digest(graph).encode())


def _digest(graph: WriterGraph | RewriterGraph) -> str:
    digest = hashlib.sha256()
    for weight in graph.weights:
        digest.update(weight.numpy().tobytes())
    return digest.hexdigest()


def _warmup_request(signature: str, function: Any) -> prediction_log_pb2.PredictionLog:
    record = prediction_log_pb2.PredictionLog()
    request = record.predict_log.request
    request.model_spec.signature_name = signature
    specs = tf.nest.flatten(function.structured_input_signature)
    for name, column in warmup_inputs({spec.name: spec.dtype.as_datatype_enum for spec in specs}).items():
        write_column(request.inputs[name], column)
    return record
