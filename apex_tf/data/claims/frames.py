"""A product's parts as whole English sentences, for training: a model can write only what it has read.

The frames are model-written and state no fact. All that they say comes from the parts.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from apex_tf.data.claims.lexicon import MATERIAL, QUALITY, is_plural, plain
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
_NO_ARTICLE = re.compile(r"(?:\d+|one|no|multiple) .*|.*(?:ing|ery|work|coverage|stretch|protection)")
_LONGEST_LIST = 4


def retell(
    parts: Parts, brand: str, audience: str, rng: random.Random, loose: bool = False, after: Sequence[str] = ()
) -> list[str]:
    """Sentences with the parts in their order or, if `loose`, in any order that English allows.

    The modifiers among `after` follow the name.
    """
    plural, lead = parts.is_plural, ""
    be = "are" if plural else "is"
    features = [_with_article(value_of(feature)) for feature in parts.features]
    parts, afterwards = _set_apart(parts, rng, (0.35 if parts.product else 1) * loose, after)
    if loose:
        rng.shuffle(features)
        if features and parts.product and rng.random() < 0.2:
            lead = f"With {features.pop()}, "
    while features:
        count = rng.randint(1, _LONGEST_LIST) if (loose or after) and rng.random() < 0.4 else _LONGEST_LIST
        verb = rng.choice([("has", "have")] * 3 + [("features", "feature")])[plural]
        afterwards.append(f"{verb} {listed(features[:count])}")
        features = features[count:]
    if loose or after:
        rng.shuffle(afterwards)
    if audience:
        afterwards.insert(0, f"{be} {rng.choice(['made', 'made', 'designed'])} for {audience}")

    fields = {name: rng.choice(words) for name, words in _WORDS.items()} | {
        "this": "the" if rng.random() < 0.15 and parts.product else "these" if plural else "this",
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
        if "{end}" in frame or parts.product or not afterwards
    ]
    [frame] = rng.choices(frames, [_OPENINGS[frame] for frame in frames])
    if "{end}" in frame:
        joined = 1 + (len(afterwards) > 1 and " and " not in "".join(afterwards[:2]) and rng.random() < 0.6)
        fields["end"], afterwards = " and ".join(afterwards[:joined]), afterwards[joined:]
    elif audience:
        afterwards = afterwards[1:]
    opening = re.sub(r"\.\.$", ".", lead + frame.format_map(fields))
    opening = opening if frame.startswith("{brand}") else opening[0].upper() + opening[1:]
    return [opening, *(f"{'They' if plural else 'It'} {words}." for words in afterwards)]


def _set_apart(parts: Parts, rng: random.Random, rate: float, after: Sequence[str]) -> tuple[Parts, list[str]]:
    """At times takes colours, materials and adjectives out of the name, and gives them as predicates."""
    be = "are" if parts.is_plural else "is"
    materials = [part for part in parts.modifiers if part.startswith(f"{MATERIAL}=")]
    groups = {
        "come in" if parts.is_plural else "comes in": parts.colors,
        f"{be} made of": materials,
        be: [part for part in parts.modifiers if part.startswith(f"{QUALITY}=")],
    }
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
    words = plain(feature).split()
    if is_plural(feature) or _NO_ARTICLE.fullmatch(feature):
        return feature
    return f"{'an' if words[0][0] in 'aeio' else 'a'} {feature}"
