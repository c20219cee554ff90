"""An export, loaded the way TensorFlow Serving loads it: as a bare graph in a session."""

from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf
import tensorflow_text  # noqa: F401 (registers the tokenizer's ops)
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef
from tensorflow.python.saved_model.loader_impl import SavedModelLoader

from apex_tf.errors import UserError
from apex_tf.machine import cores, keep_freed_memory
from apex_tf.serving.answers import SIGNATURE, as_answers
from apex_tf.serving.protocol import Answer, AnyRequest, as_inputs
from apex_tf.serving.tensors import Columns


class LoadedModel:
    """Each call runs in its caller's thread alone. One such stream per core is twice as fast as one on all cores."""

    def __init__(self, export: Path) -> None:
        keep_freed_memory()
        self.streams = len(cores())
        config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
        config.experimental.executor_type = "SINGLE_THREADED_EXECUTOR"
        config.graph_options.rewrite_options.meta_optimizer_iterations = 1  # A second gains nothing but a slower start.
        config.device_count["GPU"] = 0  # The loop's many small, changing shapes suit a CPU.
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        try:
            # `tf.compat.v1.saved_model.load` is this, behind a deprecation warning.
            meta_graph = SavedModelLoader(str(export)).load(self._session, ["serve"])
        except (OSError, DecodeError, RuntimeError, tf.errors.OpError):
            raise UserError(f"{export} is damaged. Make a new version with `apex-tf export`.") from None
        # Copies, which do not keep the whole graph's proto alive.
        self.signatures: dict[str, SignatureDef] = {
            name: SignatureDef.FromString(signature.SerializeToString())
            for name, signature in meta_graph.signature_def.items()
        }

    def __call__(self, requests: Sequence[AnyRequest]) -> list[Answer]:
        return as_answers(self.run(SIGNATURE, as_inputs(requests)))

    def run(self, signature: str, inputs: Columns) -> Columns:
        """Always fetches every output: the session takes a second to prepare each new choice of them."""
        definition = self.signatures[signature]
        feeds = {tensor.name: inputs[name] for name, tensor in definition.inputs.items()}
        names = sorted(definition.outputs)
        columns = self._session.run([definition.outputs[name].name for name in names], feeds)
        return dict(zip(names, columns, strict=True))
