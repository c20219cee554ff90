"""Turns an item into training examples in which the request holds every fact of the text.

A model invents because its texts state what their requests lack. So each fact becomes a keyword or leaves with its
clause. The examples run from the item's own request, which is what `write --data` will ask, to one that holds all.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from apex_tf.data.alignment import find_mentions
from apex_tf.data.claims import captions
from apex_tf.data.claims.captions import Parts
from apex_tf.data.claims.clauses import Span, is_whole, with_subject, without
from apex_tf.data.claims.facts import OTHER, Facts
from apex_tf.data.claims.lexicon import AUDIENCE, BRAND, COLOR, FEATURE, MATERIAL, PACK, PRODUCT, PRODUCTS, holds, plain
from apex_tf.data.items import MAX_KEYWORD_CHARS, MAX_KEYWORDS, Item, split_label
from apex_tf.data.scripts import has_unspaced, join_sentences, split_sentences

_REASON_KEYWORDS = 2
_FRAMED = 0.25  # Share of the prose that is retold as a caption is, when no sentence survives that names the product.
_UNLABELLED = 0.5  # Share of the partial requests that have no labels, as people type them.


class Lesson(NamedTuple):
    item: Item
    is_reason: bool = False


class _Sentence(NamedTuple):
    text: str
    given: list[str]  # The request's entries that it mentions,
    spans: list[Span]  # and where.
    extra: list[tuple[Span, str]]  # The facts that the request lacks, each with the keyword that would give it.


@dataclass(frozen=True)
class Teacher:
    facts: Facts | None  # None leaves the texts as they are.
    is_catalogue: bool
    whole_sentences: bool
    reason_rate: float

    def lessons(self, item: Item, number: int) -> list[Lesson]:
        """The same for the same item and `number`."""
        rng = random.Random(f"{number} {item.text}")
        english = self.is_catalogue and self.facts is not None and self.facts.strict and not has_unspaced(item.text)
        if english and self.whole_sentences and captions.is_caption(first := split_sentences(item.text)[0]):
            made = self._from_caption(item, first, rng)
        else:
            made = self._from_prose(item, english, rng)
        return [lesson for lesson in made if lesson.item.text and not lesson.item.problem()]

    def _from_prose(self, item: Item, english: bool, rng: random.Random) -> Iterator[Lesson]:
        original, gives_reason = (
            self._read(item.text, item),
            rng.random() < self.reason_rate * (1 + 3 * self.is_catalogue),
        )
        if not (english or original.extra or gives_reason):
            yield Lesson(item)
            return
        sentences, parts = split_sentences(item.text), _parts_of(item)
        if english:
            sentences = [with_subject(sentence, parts.is_plural) for sentence in sentences]
            sentences = self._named_as_asked([s for s in sentences if is_whole(s) or not self.whole_sentences], parts)
        read = [self._read(sentence, item) for sentence in sentences]
        extra = list(dict.fromkeys(keyword for sentence in read for _, keyword in sentence.extra))
        unmentioned = set(item.keywords + item.context) - set(original.given)

        def keeping(kept: Sequence[str]) -> list[str]:
            shorter = (
                without(text, [span for span, key in facts if key not in kept], spans + [span for span, _ in facts])
                for text, _, spans, facts in read
            )
            return list(filter(None, shorter))

        def asking(text: str) -> Item:
            """Without the entries that left with a clause: the text would teach the model to pass them over."""
            found = self._read(text, item)
            stays = unmentioned.union(found.given).__contains__
            added = dict.fromkeys(keyword for _, keyword in found.extra)
            return Item([*filter(stays, item.keywords), *added], filter(stays, item.context), text)

        room = MAX_KEYWORDS - len(item.keywords)
        yield Lesson(asking(join_sentences(keeping(extra[:room]))) if extra or english else item)
        # Context such as familyFriendly=yes is put into other words, and those might leave with a clause.
        if extra and (self.is_catalogue or has_unspaced(item.text) or unmentioned.isdisjoint(item.context)):
            own = asking(join_sentences(keeping([])))
            if english and parts.product and parts.product not in self._read(own.text, item).given:
                if self.whole_sentences and rng.random() < _FRAMED:
                    yield from self._from_caption(item, "", rng)
            elif self.is_catalogue or set(item.keywords) <= set(own.keywords):
                yield from [Lesson(own)] * (1 + english)
        if len(extra) > 1 and self.is_catalogue:
            some = rng.sample(extra, rng.randint(1, min(len(extra) - 1, room or 1)))
            yield Lesson(_maybe_unlabelled(asking(join_sentences(keeping(some))), rng))
        if gives_reason:
            shortened = keeping(rng.sample(extra, min(len(extra), _REASON_KEYWORDS)))
            reasons = (self._as_reason(asking(sentence)) for sentence in rng.sample(shortened, len(shortened)))
            if reason := next(filter(None, reasons), None):
                yield Lesson(_maybe_unlabelled(reason, rng), is_reason=True)

    def _from_caption(self, item: Item, caption: str, rng: random.Random) -> Iterator[Lesson]:
        assert self.facts
        name = captions.opening_name(caption)
        said = captions.parts_of_name(name, self.facts.claims(name))
        said.features = [f"{FEATURE}={feature}" for feature in captions.listed_features(caption)] * bool(said.product)
        asked = _parts_of(item, name, caption)
        context = dict(map(split_label, item.context + item.keywords))

        def lesson(parts: Parts, whole: bool = True, loose: bool = False, is_reason: bool = False) -> Lesson:
            """Part of the context is left out at times, as other files and other users leave it out."""
            lacking = {label for label in context if rng.random() > (0.85 if whole else 0.25)}
            brand, audience = ("" if label in lacking else context.get(label, "") for label in (BRAND, AUDIENCE))
            sentences = captions.retell(parts, brand, audience, rng, loose)
            if is_reason and len(sentences) > 1:
                return lesson(parts, whole, loose, is_reason)
            entries = [entry for entry in item.context if split_label(entry)[0] not in lacking]
            named = [f"{label}={value}" for label, value in ((BRAND, brand), (AUDIENCE, audience)) if value]
            keywords = parts.keywords + [entry for entry in named if entry not in entries]
            request = Item(keywords, entries, " ".join(sentences))
            return Lesson(_maybe_unlabelled(request, rng) if loose else request, is_reason)

        if asked.keywords:
            yield lesson(asked)
        if said.product:
            known = plain(" ".join(asked.keywords))
            more = [feature for feature in said.features if not holds(known, plain(split_label(feature)[1]))]
            if more and asked.product and rng.random() < 0.5:
                yield lesson(replace(asked, features=asked.features + more[: rng.randint(1, len(more))]))
            yield lesson(_some_of(said, rng.randint(1, len(said.keywords)), rng), whole=False, loose=True)
        source = said if said.product and rng.random() < 0.6 else asked
        if source.keywords and rng.random() < 4 * self.reason_rate:
            few = _some_of(source, rng.randint(1, _REASON_KEYWORDS), rng)
            yield lesson(few, whole=False, loose=True, is_reason=True)

    def _read(self, text: str, item: Item) -> _Sentence:
        entries = item.keywords + item.context
        mentions = find_mentions(text, [split_label(entry)[1] for entry in entries])
        rest = text
        for start, end, _ in mentions:
            rest = rest[:start] + "|" * (end - start) + rest[end:]
        phrases: list[tuple[int, int, str]] = []
        for start, end, kind in self.facts.claims(rest) if self.facts else ():
            first, last, before = phrases[-1] if phrases else (0, -2, OTHER)
            if start - last == 1 and rest[last] == " " and (before == COLOR) == (kind == COLOR):
                phrases[-1] = (first, end, kind if kind == before else OTHER)
            else:
                phrases.append((start, end, kind))
        extra = [((start, end), self._keyword(text, start, end, kind)) for start, end, kind in phrases]
        return _Sentence(text, [entries[mention.keyword] for mention in mentions], [m[:2] for m in mentions], extra)

    def _keyword(self, text: str, start: int, end: int, kind: str) -> str:
        value = text[start:end].lower()[:MAX_KEYWORD_CHARS]
        return f"{kind}={value}" if self.is_catalogue and kind in (COLOR, MATERIAL) else value

    def _named_as_asked(self, sentences: list[str], parts: Parts) -> list[str]:
        """Calls the product by the request's name where the text first names it, and "piece" after that."""
        assert self.facts
        product = split_label(parts.product)[1]
        if not (noun := plain(re.split(" (?:with|for) ", product)[0]).rpartition(" ")[2]):
            return sentences
        name, renamed = parts.name(), []
        for sentence in sentences:
            for phrase in (parts.name(), product, noun):
                if mentions := find_mentions(sentence, [phrase]):
                    start, end, _ = mentions[0]
                    for claim in reversed(self.facts.claims(sentence[:start])):
                        start = claim.start if sentence[claim.end : start] in (" ", "-", ", ", " and ") else start
                    if re.search(r"(?i)\b(this|these|our|the|an?) ([\w-]+,? ){0,2}$", sentence[:start]):
                        before = re.sub(", $", " ", sentence[:start])
                        sentence, name = before + name + sentence[end:], "piece" + "s" * parts.is_plural
                    break
            renamed.append(sentence)
        return renamed

    @staticmethod
    def _as_reason(item: Item) -> Item | None:
        entries = item.keywords + item.context
        found = {entries[mention.keyword] for mention in find_mentions(item.text, [split_label(e)[1] for e in entries])}
        if not 0 < len(found) <= _REASON_KEYWORDS or not is_whole(item.text):
            return None
        return Item([e for e in entries if e in found], [e for e in item.context if e not in found], item.text)


