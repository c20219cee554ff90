"""Lessons from a product whose description is a caption."""

import collections
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from apex_tf.data.claims import captions, frames
from apex_tf.data.claims.facts import Facts
from apex_tf.data.claims.lessons import REASON_KEYWORDS, Lesson, maybe_unlabelled
from apex_tf.data.claims.lexicon import (
    ADJECTIVES,
    AUDIENCE,
    BRAND,
    COLOR,
    FEATURE,
    MATERIAL,
    QUALITY,
    TERMS,
    holds,
    plain,
)
from apex_tf.data.claims.parts import Parts, parts_of
from apex_tf.data.items import Item, split_label, value_of
from apex_tf.data.scripts import split_sentences

_ADJECTIVES = [f"{QUALITY}={term}" for term in ADJECTIVES]
_STRAYS = TERMS["origin"] + TERMS["care"] + TERMS["warranty"]


class Retelling:
    def __init__(self, facts: Facts, reason_rate: float) -> None:
        self._facts, self._reason_rate = facts, reason_rate
        self._recent: collections.deque[str] = collections.deque(maxlen=500)  # Other products' features.

    def lessons(self, item: Item, caption: str, rng: random.Random) -> Iterator[Lesson]:
        """One for the item's own request, and some for requests that a person might type."""
        name = captions.opening_name(caption)
        asked, said = parts_of(item, name, caption), captions.parts_of_name(name, self._facts.claims(name))
        known = plain(" ".join(asked.keywords))
        listed = captions.listed_features(caption) if said.product else []
        more = [f"{FEATURE}={feature}" for feature in listed if not holds(known, plain(feature))]
        self._recent.extend(more + asked.features)
        if self._recent and rng.random() < 0.15:  # Context without a label could be anything, so it stays unsaid.
            stray = rng.choice([value_of(rng.choice(self._recent)), rng.choice(_STRAYS)])
            if not holds(plain(f"{known} {caption} {' '.join(item.context)}"), plain(stray)):
                item = Item(item.keywords, [*item.context, stray], item.text)
        if asked.keywords:
            yield _lesson(item, asked, rng)
        if asked.product and rng.random() < 0.35:  # As further columns would give it: the title, then the rest.
            wider = self._widened(replace(asked, features=asked.features + more[: rng.randint(0, len(more))]), rng)
            yield _lesson(item, replace(wider, colors=asked.colors), rng, after=wider.modifiers[len(asked.modifiers) :])
        source = replace(said, features=asked.features + more) if said.product else asked
        if source.product:
            yield from self.typed(item, self._widened(source, rng), rng, asked)

    def typed(self, item: Item, source: Parts, rng: random.Random, asked: Parts | None = None) -> Iterator[Lesson]:
        """For some of the `source`, as a person might ask for it, and at times for a reason."""
        count = len(source.keywords) if rng.random() < 0.25 else rng.randint(1, min(len(source.keywords), 6))
        yield _lesson(item, _some_of(source, count, rng), rng, loose=True)
        if rng.random() < self._reason_rate:
            few = _some_of(source if rng.random() < 0.6 or not asked else asked, rng.randint(1, REASON_KEYWORDS), rng)
            tries = (_lesson(item, few, rng, loose=True).item for _ in range(5))
            if reason := next((each for each in tries if len(split_sentences(each.text)) == 1), None):
                yield Lesson(reason, is_reason=True)

    def _widened(self, parts: Parts, rng: random.Random) -> Parts:
        """Adds parts that the product lacks. The request gets them too, so they teach only where such words go."""
        colors = [f"{COLOR}={rng.choice(TERMS[COLOR])}"] if rng.random() < 0.15 else parts.colors
        added = rng.sample(_ADJECTIVES, rng.choice([0, 0, 0, 0, 0, 1, 1, 2]))
        added += [
            f"{MATERIAL}={term}" for term in rng.sample(TERMS[MATERIAL], rng.choice([0] * 6 + [1, 1, 1, 1, 2, 3, 4]))
        ]
        borrowed = rng.sample(self._recent, min(rng.choice([0, 0, 1, 2, 9]), len(self._recent)))
        taken, kept = [plain(value_of(part)) for part in parts.keywords + colors], set()
        for part in added + borrowed:
            words = plain(value_of(part))
            if not any(holds(other, words) or holds(words, other) for other in taken):
                taken.append(words)
                kept.add(part)
        modifiers, features = ([part for part in dict.fromkeys(group) if part in kept] for group in (added, borrowed))
        return Parts(parts.pack, colors, parts.modifiers + modifiers, parts.product, parts.features + features)


def _lesson(item: Item, parts: Parts, rng: random.Random, loose: bool = False, after: Sequence[str] = ()) -> Lesson:
    """Part of the context is left out at times, as other files and other users leave it out."""
    given = dict(map(split_label, item.context + item.keywords))
    lacking = {label for label in given if rng.random() > (0.25 if loose else 0.8)}
    brand, audience = ("" if label in lacking else given.get(label, "") for label in (BRAND, AUDIENCE))
    context = [entry for entry in item.context if split_label(entry)[0] not in lacking]
    named = [f"{label}={value}" for label, value in ((BRAND, brand), (AUDIENCE, audience)) if value]
    keywords = parts.keywords + [entry for entry in named if entry not in context]
    request = Item(keywords, context, " ".join(frames.retell(parts, brand, audience, rng, loose, after)))
    return Lesson(maybe_unlabelled(request, rng) if loose else request)


def _some_of(parts: Parts, count: int, rng: random.Random) -> Parts:
    """Most such requests name the product."""
    chosen = sorted(parts.keywords, key=lambda part: rng.random() - 0.5 * (part == parts.product))[:count]
    product = parts.product * (parts.product in chosen)
    colors, modifiers, features = (
        [part for part in group if part in chosen] for group in (parts.colors, parts.modifiers, parts.features)
    )
    return Parts(parts.pack * (bool(product) and parts.pack in chosen), colors, modifiers, product, features)
