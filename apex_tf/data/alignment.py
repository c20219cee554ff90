"""Where keywords occur in a text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from apex_tf.data.claims.lexicon import FUNCTION_WORDS
from apex_tf.data.scripts import inside_word

_ODD = "İ‘’“”–‑"
_PLAIN, _has_odd = str.maketrans(_ODD, "i''\"\"--"), re.compile(f"[{_ODD}]").search


class Mention(NamedTuple):
    start: int
    end: int
    keyword: int  # Its index in the list that was searched for.


def find_mentions(text: str, keywords: Sequence[str]) -> list[Mention]:
    """Every mention, in the text's order: longest keyword first, ignoring case, never part of a longer word.

    A name that is also a small word, as the brand AND is, counts only as it was typed.
    """
    folded, taken = _fold(text), bytearray(len(text))
    mentions = []
    sought = list(map(_sought, keywords))
    for index in sorted(range(len(keywords)), key=[-len(keyword) for keyword in keywords].__getitem__):
        keyword, is_exact = sought[index]
        within = text if is_exact else folded
        start = within.find(keyword)
        while start >= 0:
            end = start + len(keyword)
            if not (inside_word(text, start) or inside_word(text, end) or 1 in taken[start:end]):
                mentions.append(Mention(start, end, index))
                taken[start:end] = b"\1" * len(keyword)
            start = within.find(keyword, start + 1)
    return sorted(mentions)


def mention_order(mentions: Sequence[Mention]) -> list[int]:
    """The keywords that were found, in the order of their first mentions."""
    return list(dict.fromkeys(mention.keyword for mention in mentions))


@lru_cache(maxsize=1 << 15)  # The same few values fill a catalogue.
def _sought(keyword: str) -> tuple[str, bool]:
    """The form to search for, and whether its case counts."""
    typed = " ".join(keyword.split()) or keyword
    is_exact = not typed.islower() and typed.lower() in FUNCTION_WORDS
    return typed if is_exact else _fold(typed), is_exact


def _fold(text: str) -> str:
    """Lower case and plain punctuation, with every character in its place: İ would lower to two."""
    return (text.translate(_PLAIN) if _has_odd(text) else text).lower()
