"""Captions, such as "Blue shirt, has a spread collar, long sleeves", retold as whole English sentences.

Many catalogues hold little else, and a model can write only what it has read. The frames here are model-written and
state no fact: all that they say comes from the product.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from apex_tf.data.claims.facts import Claim
from apex_tf.data.claims.lexicon import COLOR, MATERIAL, ORDINARY, PACK, PRODUCT, PRODUCTS, is_plural, plain
from apex_tf.data.items import split_label

PACK_OF = re.compile(r"(?i)\b(?:pack|set|combo|box) of (?:\d+|two|three|four|five|six)\b")
_LIST_START = re.compile(r",| (?=has |have |with an? )")
_AROUND_ITEM = re.compile(r"^(?:and )?(?:each )?(?:(?:has|have|with) )?(?:an? )?|\.$")
_NO_ARTICLE = re.compile(r"(?:\d+|one|no|multiple) .*|.*(?:ing|ery|work|coverage|stretch|protection)")
_LONGEST = 4  # Words of a feature.

# `{end}` is the place for "made for men" or a first list of features.
_OPENINGS = [
    ("{this} {it}{maker} {end}.", 8),
    ("{this} {it}{maker}{who} {is} a {good} {choice}.", 2),
    ("Add {this} {it}{maker}{who} to your collection.", 2),
    ("{invite} {this} {it}{maker}{who}.", 3),
    ("{brand} {brings} {this} {it}{who}.", 2),
    ("{this} {it}{maker}{who} {is} worth a closer look.", 1),
]
_WORDS = {
    "good": ["good", "great", "fine"],
    "choice": ["choice", "pick", "addition to your collection"],
    "invite": ["Meet", "Discover", "Take a look at", "Treat yourself to"],
    "brings": ["brings you", "presents", "offers"],
}


@dataclass
class Parts:
    """What is said of a product. Each part is a keyword, with its label if it has one."""

    pack: str = ""
    colors: list[str] = field(default_factory=list)
    modifiers: list[str] = field(default_factory=list)
    product: str = ""
    features: list[str] = field(default_factory=list)

    @property
    def keywords(self) -> list[str]:
        return [part for part in (self.pack, *self.colors, *self.modifiers, self.product, *self.features) if part]

    @property
    def is_plural(self) -> bool:
        return not self.pack and is_plural(_value(self.product))

    def name(self) -> str:
        """As in "navy and white printed shirt"."""
        words = [_value(self.pack), _listed(list(map(_value, self.colors))), *map(_value, self.modifiers)]
        return " ".join(filter(None, [*words, _value(self.product) or "piece"]))


def product_keyword(name: str) -> str:
    """The label tells the model the number, which it cannot see in a word that it never met."""
    return f"{PRODUCTS if is_plural(name) else PRODUCT}={name}"


def is_caption(sentence: str) -> bool:
    """Of a description's first sentence. Prose speaks of "this" product, of "our" shop or to "you"."""
    return sentence.count(" ") < 4 or not re.search(
        r"^(?:The|There)\b|\b(?i:this|these|our|your?|we|it|they)\b", sentence
    )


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
    if not words or words[-1].end < len(name) or len(words) > 8 or re.search("[:()]| (?:with|for|in) ", name):
        return Parts()
    for index, (start, end, kind) in enumerate(words[:-1]):
        word = re.sub(r"[A-Z](?=[a-z])", lambda capital: capital[0].lower(), name[start:end])
        if kind != COLOR:
            parts.modifiers.append(f"{MATERIAL}={word}" if kind == MATERIAL else word)
        elif parts.colors and words[index - 1].kind == COLOR and words[index - 1].end + 1 == start:
            parts.colors[-1] += f" {word}"
        else:
            parts.colors.append(f"{COLOR}={word}")
    parts.product = product_keyword(name[words[-1].start :])
    return parts


def retell(parts: Parts, brand: str, audience: str, rng: random.Random, loose: bool = False) -> list[str]:
    """Sentences with the parts in their order. If `loose`, in any order, with colour and material apart at times."""
    plural, afterwards = parts.is_plural, []
    if loose:
        materials = [part for part in parts.modifiers if part.startswith(f"{MATERIAL}=")]
        parts = Parts(parts.pack, parts.colors, list(parts.modifiers), parts.product, list(parts.features))
        rng.shuffle(parts.features)
        if parts.colors and rng.random() < (0.35 if parts.product else 0.8):
            afterwards.append(f"{'come' if plural else 'comes'} in {_listed(list(map(_value, parts.colors)))}")
            parts.colors = []
        if materials and rng.random() < (0.4 if parts.product else 0.8):
            afterwards.append(f"{'are' if plural else 'is'} made of {' '.join(map(_value, materials))}")
            parts.modifiers = [part for part in parts.modifiers if part not in materials]
    features = [_with_article(_value(feature)) for feature in parts.features]
    lead = f"With {features.pop(0)}, " if loose and features and rng.random() < 0.15 else ""
    if features:
        verb = rng.choice([("has", "have")] * 3 + [("features", "feature")])[plural]
        afterwards.append(f"{verb} {_listed(features)}")
    rng.shuffle(afterwards)

    fields = {name: rng.choice(words) for name, words in _WORDS.items()} | {
        "this": "these" if plural else "this",
        "is": "are" if plural else "is",
        "it": parts.name(),
        "brand": brand,
        "maker": f" {rng.choice(['from', 'from', 'by'])} {brand}" if brand else "",
        "who": f" for {audience}" if audience else "",
    }
    if audience:
        afterwards.insert(0, f"{fields['is']} {rng.choice(['made', 'made', 'designed'])} for {audience}")
    frames = [
        (frame, weight)
        for frame, weight in _OPENINGS
        if (afterwards or "{end}" not in frame) and (brand or "{brand}" not in frame)
        if not lead or frame.startswith("{this}")
    ]
    [frame] = rng.choices(*zip(*frames, strict=True))
    if "{end}" in frame:
        joined = 1 + (len(afterwards) > 1 and " and " not in "".join(afterwards[:2]) and rng.random() < 0.6)
        fields["end"], afterwards = " and ".join(afterwards[:joined]), afterwards[joined:]
    elif audience:
        afterwards = afterwards[1:]
    opening = re.sub(r"\.\.$", ".", lead + frame.format_map(fields))
    opening = opening if frame.startswith("{brand}") else opening[0].upper() + opening[1:]
    return [opening, *(f"{'They' if plural else 'It'} {words}." for words in afterwards)]


def _is_feature(item: str) -> bool:
    words = plain(item).split()
    if not words or len(item.split()) > _LONGEST or words[0] in ("with", "is", "it", "and", "or", "secured", "comes"):
        return False
    is_noun = not re.search("(?:ed|less|ble|que)$", words[-1]) and (len(words) > 1 or is_plural(item))
    return is_noun and not ORDINARY.issuperset(words) and not re.search("[:;(|=]", item)


def _with_article(feature: str) -> str:
    words = plain(feature).split()
    if is_plural(feature) or _NO_ARTICLE.fullmatch(feature):
        return feature
    return f"{'an' if words[0][0] in 'aeio' else 'a'} {feature}"


def _listed(values: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(values[:-1]), *values[-1:]]))


def _value(keyword: str) -> str:
    return split_label(keyword)[1]
