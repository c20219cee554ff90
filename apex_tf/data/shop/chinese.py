"""Chinese titles, which have no spaces: their keywords are the phrases that the shop's descriptions repeat."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from apex_tf.data.claims.lexicon import AUDIENCE, COLOR, KINDS, MATERIAL, plain
from apex_tf.data.claims.parts import Parts
from apex_tf.data.scripts import UNSPACED, has_unspaced
from apex_tf.data.shop.products import Product
from apex_tf.data.shop.titles import Title

_CHINESE_RUN = re.compile(f"[{UNSPACED}]+|[A-Za-z][{UNSPACED}]+")
_LONGEST_PHRASE = 8  # Characters.


def read_chinese(title: str, phrases: Collection[str]) -> Title:
    """Finds `phrases` and built-in terms, longest first. What is left at the end of the title names the product."""
    found: list[str] = []
    tail = ""
    for run in _CHINESE_RUN.findall(title):
        start, tail = 0, ""
        while start < len(run):
            options = (run[start : start + length] for length in range(_LONGEST_PHRASE, 1, -1))
            phrase = next((p for p in options if len(p) > 1 and (p in phrases or plain(p) in KINDS)), "")
            if phrase and KINDS.get(plain(phrase)) != AUDIENCE:
                found.append(phrase)
            tail = "" if phrase else tail + run[start]
            start += len(phrase) or 1
    if 1 < len(tail) <= _LONGEST_PHRASE // 2 or not found:
        found.append(tail)
    labelled = [f"{kind}={p}" if (kind := KINDS.get(plain(p))) in (COLOR, MATERIAL) else p for p in found if p]
    return Title(Parts(modifiers=list(dict.fromkeys(labelled))))


def shared_phrases(products: Sequence[Product]) -> list[str]:
    """What Chinese titles have in common with their own descriptions, in one piece and not by chance, as 新款 is."""
    counts = Counter(phrase for product in products if has_unspaced(product.title) for phrase in set(_shared(product)))
    titles = "|".join(product.title for product in products)
    often = {phrase for phrase, count in counts.items() if count >= 2 and 4 * count >= titles.count(phrase)}
    compounds = {p for p in often if any(p[:cut] in often and p[cut:] in often for cut in range(2, len(p) - 1))}
    return sorted(often - compounds)


def _shared(product: Product) -> Iterator[str]:
    for run in re.findall(f"[{UNSPACED}]{{2,}}", product.title):
        matcher = difflib.SequenceMatcher(None, run, product.description, autojunk=False)
        spans = [(0, len(run))]
        while spans:
            start, end = spans.pop()
            first, _, length = matcher.find_longest_match(start, end)
            if length > 1:
                yield run[first : first + length]
                spans += [(start, first), (first + length, end)]
