"""One queue and a few streams. A free stream takes all that waits as one batch, so no request waits for a timer."""

import asyncio
import collections
import logging
import threading
from dataclasses import dataclass

import numpy as np
from grpc import StatusCode

from apex_tf.serving.server.metrics import Metrics
from apex_tf.serving.server.refusal import Refusal, too_large
from apex_tf.serving.server.settings import MIB, ServeSettings
from apex_tf.serving.server.versions import Model
from apex_tf.serving.tensors import Columns, string_bytes

log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class _Job:
    model: Model
    signature: str
    inputs: Columns
    rows: int
    bytes: int
    answer: asyncio.Future[Columns | Refusal]

    @property
    def places(self) -> int:
        return max(self.rows, 1)  # Or empty requests could queue without end.


class Batcher:
    def __init__(self, settings: ServeSettings, streams: int, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._queue: dict[_Job, None] = {}  # In order of arrival.
        self._rows = self._bytes = 0
        self._changed, self._closed = threading.Condition(), False
        metrics.queued_rows.set_function(lambda: self._rows)
        self._streams = [threading.Thread(target=self._stream, name="stream", daemon=True) for _ in range(streams)]
        for stream in self._streams:
            stream.start()

    async def run(self, model: Model, signature: str, inputs: Columns) -> Columns:
        """A call that is cancelled, as when its deadline passes, leaves the queue at once."""
        rows, limits = len(next(iter(inputs.values()))), self._settings
        job = _Job(model, signature, inputs, rows, string_bytes(inputs), asyncio.get_running_loop().create_future())
        if job.bytes > limits.max_request_mib * MIB:  # In a TensorProto, one string can stand for every row.
            raise too_large(limits.max_request_mib)
        with self._changed:
            if (
                self._rows + job.places > limits.max_queued_rows
                or self._bytes + job.bytes > limits.max_queued_mib * MIB
            ):
                raise Refusal(StatusCode.UNAVAILABLE, "The queue is full. Try again shortly, or on another replica.")
            self._queue[job] = None
            self._rows, self._bytes = self._rows + job.places, self._bytes + job.bytes
            self._changed.notify()
        try:
            answer = await job.answer
        except asyncio.CancelledError:
            with self._changed:
                if job in self._queue:
                    self._remove(job)
            raise
        if isinstance(answer, Refusal):
            raise answer
        return answer

    def close(self) -> None:
        """Waits for the batches that are running."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for stream in self._streams:
            stream.join()

    def _stream(self) -> None:
        while batch := self._next_batch():
            batch[0].answer.get_loop().call_soon_threadsafe(self._deliver, batch, _answers(batch))
            del batch  # An idle stream must not keep an old version alive.

    def _next_batch(self) -> list[_Job]:
        """The oldest request, and those after it for the same version and signature, up to the size of a request."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closed)
            if self._closed:
                return []
            first, batch = next(iter(self._queue)), list[_Job]()
            rows, size = self._settings.max_batch_size, self._settings.max_request_mib * MIB
            for job in self._queue:
                if job.model is first.model and job.signature == first.signature:
                    rows, size = rows - job.places, size - job.bytes
                    if batch and min(rows, size) < 0:
                        break
                    batch.append(job)
            for job in batch:
                self._remove(job)
            return batch

    def _remove(self, job: _Job) -> None:
        del self._queue[job]
        self._rows, self._bytes = self._rows - job.places, self._bytes - job.bytes

    def _deliver(self, batch: list[_Job], answers: list[Columns | Refusal]) -> None:
        statuses = collections.Counter[bytes]()
        for job, answer in zip(batch, answers, strict=True):
            if not job.answer.cancelled():
                job.answer.set_result(answer)
            if isinstance(answer, dict):
                statuses.update(status.partition(b":")[0] for status in answer.get("status", ()))
        self._metrics.batch_rows.observe(sum(job.rows for job in batch))
        for status, count in statuses.items():
            self._metrics.rows.labels(status.decode()).inc(count)


def _answers(batch: list[_Job]) -> list[Columns | Refusal]:
    first = batch[0]
    try:
        if len(batch) == 1:
            return [first.model.run(first.signature, first.inputs)]
        inputs = {name: np.concatenate([job.inputs[name] for job in batch]) for name in first.inputs}
        outputs = first.model.run(first.signature, inputs)
    except Exception as error:
        if len(batch) > 1:  # Halving finds the request at fault, and the others get their answers.
            return _answers(batch[: len(batch) // 2]) + _answers(batch[len(batch) // 2 :])
        log.warning("The model failed on a request: %.200r.", error)
        return [Refusal(StatusCode.INTERNAL, f"The model failed on this request ({type(error).__name__}).")]
    ends = np.cumsum([job.rows for job in batch]).tolist()
    return [
        {name: column[end - job.rows : end] for name, column in outputs.items()}
        for job, end in zip(batch, ends, strict=True)
    ]
