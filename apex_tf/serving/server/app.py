"""The server's life: load, listen, follow the folder, drain."""

import asyncio
import contextlib
import gc
import logging
import signal
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from aiohttp import web

from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.machine import cores
from apex_tf.serving.addresses import is_loopback, with_port
from apex_tf.serving.loaded import LoadedModel
from apex_tf.serving.server.batching import Batcher
from apex_tf.serving.server.grpc_api import grpc_server
from apex_tf.serving.server.metrics import Metrics
from apex_tf.serving.server.rest_api import rest_app
from apex_tf.serving.server.service import Service
from apex_tf.serving.server.settings import ServeSettings
from apex_tf.serving.server.versions import Model, Versions

log = logging.getLogger(__name__)

_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def serve(folder: ModelFolder, settings: ServeSettings, address: str) -> None:
    """Serves until SIGTERM or Ctrl-C, then finishes the requests under way. A second signal ends it at once."""

    async def main() -> None:
        stop = asyncio.Event()
        async with running(folder, settings, address):
            for number in _SIGNALS:
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            _announce(settings, address)
            await stop.wait()
            for number in _SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            log.info("Finishing the requests under way.")

    gc.freeze()  # Or each full collection would stop all requests to walk through TensorFlow's modules.
    asyncio.run(main())


@contextlib.asynccontextmanager
async def running(
    folder: ModelFolder, settings: ServeSettings, address: str, load: Callable[[Path], Model] = LoadedModel
) -> AsyncIterator[None]:
    """The ports open once a version is warm. Leaving the block drains them."""
    metrics, stopping = Metrics(), asyncio.Event()
    versions = Versions(folder, load, metrics)
    service = Service(settings, versions, Batcher(settings, settings.streams or len(cores()), metrics), metrics)
    grpc = grpc_server(service, stopping)
    rest = web.AppRunner(
        rest_app(service, is_loopback(address)),
        handler_cancellation=True,
        shutdown_timeout=max(settings.drain_seconds / 2, 0.01),  # aiohttp waits this long twice, and 0 means for ever.
        access_log=None,
    )
    await rest.setup()
    follower = asyncio.create_task(_follow(versions, settings.poll_seconds))
    try:
        try:
            grpc.add_insecure_port(with_port(address, settings.port))
            await grpc.start()
            if settings.rest_api_port:
                await web.TCPSite(rest, address, settings.rest_api_port, backlog=1024).start()
        except (RuntimeError, OSError):
            raise UserError("--port or --rest_api_port was taken while the model loaded. Choose another.") from None
        yield
    finally:
        stopping.set()
        follower.cancel()
        await asyncio.gather(grpc.stop(settings.drain_seconds), rest.cleanup())
        await asyncio.to_thread(service.batcher.close)


async def _follow(versions: Versions, seconds: float) -> None:
    while seconds:
        await asyncio.sleep(seconds)
        with contextlib.suppress(OSError):  # A folder that cannot be read now may be back on the next look.
            await asyncio.to_thread(versions.refresh)


def _announce(settings: ServeSettings, address: str) -> None:
    if not is_loopback(address):
        log.warning("Whoever can reach %s can use this server: it has no authentication and no TLS.", address)
    rest = f"; REST and the playground on http://{with_port(address, settings.rest_api_port)}/"
    log.info(
        "Serving %s: gRPC on %s%s",
        settings.model_name,
        with_port(address, settings.port),
        rest if settings.rest_api_port else "",
    )
