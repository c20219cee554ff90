"""Serve a model over TensorFlow Serving's gRPC and REST APIs, with a playground."""

import logging
import os

from absl import flags

from apex_tf.cli.parsing import define_model_dir, define_settings, given
from apex_tf.serving.server.settings import ServeSettings

USAGE = "--model_dir=DIR [--port=8500] [--rest_api_port=8501] [--model_name=apex]"


def define(values: flags.FlagValues) -> None:
    define_model_dir(values)
    define_settings(values, ServeSettings)


def run(values: flags.FlagValues) -> None:
    from apex_tf.folder import ModelFolder
    from apex_tf.serving.server.ports import listening_address

    settings = ServeSettings(**given(values, ServeSettings))
    folder = ModelFolder.open(values.model_dir)
    folder.newest_export()  # Raises if there is none.
    address = listening_address(settings)
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    from apex_tf.serving.server.app import serve

    serve(folder, settings, address)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a traceback for each request that is not valid HTTP, such as a gRPC call to the wrong port."""
    error = record.exc_info[1] if record.exc_info else None
    return not type(error).__module__.startswith("aiohttp")
