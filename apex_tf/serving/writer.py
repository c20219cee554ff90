"""The Python interface for writing."""

import itertools
import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

from apex_tf.config import WriteSettings
from apex_tf.data.items import MAX_KEYWORDS, Item
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import ERROR, OK, Answer, Request
from apex_tf.serving.variants import Backend, distinct_answers

log = logging.getLogger(__name__)

_BATCH_TEXTS = 1024

ItemLike = Item | Mapping[str, Any] | Sequence[str] | str


class Result(NamedTuple):
    texts: list[str]  # The most likely first; none if the item was refused.
    status: str  # "ok", "check: " and what to check, or "error: " and why there is no text.

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""


class Writer:
    """Writes descriptions with a trained model. Safe to share between threads."""

    def __init__(self, backend: Backend, streams: int) -> None:
        self._backend, self._streams = backend, streams

    @classmethod
    def load(cls, model_dir: str | os.PathLike[str]) -> Self:
        """Loads the newest export of a model folder."""
        export = ModelFolder.open(model_dir).newest_export()
        from apex_tf.serving.loaded import LoadedModel  # After the checks, which need not wait for TensorFlow.

        model = LoadedModel(export)
        return cls(model, model.streams)

    def write(self, keywords: Sequence[str] | str = (), context: Sequence[str] | str = (), **options: Any) -> list[str]:
        """Texts for one product. The `options` are `order`, `num`, `diversity` and `seed`, as for `apex-tf write`."""
        [result] = self._results([Item(keywords, context)], WriteSettings(**options))
        if not result.texts:
            raise refusal(result.status.removeprefix(ERROR))
        if result.status != OK:
            log.warning("%s.", result.status.capitalize())
        return result.texts

    def write_many(self, items: Iterable[ItemLike], **options: Any) -> Iterator[Result]:
        """A result for each item, in input order, reading only a few batches ahead. A bad item spoils no other."""
        if isinstance(items, str | Mapping):
            raise UserError("write_many takes a list of items. For one product, call write.")
        return self._stream(map(_as_item, items), WriteSettings(**options))

    def _stream(self, items: Iterator[Item | UserError], settings: WriteSettings) -> Iterator[Result]:
        """Reads groups of two batches a stream, and keeps one group running while the last is handed out."""
        with ThreadPoolExecutor(self._streams) as pool:
            previous: Iterator[Result] = iter(())
            while group := list(itertools.islice(items, 2 * self._streams * _batch_items(settings))):
                current = self._start(pool, group, settings)
                yield from previous
                previous = current
            yield from previous

    def _start(
        self, pool: ThreadPoolExecutor, group: list[Item | UserError], settings: WriteSettings
    ) -> Iterator[Result]:
        """Items with equally many keywords share a batch, which spares it padding. The slowest batch starts first."""
        order = sorted(range(len(group)), key=lambda index: -_size(group[index]))
        size = min(math.ceil(len(group) / self._streams), _batch_items(settings))
        batches = [
            pool.submit(self._results, [group[index] for index in order[start : start + size]], settings)
            for start in range(0, len(group), size)
        ]
        places = sorted(range(len(group)), key=order.__getitem__)
        return (batches[place // size].result()[place % size] for place in places)

    def _results(self, items: Sequence[Item | UserError], settings: WriteSettings) -> list[Result]:
        requests = [Request.of(item, settings.order == "free") for item in items if isinstance(item, Item)]
        answers = iter(distinct_answers(self._backend, requests, settings) if requests else ())
        return [
            _result(next(answers), settings.num) if isinstance(item, Item) else Result([], f"{ERROR}{item}")
            for item in items
        ]


def _batch_items(settings: WriteSettings) -> int:
    return max(_BATCH_TEXTS // settings.num, 1)


def _result(answers: Sequence[Answer], wanted: int) -> Result:
    texts = [answer.text for answer in answers if answer.text]
    status = next((answer.status for answer in answers if answer.status != OK), OK)
    if status == OK and len(texts) < wanted:
        status = f"check: the model found only {len(texts)} different texts"
    return Result(texts, status)


def refusal(problem: str) -> UserError:
    return UserError(f"The request has {problem}: give 1 to {MAX_KEYWORDS} short keywords, or context.")


def _as_item(item: ItemLike) -> Item | UserError:
    try:
        if isinstance(item, Mapping):
            return Item(item.get("keywords", ()), item.get("context", ()))
        return item if isinstance(item, Item) else Item(item)
    except UserError as error:
        return error


def _size(item: Item | UserError) -> int:
    return len(item.keywords + item.context) if isinstance(item, Item) else 0