def _parts_of(item: Item, name: str | None = None, caption: str = "") -> Parts:
    """The request's keywords by their part in a sentence. One from a column goes where the `caption` has it."""
    parts = Parts()
    for keyword in item.keywords:
        label, value = split_label(keyword)
        if label == PACK:
            parts.pack = keyword
        elif label in (PRODUCT, PRODUCTS):
            parts.product = keyword
        elif label in (COLOR, "colour"):
            parts.colors.append(keyword)
        elif label in (BRAND, AUDIENCE):
            continue
        elif not label or (name is not None and holds(plain(name), plain(value))):
            parts.modifiers.append(keyword)
        elif label == FEATURE or holds(plain(caption), plain(value)):
            parts.features.append(keyword)
    nouns = [part for part in parts.modifiers if plain(name or "").endswith(plain(split_label(part)[1]))]
    if nouns and not parts.product:
        parts.modifiers.remove(nouns[0])
        parts.product = nouns[0]
    return parts


def _some_of(parts: Parts, count: int, rng: random.Random) -> Parts:
    """Most such requests name the product."""
    chosen = sorted(parts.keywords, key=lambda part: rng.random() - 0.5 * (part == parts.product))[:count]
    product = parts.product * (parts.product in chosen)
    colors, modifiers, features = (
        [part for part in group if part in chosen] for group in (parts.colors, parts.modifiers, parts.features)
    )
    return Parts(parts.pack * (bool(product) and parts.pack in chosen), colors, modifiers, product, features)


def _maybe_unlabelled(item: Item, rng: random.Random) -> Item:
    if rng.random() >= _UNLABELLED:
        return item
    return Item([split_label(keyword)[1] for keyword in item.keywords], item.context, item.text)
