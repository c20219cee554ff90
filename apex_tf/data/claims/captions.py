"""Reads captions, such as "Blue shirt, has a spread collar, long sleeves". Many catalogues hold little else."""

import re
from collections.abc import Sequence

from apex_tf.data.claims.facts import Claim
from apex_tf.data.claims.lexicon import COLOR, MATERIAL, ORDINARY, PACK, QUALITY, is_adjective, is_plural, plain
from apex_tf.data.claims.parts import Parts, product_keyword

PACK_OF = re.compile(r"(?i)\b(?:pack|set|combo|box) of (?:\d+|two|three|four|five|six)\b")
_LIST_START = re.compile(r",| (?=has |have |with an? )")
_AROUND_ITEM = re.compile(r"^(?:and )?(?:each )?(?:(?:has|have|with) )?(?:an? )?|\.$")
_PROSE = re.compile(r"^(?:The|There)\b|\b(?i:this|these|our|your?|we|it|they|is|are)\b")
_LONGEST = 4  # Words of a feature.


def is_caption(sentences: Sequence[str]) -> bool:
    """Whether a description opens with one. A line without a list is a heading if prose follows it."""
    opening = sentences[:1] if "," in sentences[0] else sentences[:2]
    return not any(sentence.count(" ") >= 4 and _PROSE.search(sentence) for sentence in opening)


def opening_name(caption: str) -> str:
    """What comes before the list."""
    return re.sub(r"(?i)^(?:an? )?(?:pair of )?", "", _LIST_START.split(caption, 1)[0]).rstrip(".")


def listed_features(caption: str) -> list[str]:
    """The items of the list that are nouns, so that "has" suits them: "side slits", but not "sleeveless"."""
    rest = "".join(_LIST_START.split(caption, 1)[1:])
    items = (_AROUND_ITEM.sub("", item.strip()) for item in re.split(r",| and (?=an? |\d)", rest))
    return [item for item in items if _is_feature(item)]


def parts_of_name(name: str, claims: Sequence[Claim]) -> Parts:
    """Word by word, as people type keywords. Anything but colours, adjectives and a noun gives no parts."""
    parts = Parts()
    if pack := PACK_OF.match(name):
        parts.pack = f"{PACK}={pack[0].lower()}"
    words = [claim for claim in claims if claim.start >= (pack.end() if pack else 0)]
    if not words or words[-1].end < len(name) or len(words) > 8 or re.search("[:()]| (?:with|for|in|to|-) ", name):
        return Parts()
    for index, (start, end, kind) in enumerate(words[:-1]):
        word = re.sub(r"[A-Z](?=[a-z])", lambda capital: capital[0].lower(), name[start:end])
        if kind != COLOR:
            label = f"{MATERIAL}=" if kind == MATERIAL else f"{QUALITY}=" * is_adjective(word)
            parts.modifiers.append(label + word)
        elif parts.colors and words[index - 1].kind == COLOR and words[index - 1].end + 1 == start:
            parts.colors[-1] += f" {word}"
        else:
            parts.colors.append(f"{COLOR}={word}")
    parts.product = product_keyword(name[words[-1].start :])
    return parts


def _is_feature(item: str) -> bool:
    words = plain(item).split()
    if not words or len(item.split()) > _LONGEST or words[0] in ("with", "is", "it", "and", "or", "secured", "comes"):
        return False
    is_noun = not re.search("(?:ed|less|ble|que)$", words[-1]) and (len(words) > 1 or is_plural(item))
    return is_noun and not ORDINARY.issuperset(words) and not re.search("[:;(|=]", item)
