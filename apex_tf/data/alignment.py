"""Where keywords occur in a text."""

from collections.abc import Sequence
from typing import NamedTuple

from apex_tf.data.claims.lexicon import FUNCTION_WORDS
from apex_tf.data.scripts import inside_word

_PLAIN = str.maketrans("İ‘’“”–‑", "i''\"\"--")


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
    for index in sorted(range(len(keywords)), key=lambda index: -len(keywords[index])):
        typed = " ".join(keywords[index].split()) or keywords[index]
        is_exact = not typed.islower() and typed.lower() in FUNCTION_WORDS
        keyword, within = (typed, text) if is_exact else (_fold(typed), folded)
        start = within.find(keyword)
        while start >= 0:
            end = start + len(keyword)
            if not (inside_word(text, start) or inside_word(text, end) or any(taken[start:end])):
                mentions.append(Mention(start, end, index))
                taken[start:end] = b"\1" * len(keyword)
            start = within.find(keyword, start + 1)
    return sorted(mentions)


def mention_order(mentions: Sequence[Mention]) -> list[int]:
    """The keywords that were found, in the order of their first mentions."""
    return list(dict.fromkeys(mention.keyword for mention in mentions))


def _fold(text: str) -> str:
    """Lower case and plain punctuation, with every character in its place: İ would lower to two."""
    return text.lower() if text.isascii() else text.translate(_PLAIN).lower()
