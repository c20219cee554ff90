"""A product's parts as whole English sentences, for training: a model can write only what it has read.

The frames are model-written and state no fact. All that they say comes from the parts.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from apex_tf.data.claims.lexicon import COLOR, MATERIAL, QUALITY, is_plural, plain
from apex_tf.data.claims.parts import Parts, listed
from apex_tf.data.items import value_of

# With their weights. `{end}` is the place for "is made for men" or "has long sleeves".
_OPENINGS = {
    "{this} {it}{maker} {end}.": 8,
    "{this} {it}{maker}{who} {is} a {good} {choice}.": 2,
    "Add {this} {it}{maker}{who} to your collection.": 2,
    "{invite} {this} {it}{maker}{who}.": 3,
    "{brand} {brings} {this} {it}{who}.": 2,
    "{this} {it}{maker}{who} {is} worth a closer look.": 1,
}
_WORDS = {
    "good": ["good", "great", "fine"],
    "choice": ["choice", "pick", "addition to your collection"],
    "invite": ["Meet", "Discover", "Take a look at", "Treat yourself to"],
    "brings": ["brings you", "presents", "offers"],
}
_PREDICATES = {COLOR: ("comes in", "come in"), MATERIAL: ("is made of", "are made of"), QUALITY: ("is", "are")}
# For features: a text's first list, a later one, and one of several that ends the text.
_LISTINGS = (
    {"{it} {has} {them}.": 3, "{it} feature{s} {them}.": 4, "{it} come{s} with {them}.": 1},
    {"{it} also {has} {them}.": 2, "{it} come{s} with {them}.": 3, "You also get {them}.": 1},
    {"Details include {them}.": 3, "{them} complete the design.": 3, "{it} {is} finished with {them}.": 2},
)
_UNCOUNTED = "ing|ery|ility|ness|work|coverage|stretch|protection|support|comfort|control|care|access|warmth"
_NO_ARTICLE = re.compile(rf"(?:\d+|an?|the|one|no|multiple) .*|.*(?:{_UNCOUNTED})")
_VOWEL = re.compile("[aeio]|u(?!ni|s[be]|ti|pf|v)")
_LONGEST_LIST = 4


def retell(
    parts: Parts,
    brand: str,
    audience: str,
    rng: random.Random,
    loose: bool = False,
    after: Sequence[str] = (),
    is_name: bool = False,
    is_terse: bool = False,
) -> list[str]:
    """Sentences with the parts in their order or, if `loose`, in any order that English allows.

    The modifiers among `after` follow the name. A product that `is_name` is mostly "the", not "this". Text that
    `is_terse` has no flourish.
    """
    plural, lead, is_mixed = parts.is_plural, "", (loose or after) and not is_terse
    be = "are" if plural else "is"
    features = [_with_article(value_of(feature)) for feature in parts.features]
    parts, afterwards = _set_apart(parts, rng, (0.35 if parts.product else 1) * loose, after)
    if loose:
        rng.shuffle(features)
        if features and parts.product and rng.random() < 0.2:
            lead = f"With {features.pop()}, "
    while features:
        count = rng.randint(1, _LONGEST_LIST) if is_mixed and rng.random() < 0.4 else _LONGEST_LIST
        verb = rng.choice([("has", "have")] * 3 + [("features", "feature")])[plural]
        afterwards.append(f"{verb} {listed(features[:count])}")
        features = features[count:]
    if is_mixed:
        rng.shuffle(afterwards)
    if audience:
        afterwards.insert(0, f"{be} {rng.choice(['made', 'made', 'designed'])} for {audience}")

    fields = {name: rng.choice(words) for name, words in _WORDS.items()} | {
        "this": "the" if rng.random() < (0.9 if is_name else 0.15) and parts.product else "these" if plural else "this",
        "is": be,
        "it": parts.name(),
        "brand": brand,
        "maker": f" {rng.choice(['from', 'from', 'by'])} {brand}" if brand else "",
        "who": f" for {audience}" if audience else "",
    }
    frames = [
        frame
        for frame in _OPENINGS
        if (afterwards or "{end}" not in frame) and (brand or "{brand}" not in frame)
        if frame.startswith("{this}") or not lead
        if "{end}" in frame or (parts.product and not is_terse) or not afterwards
    ]
    [frame] = rng.choices(frames, [_OPENINGS[frame] for frame in frames])
    if "{end}" in frame:
        joined = 1 + (len(afterwards) > 1 and " and " not in "".join(afterwards[:2]) and rng.random() < 0.6 + is_terse)
        fields["end"], afterwards = " and ".join(afterwards[:joined]), afterwards[joined:]
    elif audience:
        afterwards = afterwards[1:]
    opening = re.sub(r"\.\.$", ".", lead + frame.format_map(fields))
    opening = opening if frame.startswith("{brand}") else _capitalised(opening)
    return [opening, *(f"{'They' if plural else 'It'} {words}." for words in afterwards)]


def stating(role: str, values: list[str], plural: bool) -> str:
    """A further sentence, with colours, materials or adjectives."""
    return f"{'They' if plural else 'It'} {_PREDICATES[role][plural]} {listed(values)}."


def listing(features: list[str], plural: bool, earlier: int, is_last: bool, rng: random.Random) -> str:
    """A further sentence with features, after some `earlier` ones."""
    frames = _LISTINGS[2 if is_last and len(features) > 1 else min(earlier, 1)]
    [frame] = rng.choices(list(frames), list(frames.values()))
    words = ("They", "have", "are", "") if plural else ("It", "has", "is", "s")
    fields = dict(zip(("it", "has", "is", "s"), words, strict=True))
    return _capitalised(frame.format(them=listed(list(map(_with_article, features))), **fields))


def remarked(feature: str, remark: str, is_purpose: bool, plural: bool) -> str:
    if is_purpose:
        return f"{'They have' if plural else 'It has'} {_with_article(feature)} {remark}."
    return f"The {feature} {remark}."


def _capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def _set_apart(parts: Parts, rng: random.Random, rate: float, after: Sequence[str]) -> tuple[Parts, list[str]]:
    """At times takes colours, materials and adjectives out of the name, and gives them as predicates."""
    groups = {
        verbs[parts.is_plural]: [part for part in parts.modifiers if part.startswith(f"{role}=")]
        for role, verbs in _PREDICATES.items()
    } | {_PREDICATES[COLOR][parts.is_plural]: parts.colors}
    apart = {
        verb: group
        for verb, group in groups.items()
        if group and (group[-1] in after or rng.random() < rate * len(group))
    }
    moved = [part for group in apart.values() for part in group]
    colors, modifiers = ([part for part in group if part not in moved] for group in (parts.colors, parts.modifiers))
    predicates = [f"{verb} {listed(list(map(value_of, group)))}" for verb, group in apart.items()]
    return replace(parts, colors=colors, modifiers=modifiers), predicates


def _with_article(feature: str) -> str:
    if is_plural(feature) or _NO_ARTICLE.fullmatch(feature):
        return feature
    return f"{'an' if _VOWEL.match(plain(feature)) else 'a'} {feature}"
