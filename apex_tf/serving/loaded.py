"""An export, loaded the way TensorFlow Serving loads it: as a bare graph in a session."""

import os
from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf
import tensorflow_text  # noqa: F401 (registers the tokenizer's ops)
from google.protobuf.message import DecodeError
from tensorflow.python.saved_model.loader_impl import SavedModelLoader

from apex_tf.errors import UserError
from apex_tf.serving.protocol import DTYPES, Answer, Request, as_inputs


class LoadedModel:
    """Each call runs in its caller's thread alone. One such stream per core is twice as fast as one on all cores."""

    def __init__(self, export: Path) -> None:
        self.streams = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
        config.experimental.executor_type = "SINGLE_THREADED_EXECUTOR"
        config.device_count["GPU"] = 0  # The loop's many small, changing shapes suit a CPU.
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        try:
            # `tf.compat.v1.saved_model.load` is this, behind a deprecation warning.
            meta_graph = SavedModelLoader(str(export)).load(self._session, ["serve"])
        except (OSError, DecodeError, RuntimeError, tf.errors.OpError):
            raise UserError(f"{export} is damaged. Make a new version with `apex-tf export`.") from None
        signature = meta_graph.signature_def["with_score"]
        self._inputs = {name: signature.inputs[name].name for name in DTYPES}
        self._outputs = [signature.outputs[name].name for name in Answer._fields]

    def __call__(self, requests: Sequence[Request]) -> list[Answer]:
        feeds = {self._inputs[name]: values for name, values in as_inputs(requests).items()}
        texts, statuses, scores = self._session.run(self._outputs, feeds)
        rows = zip(texts, statuses, scores.tolist(), strict=True)
        return [Answer(text.decode(), status.decode(), score) for text, status, score in rows]
