"""The replicas that train together: this process's devices, and those of any other workers."""

import contextlib
import functools
import logging
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from apex_tf import tasks
from apex_tf.errors import UserError

log = logging.getLogger(__name__)


class Cluster:
    """Every worker must make the same calls in the same order."""

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        """Unless a `strategy` is given: all workers of `TF_CONFIG`, or else all local GPUs, or else one device."""
        self.is_chief, self.has_workers = tasks.is_chief(), tasks.has_workers()
        self.strategy = strategy or _usual_strategy()
        self.replicas: int = self.strategy.num_replicas_in_sync
        self.devices = self.strategy.extended.worker_devices if self.replicas > 1 else [""]
        self._summed = tf.function(functools.partial(self.summed, lambda _, value: value), autograph=False)

    def summed(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """For each local device, the sum over all replicas of `function(the replica's number, *arguments)`."""

        def on_replica() -> Any:
            context = tf.distribute.get_replica_context()
            own = function(int(tf.get_static_value(context.replica_id_in_sync_group)), *arguments)
            return context.all_reduce("SUM", tf.nest.map_structure(tf.identity, own))  # That puts them on its device.

        return list(self.strategy.experimental_local_results(self.strategy.run(on_replica)))

    def on_any(self, is_so: bool) -> bool:
        """Waits for the other workers."""
        return self._total(is_so) > 0

    def wait_for_all(self) -> None:
        self._total(0)

    def chiefs(self, number: int) -> int:
        return self._total(number * self.is_chief)

    def require_same(self, run: str) -> None:
        own = zlib.crc32(run.encode())
        if self.on_any(self.chiefs(own) != own):
            raise UserError("The workers differ in their data, flags or version of apex-tf. Give them all the same.")

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        try:
            yield
        except (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError):
            if not self.has_workers:
                raise
            raise UserError(
                "Another worker has stopped or cannot be reached. Start the same command on every worker to resume."
            ) from None

    def _total(self, number: int) -> int:
        if not self.has_workers:
            return number
        return round(float(self._summed(tf.constant(float(number), tf.float64))[0]) / len(self.devices))


@functools.cache  # A process can join a cluster only once.
def _usual_strategy() -> tf.distribute.Strategy:
    if tasks.has_workers():
        log.info("Waiting for the other workers of TF_CONFIG.")
        try:
            return tf.distribute.MultiWorkerMirroredStrategy()
        except tf.errors.OpError as error:
            raise UserError(f"This worker could not join those of TF_CONFIG: {error.message.splitlines()[0]}") from None
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()
