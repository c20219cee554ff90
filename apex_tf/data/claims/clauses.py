"""Takes clauses out of a sentence, so that it stays a sentence."""

import re
from collections.abc import Sequence

from apex_tf.data.claims.lexicon import FINITE_VERBS, GERUNDS, NOUNS, ORDINARY, PARTICIPLES, VERBS
from apex_tf.data.scripts import closed, has_unspaced

Span = tuple[int, int]

_SUBJECTS = frozenset(["this", "these", "it", "they", "our", "its", "their", "you", "we"])
_DETERMINERS = frozenset(["a", "an", "the", "your", "any", "every"]) | _SUBJECTS
_OPENING = re.compile(f", (?=(?:{'|'.join(sorted(_SUBJECTS))})\\b)")
_CLOSING = re.compile(
    r",? (?=(?:with|featuring|that|which|while|for|near)\b)|, (?=(?:perfect|ideal|so|but)\b)|;| [-–—] "
    r"|, (?=(?P<gerund>\w+ing)\b)|,? and (?=(?P<verb>\w+s)\b)"
)
_CHINESE_CLAUSE = re.compile("[^，,；;]+[，,；;]*")
_CHINESE_LEAD_IN = re.compile(
    "(?:^|，)(?:[^，]{0,3}|[^，]*(?:不仅|不但|虽然|除了|无论|不管)[^，]*)，$"
)  # To what is gone.
_FEWEST_WORDS = 4
_FEWEST_CHARACTERS = 8


def is_whole(sentence: str) -> bool:
    """It has a subject and a verb, or it is an invitation. Captions, headings and "Warranty: 1 year" are not whole."""
    if has_unspaced(sentence):
        return len(sentence) >= _FEWEST_CHARACTERS and "：" not in sentence
    words = re.findall(r"[\w-]+|[,:]", sentence.lower())
    if len(words) < _FEWEST_WORDS or ":" in words:
        return False
    if words[0] in VERBS | {"introducing"} and not _DETERMINERS.isdisjoint([*words[1:4]]) and words[1] != "of":
        return True
    for index, word in enumerate(words[1:-1], 1):
        plural = word in VERBS and not {"these", "they", "we", "you"}.isdisjoint(words[:index])
        if word in FINITE_VERBS or (plural and words[index - 1] not in _DETERMINERS - {"they", "we", "you"}):
            return words[index - 1] not in (",", "that", "which", "and") or not _SUBJECTS.isdisjoint(words[:index])
    return False


def with_subject(sentence: str, plural: bool) -> str:
    """Gives "Secured with a clasp" and "Comes in a case" the subject that they leave out."""
    first, _, rest = sentence.partition(" ")
    if first.lower() in PARTICIPLES and re.match("(with|of|from|in|for|to) ", rest) and not is_whole(sentence):
        return f"{'They are' if plural else 'It is'} {first.lower()} {rest}"
    if first in ("Has", "Comes") and not plural:
        return f"It {first.lower()} {rest}"
    return sentence


def without(sentence: str, unwanted: Sequence[Span], wanted: Sequence[Span] = ()) -> str:
    """The most that can stay of a sentence when the `unwanted` spans go, each with its clause. It may be nothing."""
    if not unwanted:
        return sentence
    if has_unspaced(sentence):
        # A clause comments on the one before it, unless it brings up something that is `wanted`.
        kept, stays = "", True
        for clause in _CHINESE_CLAUSE.finditer(sentence):
            stays = not _touches(unwanted, *clause.span()) and (stays or _touches(wanted, *clause.span()))
            kept += clause[0] * stays
        kept = _CHINESE_LEAD_IN.sub("", kept)
        return closed(kept) if is_whole(kept) else ""
    starts = [0, *(match.end() for match in _OPENING.finditer(sentence))]
    ends = [len(sentence), *(match.start() for match in _CLOSING.finditer(sentence) if _may_end(sentence, match))]
    parts = (
        sentence[start:end] for start in starts for end in ends if start < end and not _touches(unwanted, start, end)
    )
    kept = max(filter(is_whole, parts), key=len, default="")
    return kept and closed(kept[0].upper() + kept[1:])


def _touches(spans: Sequence[Span], start: int, end: int) -> bool:
    return any(first < end and start < last for first, last in spans)


def _may_end(sentence: str, cut: re.Match[str]) -> bool:
    """After a noun, and before a clause of its own: not after "comes", and not in "jeans and belts"."""
    if (cut["gerund"] and cut["gerund"] not in GERUNDS) or (cut["verb"] and cut["verb"] not in FINITE_VERBS - NOUNS):
        return False
    if sentence.startswith(" with", cut.start()) and re.search(
        r"\b(?:combin|blend|pair|mix)\w* [^,]*$", sentence[: cut.start()]
    ):
        return False
    last = sentence[: cut.start()].rpartition(" ")[2].lower()
    return last not in ORDINARY or (last in NOUNS and last not in FINITE_VERBS)
