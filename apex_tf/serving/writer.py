"""The Python interface for writing."""

import itertools
import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

from apex_tf.config import WriteSettings
from apex_tf.data.items import Item
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import ERROR, OK, Request
from apex_tf.serving.variants import Backend, distinct_answers

log = logging.getLogger(__name__)

_BATCH_TEXTS = 512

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
        if isinstance(items, str):
            raise UserError("write_many takes a list of items. For one product, call write.")
        return self._stream(map(_as_item, items), WriteSettings(**options))

    def _stream(self, items: Iterator[Item], settings: WriteSettings) -> Iterator[Result]:
        """Reads a batch for each stream at a time, and keeps one such group running while the last is handed out."""
        with ThreadPoolExecutor(self._streams) as pool:
            previous: Iterator[Result] = iter(())
            while group := list(itertools.islice(items, self._streams * max(_BATCH_TEXTS // settings.num, 1))):
                current = self._start(pool, group, settings)
                yield from previous
                previous = current
            yield from previous

    def _start(self, pool: ThreadPoolExecutor, group: list[Item], settings: WriteSettings) -> Iterator[Result]:
        """Items with equally many keywords share a batch, which spares it padding."""
        order = sorted(range(len(group)), key=lambda index: len(group[index].keywords + group[index].context))
        size = math.ceil(len(group) / self._streams)
        batches = [
            pool.submit(self._results, [group[index] for index in order[start : start + size]], settings)
            for start in range(0, len(group), size)
        ]
        places = sorted(range(len(group)), key=order.__getitem__)
        return (batches[place // size].result()[place % size] for place in places)

    def _results(self, items: Sequence[Item], settings: WriteSettings) -> list[Result]:
        requests = [Request.of(item, settings.order == "free") for item in items]
        results = []
        for answers in distinct_answers(self._backend, requests, settings):
            texts = [answer.text for answer in answers if answer.text]
            status = next((answer.status for answer in answers if answer.status != OK), OK)
            if status == OK and len(texts) < settings.num:
                status = f"check: the model found only {len(texts)} different texts"
            results.append(Result(texts, status))
        return results


def refusal(problem: str) -> UserError:
    return UserError(f"Cannot write from {problem}.")


def _as_item(item: ItemLike) -> Item:
    if isinstance(item, Mapping):
        return Item(item.get("keywords") or (), item.get("context") or ())
    return item if isinstance(item, Item) else Item(item)
