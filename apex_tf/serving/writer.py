"""The Python interface for writing."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

from apex_tf.config import WriteSettings
from apex_tf.data.items import EMPTY, MAX_KEYWORDS, TOO_LONG, TOO_MANY, Item, as_keywords, join_keywords
from apex_tf.errors import UserError
from apex_tf.serving.caller import Caller, Result
from apex_tf.serving.protocol import ERROR, OK, Request

log = logging.getLogger(__name__)

ItemLike = Item | Mapping[str, Any] | Sequence[str] | str


class Writer(Caller):
    """Writes descriptions with a trained model. Safe to share between threads."""

    rewrites = False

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


def _as_request(item: ItemLike, settings: WriteSettings) -> Request | Result:
    try:
        if isinstance(item, Mapping):
            item = Item(item.get("keywords", ()), item.get("context", ()))
        return Request.of(item if isinstance(item, Item) else Item(item), settings)
    except UserError as error:
        return Result([], f"{ERROR}{error}")
