"""An item, and the syntax of a list of keywords in one string.

The patterns mean the same to Python's `re` and to RE2, because the exported graph parses requests with them too.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from numbers import Number
from typing import TypeVar

from apex_tf.errors import UserError

T = TypeVar("T")

MAX_KEYWORDS = 50  # And as many pieces of context.
MAX_KEYWORD_CHARS = 200

BAR = "|"
ESCAPED_BAR = "\\|"
COMMA = "[,，、]"
COMMA_IN_NUMBER = "([0-9]),([0-9])"
CONTROL = "[\\x00-\\x1f\\x7f-\\x9f\u2028\u2029]+"  # Becomes a space, so that a text is always one line.
_BLANK = "[ \u00a0\u2000-\u200b\u202f\u3000\ufeff]"
EDGE_BLANKS = f"^{_BLANK}+|{_BLANK}+$"
LABELLED = f"^([^=]{{1,60}}?){_BLANK}*={_BLANK}*(.+)$"
# Stand-ins while a string is split. They are control characters, so none is left in it by then.
KEPT_BAR, KEPT_COMMA = "\x01", "\x02"

_control, _edge_blanks, _labelled, _not_wording = map(re.compile, (CONTROL, EDGE_BLANKS, LABELLED, r"\W+"))


@dataclass(frozen=True, init=False, slots=True)
class Item:
    """One product. `keywords` and `context` are each a list, or one string with `|` or commas between them."""

    keywords: tuple[str, ...]  # Each must appear, in this order.
    context: tuple[str, ...]  # Informs the text, and may appear.
    text: str  # For training and evaluation.

    def __init__(self, keywords: str | Iterable[str] = (), context: str | Iterable[str] = (), text: str = "") -> None:
        object.__setattr__(self, "keywords", as_keywords(keywords))
        object.__setattr__(self, "context", as_keywords(context))
        object.__setattr__(self, "text", text and " ".join(_control.sub(" ", text).split()))

    def problem(self) -> str | None:
        """Why no text can be written for this item."""
        if not self.keywords and not self.context:
            return EMPTY
        if max(len(self.keywords), len(self.context)) > MAX_KEYWORDS:
            return TOO_MANY
        if max(map(len, self.keywords + self.context)) > MAX_KEYWORD_CHARS:
            return TOO_LONG
        return None


EMPTY = "no keyword and no context"
TOO_MANY = f"more than {MAX_KEYWORDS} keywords or pieces of context"
TOO_LONG = f"a keyword of more than {MAX_KEYWORD_CHARS} characters"


def as_keywords(given: object) -> tuple[str, ...]:
    """None and NaN, which databases and pandas give for an empty cell, are no keyword. A number is one."""
    if isinstance(given, (list, tuple)) and all(map(_is_tidy, given)):
        return tuple(given)
    if isinstance(given, str):
        parts: Iterable[object] = _split(given)
    elif isinstance(given, Iterable) and not isinstance(given, Mapping | Set | bytes):
        parts = given
    else:
        parts = [given]
    return tuple(keyword for part in parts if (keyword := _tidy(_as_text(part))))


def join_keywords(keywords: Iterable[str]) -> str:
    """The string that `as_keywords` reads back. The bar after the last keyword keeps commas from separating."""
    return "".join([f"{keyword.replace(BAR, ESCAPED_BAR)} {BAR}" for keyword in keywords])


def split_label(keyword: str, labels: Collection[str] | None = None) -> tuple[str, str]:
    """`Material=linen` gives ("material", "linen"). A prefix that is not among `labels` stays part of the keyword."""
    label, value = _parted(keyword) if "=" in keyword else ("", keyword)
    return (label, value) if labels is None or label in labels else ("", keyword)


@lru_cache(maxsize=1 << 15)  # The same few values fill a catalogue.
def _parted(keyword: str) -> tuple[str, str]:
    match = _labelled.match(keyword)
    return (match[1].lower(), match[2]) if match else ("", keyword)


@lru_cache(maxsize=1 << 15)
def value_of(keyword: str) -> str:
    return split_label(keyword)[1]


def sampled(rows: Sequence[T], most: int) -> Sequence[T]:
    """Spread evenly over all."""
    return rows[:: (len(rows) - 1) // most + 1] if rows else rows


def wording(text: str) -> str:
    """Equal for texts that differ only in letter case, spaces and punctuation."""
    return _not_wording.sub("", text.casefold())


def _as_text(part: object) -> str:
    if isinstance(part, str):
        return part
    if part is None or isinstance(part, Number):
        return "" if part is None or part != part else str(part)
    raise UserError(f"Keywords must be a string or a list of strings, not a {type(part).__name__}.")


def _is_tidy(part: object) -> bool:
    return isinstance(part, str) and part.isprintable() and part.strip() == part != ""


def _tidy(keyword: str) -> str:
    if keyword.isprintable() or len(keyword) > 10 * MAX_KEYWORD_CHARS:  # The usual case, and one that is refused.
        return keyword.strip(" ")
    return _edge_blanks.sub("", _control.sub(" ", keyword))


def _split(text: str) -> list[str]:
    text = _control.sub(" ", text).replace(ESCAPED_BAR, KEPT_BAR)
    if BAR not in text:
        for _ in range(2):  # Matches overlap in 1,2,3.
            text = re.sub(COMMA_IN_NUMBER, f"\\1{KEPT_COMMA}\\2", text)
        text = re.sub(COMMA, BAR, text)
    return [part.replace(KEPT_BAR, BAR).replace(KEPT_COMMA, ",") for part in text.split(BAR)]
