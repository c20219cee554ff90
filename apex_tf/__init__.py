"""Controllable text for e-commerce: descriptions from keywords in a chosen order, and rewrites to a chosen tone."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from apex_tf.config import TrainConfig
from apex_tf.data.items import Item
from apex_tf.errors import UserError

if TYPE_CHECKING:
    from apex_tf.runner import train
    from apex_tf.serving.caller import Result
    from apex_tf.serving.rewriter import Rewriter
    from apex_tf.serving.writer import Writer

__all__ = ["Item", "Result", "Rewriter", "TrainConfig", "UserError", "Writer", "train"]
__version__ = "0.1.0"

# TensorFlow and Keras read these once, when they start.
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# oneDNN builds a kernel for each new shape, and the decode loop's shapes change at every step.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# Gives each session its own threads, so a loaded model runs single-threaded streams in a process that also trains.
os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "1")

# Imported on first use, so that `--help` and flag errors do not wait for TensorFlow.
_LAZY = {
    "train": "apex_tf.runner",
    "Writer": "apex_tf.serving.writer",
    "Rewriter": "apex_tf.serving.rewriter",
    "Result": "apex_tf.serving.caller",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'apex_tf' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
