"""An English title as keywords. It is a noun phrase, so its words keep their order and their neighbours."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from apex_tf.data.claims.captions import PACK_OF
from apex_tf.data.claims.lexicon import COLOR, FEATURE, KINDS, LINE, ORDINARY, ORIGIN, PACK, plain
from apex_tf.data.claims.parts import Parts, product_keyword

_SEGMENTS = re.compile(r" [-–—|/]+(?: |$)|- |[,|()\[\]【】]\s*")
# An article number: letters and digits together, or a long row of digits.
_CODE = re.compile(
    r"(?:(?=\S*[A-Z])(?=(?:\S*\d){2})[A-Z\d][A-Z\d_./-]{4,}|#?[\d_./-]{6,}|#\d+|\S*\d{4}\S*[A-Za-z_]\d\S*|\S*\d\S*_\S*"
    r"|[A-Z]{2,}-[A-Z]{2,}-[A-Z]{2,}\S*)"
)
_MEASURE = re.compile(r"\d[\d.]*[- ]?(?i:ml|l|g|gm|gms|kg|oz|lbs?|cm|mm|inch|gb|tb|mah|w|pcs?|pack|piece|ply)")
_SIZE_AT_END = re.compile(f" ({_MEASURE.pattern})$")
_NUMBER_AT_END = re.compile(r" (?!19|20)\d{4,}$|(?<=[a-z]{3}s)(?: \d[\dA-Z]*){2,}$")  # Not a year, nor Air Max 270.
_PRICE = re.compile(r"(?i)(?:[$£€₹¥]|\brs\.? ?)\d[\d.,]*|https?://\S+")
_SHADES = frozenset(
    ["light", "dark", "deep", "pale", "bright", "sea", "sky", "forest", "coffee", "royal", "neon", "off"]
)
_TONES = ("coloured", "colored", "toned", "tone", "melange")
_AUDIENCES = {"men": "men", "man": "men", "gents": "men", "male": "men", "boy": "boys", "girl": "girls", "kid": "kids"}
_AUDIENCES |= {"women": "women", "woman": "women", "ladies": "women", "female": "women"}
_AUDIENCE_WORD = re.compile(r"(?:men|women|ladies|gents|(?:boy|girl|kid)(?=['’]?s))(?:['’]?s['’]?)?,?")
# What a product has, where the rest of a title says what it is.
_FEATURE = re.compile(
    r"(?i)\b(?:(?:in|with) (?:an? )?)?((?:(?:super|ultra|extra) )?"
    r"(?:(?:slim|skinny|regular|relaxed|loose|straight|tapered|tailored"
    r"|boyfriend|comfort|classic|athletic) ){1,2}fit"
    r"|(?:round|crew|boat|scoop|square|high|mock|turtle|henley|halter|cowl|v)[ -]neck"
    r"|(?:polo|mandarin|spread|shawl|band) collar|(?:long|short|full|half) sleeves|clean look)\b(?! (?:and|&) flare)"
)
_FEATURE_ENDS = ("fit", "neck", "collar", "sleeves", "look")
_JOINTS = ("&", "and", "/")
_LOOSE_ENDS = re.compile(r"^(?i:(?:copy of|the|an?|and|&) )+|(?: (?:and|&|for|with))+$")
_HAS_DIGIT = re.compile(r"\d").search


class Title(NamedTuple):
    parts: Parts
    audience: str = ""


@lru_cache(maxsize=4_096)
def audience_of(value: str) -> str:
    """Whom a product is for, as a sentence would say it. Unisex is nobody in particular."""
    word = value.lower().replace("’", "'").rstrip(",'").removesuffix("'s")
    return _AUDIENCES.get(word) or _AUDIENCES.get(word.removesuffix("s"), "")


def without_brand(title: str, brand: str) -> str:
    """The brand counts in any letter case at the start. Elsewhere it must be exact, for the sake of AND and ONLY."""
    if title[: len(brand)].lower() == brand.lower() and not title[len(brand) : len(brand) + 1].isascii():
        return title[len(brand) :]
    if f"{title} ".lower().startswith(f"{brand} ".lower()):
        return title[len(brand) :].lstrip(" -–:")
    if brand not in title or brand.lower() in ORDINARY:
        return title
    return " ".join(re.sub(f"(?: by| from)?(?:^| ){re.escape(brand)}(?= |$)", " ", title).split())


def read_english(title: str, spellings: Mapping[str, str]) -> Title:
    """`spellings` has the words of the shop's descriptions, as they are written inside a sentence.

    Of what follows a dash or a comma, only colours, sizes and features count. The rest may be "Belt Not Included".
    """
    parts = Parts()
    if " of " in title.lower() and (pack := PACK_OF.search(title)):
        parts.pack, title = f"{PACK}={pack[0].lower()}", title.replace(pack[0], " ", 1)
    line, audience, title = _around_audience(_PRICE.sub(" ", title) if _HAS_DIGIT(title) or "/" in title else title)
    name, *rest = [segment for segment in map(_without_codes, _SEGMENTS.split(title)) if segment] or [""]
    if rest and " " not in name and name.lower() not in spellings and " " in rest[0] and _is_thing(rest[0], spellings):
        line, name = name, rest.pop(0)  # As in "Velox - Blue Shirt".
    later_colors = []
    for segment in rest:
        colors, left = _leading_colors(segment.split())
        if not left:
            later_colors += colors
        elif _FEATURE.fullmatch(segment):
            name = f"{segment} {name}"
        elif _MEASURE.fullmatch(segment):
            name = f"{name} {segment}"
    if _HAS_DIGIT(name) and (size := _SIZE_AT_END.search(name)):
        parts.modifiers.append(f"{LINE}={size[1]}")
        name = name[: size.start()]
    parts.features, words = _features(name)
    unisex = [words.pop(0).lower()] if len(words) > 1 and words[0].lower() == "unisex" else []
    colors, left = _leading_colors(words)
    if not left:  # A shade called Coral, or an orange.
        colors, left = [], words
    parts.colors = [f"{COLOR}={color}" for color in dict.fromkeys(colors + later_colors)]
    parts.modifiers += [f"{LINE}={word}" for word in (*unisex, line) if word]
    parts.product = product_keyword(_spelled(left, spellings)) if left else ""
    return Title(parts, audience)


def _around_audience(title: str) -> tuple[str, str, str]:
    """ "Solar Women Black Watch" gives a line's name, whom it is for, and the rest."""
    words = title.removeprefix("Copy of ").split()
    places = [place for place, word in enumerate(words) if _is_audience(word)]
    if len({audience_of(words[place]) for place in places}) != 1 or (places == [1] and len(words) == 2):
        return "", "", title  # For men and women, or "Little Women".
    before, word = words[: places[0]], words[places[0]]
    after = [word for word in words[places[0] + 1 :] if not _is_audience(word)]
    if before and before[-1].lower() == "for":
        return "", audience_of(word), " ".join([*before[:-1], "-", *after])
    if 0 < len(before) < 4 and after and word[-1] != "," and after[0][0].isalnum() and all(map(_may_be_name, before)):
        return _without_codes(" ".join(before)), audience_of(word), " ".join(after)
    return "", audience_of(word), " ".join([*before, *["-"] * (word[-1] == ","), *after])


