"""What `Writer` and `Rewriter` share: a model, here or on servers, and batches of requests kept flowing to it."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, NamedTuple, Self

from apex_tf.data.items import BAR
from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import OK, Answer, AnyRequest, Rewrite
from apex_tf.serving.variants import Backend, distinct_answers

_BATCH_TEXTS, _REMOTE_BATCH_TEXTS = 512, 256
_FEWEST_TEXTS = 32  # Smaller batches take about as long, so sharing them out only costs.


class Result(NamedTuple):
    texts: list[str]  # The most likely first; none if the item was refused.
    status: str  # "ok", "check: " and what to check, or "error: " and why there is no text.

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""


class Caller:
    rewrites: ClassVar[bool]

    def __init__(
        self, backend: Backend, streams: int, batch_texts: int = _BATCH_TEXTS, close: Callable[[], None] = lambda: None
    ) -> None:
        self._backend, self._streams, self._batch_texts, self._close = backend, streams, batch_texts, close

    @classmethod
    def load(cls, model_dir: str | os.PathLike[str]) -> Self:
        """Loads the newest export of a model folder."""
        export = ModelFolder.open(model_dir).require(cls.rewrites).newest_export()
        from apex_tf.serving.loaded import LoadedModel  # After the checks, which need not wait for TensorFlow.

        model = LoadedModel(export)
        return cls(model, model.streams)

    @classmethod
    def connect(cls, servers: str | Sequence[str], model_name: str = "apex", **options: Any) -> Self:
        """Sends the work to `servers`, each a HOST:PORT. The `options` are `concurrency`, `timeout` and `retries`."""
        from apex_tf.serving.client import RemoteModel

        model = RemoteModel(servers, model_name, **options)
        return cls(model, model.streams, _REMOTE_BATCH_TEXTS, model.close)

    def close(self) -> None:
        """Ends a connection, and the calls under way on it."""
        self._close()

    def answer(self, requests: Iterable[AnyRequest | Result], num: int = 1) -> Iterator[Result]:
        """A result for each request, in order. A result among them is passed through.

        Reads groups of batches, and keeps one group running while the last is handed out. The first group is small, for
        a quick start; later ones are larger, so that each batch's requests are more alike.
        """
        requests = iter(requests)
        pool = ThreadPoolExecutor(self._streams)
        try:
            previous: Iterator[Result] = iter(())
            batches = itertools.chain([2, 4], itertools.repeat(8))
            while group := list(itertools.islice(requests, next(batches) * self._streams * self._batch_items(num))):
                current = self._start(pool, group, num)
                yield from previous
                previous = current
            yield from previous
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _batch_items(self, num: int) -> int:
        return max(self._batch_texts // num, 1)

    def _start(self, pool: ThreadPoolExecutor, group: list[AnyRequest | Result], num: int) -> Iterator[Result]:
        """Like requests share a batch, which spares it padding and late rows. The slowest batch starts first."""
        order = sorted(range(len(group)), key=lambda index: _cost(group[index]), reverse=True)
        size = min(max(math.ceil(len(group) / self._streams), _FEWEST_TEXTS // num), self._batch_items(num))
        batches = [
            pool.submit(self._results, [group[index] for index in order[start : start + size]], num)
            for start in range(0, len(group), size)
        ]

        def in_order() -> Iterator[Result]:
            results = [result for batch in batches for result in batch.result()]
            yield from map(results.__getitem__, sorted(range(len(group)), key=order.__getitem__))

        return in_order()

    def _results(self, batch: Sequence[AnyRequest | Result], num: int) -> list[Result]:
        requests = [each for each in batch if not isinstance(each, Result)]
        answers = iter(distinct_answers(self._backend, requests, num) if requests else ())
        return [each if isinstance(each, Result) else _result(next(answers), num) for each in batch]


def _result(answers: Sequence[Answer], wanted: int) -> Result:
    texts = [answer.text for answer in answers if answer.text]
    status = next((answer.status for answer in answers if answer.status != OK), OK)
    if status == OK and len(texts) < wanted:
        status = f"check: the model found only {len(texts)} different texts"
    return Result(texts, status)


def _cost(request: AnyRequest | Result) -> tuple[bool, int]:
    """Whether it is sampled, and how many keywords or characters it has."""
    if isinstance(request, Result):
        return False, 0
    if isinstance(request, Rewrite):
        return False, len(request.text)
    return request.diversity > 0, request.keywords.count(BAR) + request.context.count(BAR)
