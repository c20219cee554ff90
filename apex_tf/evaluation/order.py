"""Whether a text holds its keywords, in order."""

import re
from collections.abc import Sequence
from statistics import fmean

from apex_tf.data.claims.lexicon import holds
from apex_tf.data.scripts import UNSPACED, inside_word

_UNSPACED = re.compile(f"[{UNSPACED}]")


def order_accuracy(texts: Sequence[str], keywords: Sequence[Sequence[str]]) -> float | None:
    """The share of texts that hold all their keywords in order. Case is ignored, as it is where references are read."""
    held = [
        holds_in_order(text.lower(), [keyword.lower() for keyword in own])
        for text, own in zip(texts, keywords, strict=True)
        if own
    ]
    return fmean(held) if held else None


def holds_in_order(text: str, keywords: Sequence[str]) -> bool:
    """Each keyword follows the one before it, as whole words spelled as given.

    One in lower case may have gained a capital. Keywords that contain one another may count as the longest of them, and
    neighbours may share a word.
    """
    words = [" ".join(_UNSPACED.sub(r" \g<0> ", keyword.lower()).split()) for keyword in keywords]
    longest = [
        max((i for i, other in enumerate(words) if holds(other, own)), key=lambda i: len(words[i])) for own in words
    ]
    return _in_order(text, keywords) or _in_order(text, [keywords[index] for index in dict.fromkeys(longest)])


def _in_order(text: str, keywords: Sequence[str]) -> bool:
    position = 0
    for keyword in keywords:
        forms = {keyword, keyword[0].upper() + keyword[1:]} if keyword == keyword.lower() else {keyword}
        ends = [
            match.start() + form.rfind(" ") + 1
            for form in forms
            for match in re.compile(f"(?={re.escape(form)})").finditer(text, position)
            if not (inside_word(text, match.start()) or inside_word(text, match.start() + len(form)))
        ]
        if not ends:
            return False
        position = min(ends)
    return True