def _features(name: str) -> tuple[list[str], list[str]]:
    """Those of a name, and its other words. One that ends the name is the product itself."""
    features, lower = [], name.lower()
    for feature in _FEATURE.finditer(name) if any(end in lower for end in _FEATURE_ENDS) else ():
        if feature.end() < len(name) or feature[0] != feature[1]:
            features.append(f"{FEATURE}={feature[1].lower()}".replace("=v", "=V"))
            name = name.replace(feature[0], " " * len(feature[0]), 1)
    return features, name.split()


def _without_codes(segment: str) -> str:
    if _HAS_DIGIT(segment) or segment.count("-") > 1:
        segment = " ".join(word for word in segment.split() if not _CODE.fullmatch(word) or _MEASURE.fullmatch(word))
        segment = segment if _SIZE_AT_END.search(segment) else _NUMBER_AT_END.sub("", segment)
    return _LOOSE_ENDS.sub("", segment.strip(" -–.:!*"))


@lru_cache(maxsize=4_096)
def _is_audience(word: str) -> bool:
    return bool(_AUDIENCE_WORD.fullmatch(word.lower()))


def _is_thing(segment: str, spellings: Mapping[str, str]) -> bool:
    first, last = segment.lower().split()[0], segment.lower().split()[-1]
    return (_is_color(first) or first in KINDS) and last in spellings and last not in KINDS


def _may_be_name(word: str) -> bool:
    return (word[-1].isalnum() or word[-1] in ".&") and plain(word) not in KINDS and word.lower() not in _SHADES


@lru_cache(maxsize=4_096)
def _is_color(word: str) -> bool:
    stem, _, ending = word.rpartition("-")
    return KINDS.get(plain(word)) == COLOR or (ending in _TONES and bool(stem))


def _leading_colors(words: list[str]) -> tuple[list[str], list[str]]:
    """The colours that open a name, and its other words. "Navy Blue & White" is two colours."""
    colors: list[str] = []
    lower, joined = [*map(str.lower, words), "", ""], False
    for index, word in enumerate(lower):
        if _is_color(word) or (word in _SHADES and _is_color(lower[index + 1])) or (word in _TONES and joined):
            colors[len(colors) - joined :] = [f"{colors[-1]} {word}" if joined else word]
            joined = True
        elif word in _JOINTS and joined:
            joined = False
        else:
            break
    return (colors, words[index:]) if joined else ([], words)  # "Black & Decker" is one name.


def _spelled(words: list[str], spellings: Mapping[str, str]) -> str:
    """In the case of running text. What ends in an unknown word is a name, as in "Air Zoom running shoes"."""
    known = [
        word if word.isupper() and len(word) < 4 else spellings.get(word.lower()) or _usual(word.lower())
        for word in words
    ]
    if all(known):
        return " ".join(known)
    name = max((index + 1 for index, usual in enumerate(known) if not usual and words[index].istitle()), default=0)
    name = len(words) if name and len(words) - name < 2 else name
    return " ".join([*words[:name], *(usual or word for usual, word in zip(known[name:], words[name:], strict=True))])


def _usual(word: str) -> str:
    if word == "&":
        return "and"
    return word if word in ORDINARY or KINDS.get(word, ORIGIN) != ORIGIN or not any(map(str.isalpha, word)) else ""
