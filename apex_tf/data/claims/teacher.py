"""Turns an item into training examples in which the request holds every fact of the text.

A model invents because its texts state what their requests lack. So each fact becomes a keyword or leaves with its
clause. The examples run from the item's own request, which is what `write --data` will ask, to one that holds all.
"""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import NamedTuple

from apex_tf.data.alignment import find_mentions
from apex_tf.data.claims import captions
from apex_tf.data.claims.clauses import Span, is_whole, with_subject, without
from apex_tf.data.claims.facts import OTHER, Facts
from apex_tf.data.claims.lessons import REASON_KEYWORDS, Lesson, maybe_unlabelled
from apex_tf.data.claims.lexicon import COLOR, MATERIAL, plain
from apex_tf.data.claims.parts import Parts, parts_of
from apex_tf.data.claims.recasting import Recasting
from apex_tf.data.claims.remarks import Remarks
from apex_tf.data.claims.retelling import Retelling
from apex_tf.data.claims.roles import NAMING, as_parts, roles_of
from apex_tf.data.items import MAX_KEYWORD_CHARS, MAX_KEYWORDS, Item, value_of
from apex_tf.data.scripts import has_unspaced, join_sentences, split_sentences

_FRAMED = 0.25  # Share of the prose that is retold as a caption is, when no sentence survives that names the product.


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
    mostly_captions: bool = False  # Then the odd prose is too little to learn from, and is retold too.

    def lessons(self, item: Item, number: int) -> list[Lesson]:
        """The same for the same items in the same order."""
        if not (self.facts or self.reason_rate):
            return [] if item.problem() else [Lesson(item)]
        rng = random.Random(f"{number} {item.text}")
        english = self.is_catalogue and self.facts is not None and self.facts.strict and not has_unspaced(item.text)
        sentences = split_sentences(item.text) if english and self.whole_sentences else []
        made: Iterable[Lesson]
        if sentences and (self.mostly_captions or captions.is_caption(sentences)):
            made = self._retelling.lessons(item, sentences[0], rng)
        elif self.facts and self.facts.remarks is not None:
            made = self._recast(item, self.facts.remarks, rng)
        else:
            made = self._from_prose(item, english, rng)
        return [lesson for lesson in made if lesson.item.text and not lesson.item.problem()]

    @cached_property
    def _retelling(self) -> Retelling:
        assert self.facts
        return Retelling(self.facts, 4 * self.reason_rate)

    def _recast(self, item: Item, remarks: Remarks, rng: random.Random) -> Iterable[Lesson]:
        if not (roles := roles_of(item, self.is_catalogue)):
            return []
        name = as_parts({entry: role for entry, role in roles.items() if role in NAMING})
        read = (self._read(sentence, item) for sentence in self._as_english(item.text, name))
        kept = list(filter(None, (without(each.text, [span for span, _ in each.extra]) for each in read)))
        is_named = bool(kept and name.product and find_mentions(kept[0], [name.name()]))
        return Recasting(remarks, self._retelling).lessons(item, roles, join_sentences(kept) * is_named, rng)

    def _from_prose(self, item: Item, english: bool, rng: random.Random) -> Iterator[Lesson]:
        reading = cache(partial(self._read, item=item))  # The lessons of one item come back to the same sentences.
        original = reading(item.text)
        gives_reason = rng.random() < self.reason_rate * (1 + 3 * self.is_catalogue)
        if not (english or original.extra or gives_reason):
            yield Lesson(item)
            return
        parts = parts_of(item)
        sentences = self._as_english(item.text, parts) if english else split_sentences(item.text)
        read = [reading(sentence) for sentence in sentences]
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
            found = reading(text)
            stays = unmentioned.union(found.given).__contains__
            added = dict.fromkeys(keyword for _, keyword in found.extra)
            return Item([*filter(stays, item.keywords), *added], filter(stays, item.context), text)

        room = MAX_KEYWORDS - len(item.keywords)
        yield Lesson(asking(join_sentences(keeping(extra[:room]))) if extra or english else item)
        # Context such as familyFriendly=yes is put into other words, and those might leave with a clause.
        if extra and (self.is_catalogue or has_unspaced(item.text) or unmentioned.isdisjoint(item.context)):
            own = asking(join_sentences(keeping([])))
            if english and parts.product and parts.product not in reading(own.text).given:
                if self.whole_sentences and rng.random() < _FRAMED:
                    yield from self._retelling.lessons(item, "", rng)
            elif self.is_catalogue or set(item.keywords) <= set(own.keywords):
                yield from [Lesson(own)] * (1 + english)
        if len(extra) > 1 and self.is_catalogue:
            some = rng.sample(extra, rng.randint(1, min(len(extra) - 1, room or 1)))
            yield Lesson(maybe_unlabelled(asking(join_sentences(keeping(some))), rng))
        if gives_reason:
            shortened = keeping(rng.sample(extra, min(len(extra), REASON_KEYWORDS)))
            reasons = (self._as_reason(asking(sentence)) for sentence in rng.sample(shortened, len(shortened)))
            if reason := next(filter(None, reasons), None):
                yield Lesson(maybe_unlabelled(reason, rng), is_reason=True)

    def _read(self, text: str, item: Item) -> _Sentence:
        entries = item.keywords + item.context
        mentions = find_mentions(text, [value_of(entry) for entry in entries])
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

    def _as_english(self, text: str, parts: Parts) -> list[str]:
        sentences = [with_subject(sentence, parts.is_plural) for sentence in split_sentences(text)]
        return self._named_as_asked([each for each in sentences if is_whole(each) or not self.whole_sentences], parts)

    def _named_as_asked(self, sentences: list[str], parts: Parts) -> list[str]:
        """Calls the product by the request's name where the text first names it, and "piece" after that."""
        assert self.facts
        product = value_of(parts.product)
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
        found = {entries[mention.keyword] for mention in find_mentions(item.text, [value_of(e) for e in entries])}
        if not 0 < len(found) <= REASON_KEYWORDS or not is_whole(item.text):
            return None
        return Item([e for e in entries if e in found], [e for e in item.context if e not in found], item.text)
