"""Where keywords occur in a text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Scripts that put no space between words: Thai, Lao, kana and Han. The ranges suit Python's `re` and RE2 alike.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_in_spaced_word = re.compile(f"[^\\W_{UNSPACED}]").match
_PLAIN = str.maketrans("İ‘’“”–‑", "i''\"\"--")


class Mention(NamedTuple):
    start: int
    end: int
    keyword: int  # Its index in the list that was searched for.


def find_mentions(text: str, keywords: Sequence[str]) -> list[Mention]:
    """Every mention, in the text's order: longest keyword first, ignoring case, never part of a longer word."""
    folded, taken = _fold(text), bytearray(len(text))
    mentions = []
    for index in sorted(range(len(keywords)), key=lambda index: -len(keywords[index])):
        keyword = _fold(" ".join(keywords[index].split()) or keywords[index])
        start = folded.find(keyword)
        while start >= 0:
            end = start + len(keyword)
            if not (inside_word(text, start) or inside_word(text, end) or any(taken[start:end])):
                mentions.append(Mention(start, end, index))
                taken[start:end] = b"\1" * len(keyword)
            start = folded.find(keyword, start + 1)
    return sorted(mentions)


def mention_order(mentions: Sequence[Mention]) -> list[int]:
    """The keywords that were found, in the order of their first mentions."""
    return list(dict.fromkeys(mention.keyword for mention in mentions))


def inside_word(text: str, position: int) -> bool:
    return 0 < position < len(text) and bool(_in_spaced_word(text, position - 1) and _in_spaced_word(text, position))


def _fold(text: str) -> str:
    """Lower case and plain punctuation, with every character in its place: İ would lower to two."""
    return text.lower() if text.isascii() else text.translate(_PLAIN).lower()
