"""The Python interface for writing."""

import itertools
import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

from apex_tf.config import WriteSettings
from apex_tf.data.items import BAR, EMPTY, MAX_KEYWORDS, TOO_LONG, TOO_MANY, Item, as_keywords, join_keywords
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import ERROR, OK, Answer, Request
from apex_tf.serving.variants import Backend, distinct_answers

log = logging.getLogger(__name__)

_BATCH_TEXTS, _REMOTE_BATCH_TEXTS = 512, 256
_FEWEST_TEXTS = 32  # Smaller batches take about as long, so sharing them out only costs.

ItemLike = Item | Mapping[str, Any] | Sequence[str] | str


class Result(NamedTuple):
    texts: list[str]  # The most likely first; none if the item was refused.
    status: str  # "ok", "check: " and what to check, or "error: " and why there is no text.

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""


class Writer:
    """Writes descriptions with a trained model. Safe to share between threads."""

    def __init__(
        self, backend: Backend, streams: int, batch_texts: int = _BATCH_TEXTS, close: Callable[[], None] = lambda: None
    ) -> None:
        self._backend, self._streams, self._batch_texts, self._close = backend, streams, batch_texts, close

    @classmethod
    def load(cls, model_dir: str | os.PathLike[str]) -> Self:
        """Loads the newest export of a model folder."""
        export = ModelFolder.open(model_dir).newest_export()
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

    def write(self, keywords: Sequence[str] | str = (), context: Sequence[str] | str = (), **options: Any) -> list[str]:
        """Texts for one product. The `options` are the flags of `apex-tf write`, such as `num` and `max_chars`."""
        settings = write_settings(options)
        [result] = self._results([Request.of(Item(keywords, context), settings)], settings.num)
        if not result.texts:
            raise refusal(result.status.removeprefix(ERROR))
        if result.status != OK:
            log.warning("%s.", result.status.capitalize())
        return result.texts

    def write_many(self, items: Iterable[ItemLike], **options: Any) -> Iterator[Result]:
        """A result for each item, in input order, reading only a few batches ahead. A bad item spoils no other."""
        if isinstance(items, str | Mapping):
            raise UserError("write_many takes a list of items. For one product, call write.")
        settings = write_settings(options)
        return self.answer((_as_request(item, settings) for item in items), settings.num)

    def answer(self, requests: Iterable[Request | Result], num: int = 1) -> Iterator[Result]:
        """`write_many` for requests that each have their own options. A result among them is passed through.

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

    def _start(self, pool: ThreadPoolExecutor, group: list[Request | Result], num: int) -> Iterator[Result]:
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

    def _results(self, batch: Sequence[Request | Result], num: int) -> list[Result]:
        requests = [each for each in batch if isinstance(each, Request)]
        answers = iter(distinct_answers(self._backend, requests, num) if requests else ())
        return [_result(next(answers), num) if isinstance(each, Request) else each for each in batch]


def write_settings(options: Mapping[str, Any]) -> WriteSettings:
    """`avoid` may be a list or a set too."""
    avoid = options.get("avoid")
    return WriteSettings(
        **{**options, "avoid": join_keywords(as_keywords([*avoid] if isinstance(avoid, Set) else avoid))}
    )


def refusal(problem: str) -> UserError:
    if problem in (EMPTY, TOO_MANY, TOO_LONG):
        return UserError(f"The request has {problem}: give 1 to {MAX_KEYWORDS} short keywords, or context.")
    return UserError(f"There is no text for this request: {problem}.")


def _result(answers: Sequence[Answer], wanted: int) -> Result:
    texts = [answer.text for answer in answers if answer.text]
    status = next((answer.status for answer in answers if answer.status != OK), OK)
    if status == OK and len(texts) < wanted:
        status = f"check: the model found only {len(texts)} different texts"
    return Result(texts, status)


def _as_request(item: ItemLike, settings: WriteSettings) -> Request | Result:
    try:
        if isinstance(item, Mapping):
            item = Item(item.get("keywords", ()), item.get("context", ()))
        return Request.of(item if isinstance(item, Item) else Item(item), settings)
    except UserError as error:
        return Result([], f"{ERROR}{error}")


def _cost(request: Request | Result) -> tuple[bool, int]:
    """Whether it is sampled, and how many keywords it has."""
    if isinstance(request, Result):
        return False, 0
    return request.diversity > 0, request.keywords.count(BAR) + request.context.count(BAR)
