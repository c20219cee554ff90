"""A title as keywords. An English title is a noun phrase, so its words keep their order and their neighbours."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from apex_tf.data.claims.captions import PACK_OF
from apex_tf.data.claims.lexicon import AUDIENCE, COLOR, FEATURE, KINDS, MATERIAL, ORDINARY, ORIGIN, PACK, plain
from apex_tf.data.claims.parts import Parts, product_keyword
from apex_tf.data.scripts import UNSPACED

_SEGMENTS = re.compile(r" [-–—|/]+(?: |$)|- |[,|()\[\]【】]\s*")
# An article number: letters and digits together, or a long row of digits.
_CODE = re.compile(
    r"(?:(?=\S*[A-Z])(?=(?:\S*\d){2})[A-Z\d][A-Z\d_./-]{4,}|#?[\d_./-]{6,}|#\d+|\S*\d{4}\S*[A-Za-z_]\d\S*|\S*\d\S*_\S*)"
)
_MEASURE = re.compile(r"\d[\d.]*[- ]?(?i:ml|l|g|gm|gms|kg|oz|lbs?|cm|mm|inch|gb|tb|mah|w|pcs?|pack|piece|ply)")
_SIZE_AT_END = re.compile(f" ({_MEASURE.pattern})$")
_PRICE = re.compile(r"(?i)(?:[$£€₹¥]|\brs\.? ?)\d[\d.,]*|https?://\S+|\bdefault title\b")
_SHADES = frozenset(
    ["light", "dark", "deep", "pale", "bright", "sea", "sky", "forest", "coffee", "royal", "neon", "off"]
)
_TONES = ("coloured", "colored", "toned", "tone", "melange")
_AUDIENCES = {"men": "men", "man": "men", "gents": "men", "male": "men", "boy": "boys", "girl": "girls", "kid": "kids"}
_AUDIENCES |= {"women": "women", "woman": "women", "ladies": "women", "female": "women"}
_AUDIENCE_WORD = re.compile(r"(?i)(?:for )?\b(men|women|ladies|gents|(?:boy|girl|kid)(?=s|'))(?:['’]?s['’]?)?(?![\w-])")
# What a product has, where the rest of a title says what it is.
_FEATURE = re.compile(
    r"(?i)\b(?:(?:(?:super|ultra|extra) )?(?:(?:slim|skinny|regular|relaxed|loose|straight|tapered|tailored"
    r"|boyfriend|comfort|classic|athletic) ){1,2}fit"
    r"|(?:round|crew|boat|scoop|square|high|mock|turtle|henley|halter|cowl|v)[ -]neck"
    r"|(?:polo|mandarin|spread|shawl|band) collar|(?:long|short|full|half) sleeves|clean look)\b(?! (?:and|&) flare)"
)
_LINE_NAME = re.compile(r"(?:[\w.&']+ ){1,3}")
_CHINESE_RUN = re.compile(f"[{UNSPACED}]+|[A-Za-z][{UNSPACED}]+")
_LONGEST_PHRASE = 8  # Characters.


class Title(NamedTuple):
    parts: Parts
    audience: str = ""
    remarks: tuple[str, ...] = ()  # What follows the name, after a dash or a comma. Its grammar is unknown.


def audience_of(value: str) -> str:
    """Whom a product is for, as a sentence would say it. Unisex is nobody in particular."""
    word = value.lower().replace("’", "'").removesuffix("'").removesuffix("'s")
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
    """`spellings` has the words of the shop's descriptions, as they are written inside a sentence."""
    parts, audience, remarks = Parts(), "", []
    title = _PRICE.sub(" ", title)
    if pack := PACK_OF.search(title):
        parts.pack, title = f"{PACK}={pack[0].lower()}", title.replace(pack[0], " ", 1)
    people = list(_AUDIENCE_WORD.finditer(title))
    if len(people) == 1 and plain(title) != plain(people[0][0]):
        audience, before, after = audience_of(people[0][1]), title[: people[0].start()], title[people[0].end() :]
        # In "Solar Women Black Watch", what comes first is a name.
        if _LINE_NAME.fullmatch(before) and re.match(r" \w", after) and not any(map(_is_known, before.split())):
            parts.modifiers, before = list(filter(None, [_without_codes(before)])), ""
        title = before + after
    name, *rest = [segment for segment in map(_without_codes, _SEGMENTS.split(title)) if segment] or [""]
    for segment in rest:
        colors, left = _leading_colors(segment.split())
        if not left:
            parts.colors += colors
        elif _FEATURE.fullmatch(segment):
            name = f"{segment} {name}"
        elif _MEASURE.fullmatch(segment):
            name = f"{name} {segment}"
        else:
            remarks.append(_spelled(segment, spellings))
    if size := _SIZE_AT_END.search(name):
        parts.modifiers.append(size[1])
        name = name[: size.start()]
    for feature in _FEATURE.finditer(name):
        if plain(name[feature.end() :]):  # Or it is the product itself.
            parts.features.append(
                f"{FEATURE}={feature[0].lower().replace('v-neck', 'V-neck').replace('v neck', 'V neck')}"
            )
            name = name.replace(feature[0], " " * len(feature[0]), 1)
    words = name.split()
    unisex = [words.pop(0).lower()] if len(words) > 1 and words[0].lower() == "unisex" else []
    colors, left = _leading_colors(words)
    if not left and colors:  # A shade called Coral, or an orange.
        colors, left = [], words
    parts.colors = [f"{COLOR}={color}" for color in dict.fromkeys(colors + parts.colors)]
    parts.modifiers += unisex
    parts.product = product_keyword(_spelled(" ".join(left), spellings)) if left else ""
    return Title(parts, audience, tuple(remarks))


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
        found.append(tail[-_LONGEST_PHRASE:])
    labelled = [f"{kind}={p}" if (kind := KINDS.get(plain(p))) in (COLOR, MATERIAL) else p for p in found if p]
    return Title(Parts(modifiers=list(dict.fromkeys(labelled))))


def _without_codes(segment: str) -> str:
    words = [word for word in segment.split() if not _CODE.fullmatch(word) or _MEASURE.fullmatch(word)]
    return re.sub(r"^(?i:(?:the|an?|and|&) )+|(?: (?:and|&|for|with))+$", "", " ".join(words).strip(" -–.:!*"))


def _is_known(word: str) -> bool:
    return plain(word) in KINDS or word.lower() in _SHADES


def _is_color(word: str) -> bool:
    word = word.lower()
    stem, _, ending = word.rpartition("-")
    return KINDS.get(plain(word)) == COLOR or (ending in _TONES and bool(stem))


def _leading_colors(words: list[str]) -> tuple[list[str], list[str]]:
    """The colours that open a name, and its other words. "Navy Blue & White" is two colours."""
    colors: list[str] = []
    index, joined = 0, False
    while index < len(words):
        word, next_is_color = words[index].lower(), index + 1 < len(words) and _is_color(words[index + 1])
        if (
            word in ("&", "and", "/")
            and colors
            and (next_is_color or "".join(words[index + 1 : index + 2]).lower() in _SHADES)
        ):
            joined = False
        elif _is_color(word) or (word in _SHADES and next_is_color) or (word in _TONES and joined):
            colors[len(colors) - joined :] = [f"{colors[-1]} {word}" if joined else word]
            joined = True
        else:
            break
        index += 1
    if colors and words[index - 1].lower() in ("&", "and", "/"):  # "Black & Light Wash": one name after all.
        return [], words
    if colors and index < len(words) and words[index].lower() in ("&", "and"):
        return [], words
    return colors, words[index:]


def _spelled(phrase: str, spellings: Mapping[str, str]) -> str:
    """In the case of running text. What ends in an unknown word is a name, as in "Air Zoom running shoes"."""
    words = phrase.split()
    known = [spellings.get(word.lower()) or _usual(word.lower()) for word in words]
    name = max((index + 1 for index, usual in enumerate(known) if not usual and words[index].istitle()), default=0)
    if name and len(words) - name < 2:
        return phrase
    return " ".join([*words[:name], *(usual or word for usual, word in zip(known[name:], words[name:], strict=True))])


def _usual(word: str) -> str | None:
    if word == "&":
        return "and"
    return word if word in ORDINARY or KINDS.get(word, ORIGIN) != ORIGIN or not any(map(str.isalpha, word)) else None
