"""Which words of a text state a fact, and so need the request's backing."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from apex_tf.data.claims.lexicon import AUDIENCE, BRAND, FEATURE, KINDS, NUMBER, ORDINARY, PRODUCT, UNIT, holds, plain
from apex_tf.data.claims.remarks import Remarks, ending, learn_remarks
from apex_tf.data.claims.roles import roles_of
from apex_tf.data.items import Item, sampled, split_label, value_of
from apex_tf.data.scripts import UNSPACED, has_unspaced

LONGEST_TERM = 4  # Units. A longer name is known by its beginning.
VALUE, OTHER = "value", "other"  # Kinds: a value from the training data, and a word that is merely not ordinary.

_LETTERS = f"[^\\W_{UNSPACED}]+"
# What a reader takes as one word: 4.5-oz, £20, 100%, men's, cotton/linen.
_WORD = re.compile(
    f"[{UNSPACED}]|[$£€]?{_LETTERS}(?:(?:[-'’/]|(?<=[0-9])[.,](?=[0-9])){_LETTERS})*(?:(?<=[0-9])[%°\"])?"
)
_STOPS = "，。！？；、"  # No term runs across one.
_UNIT_OR_STOP = re.compile(f"{UNIT.pattern}|[{_STOPS}]")
_ENGLISH_SHARE = 0.1  # Of a catalogue's words, that are ordinary English ones.
_RARE, _OWN_WORDS = 0.02, 3  # The share of texts that a rare word is in, and how many an open text has.
_SAMPLE = 20_000  # Texts.


class Claim(NamedTuple):
    start: int
    end: int
    kind: str


@dataclass(frozen=True)
class Facts:
    """A number, a built-in term or one of `values` is a fact. If `strict`, so is any word that is not ordinary."""

    values: Sequence[str] = ()  # `plain`
    strict: bool = False
    remarks: Remarks | None = None  # If the texts were recast. A feature backs those on it.

    @classmethod
    def learn(cls, items: Sequence[Item], is_catalogue: bool, recast: bool = False) -> Self:
        """A value is a fact if texts mostly use it when their request does, which ONLY, the brand, fails."""
        sample = sampled(items, _SAMPLE)
        texts = [UNIT.findall(item.text.lower()) for item in sample]
        ordinary = sum(unit in ORDINARY for units in texts for unit in units)
        is_english = ordinary >= _ENGLISH_SHARE * sum(map(len, texts))
        recast = recast and is_english and (is_catalogue or _is_open(sample))
        strict = is_english and (is_catalogue or recast)
        entries = map(split_label, {entry for item in items for entry in item.keywords + item.context})
        # Where every rare word is a fact anyway, the values only serve to tell brands from the rest.
        candidates = {
            _term(plain(value)) for label, value in entries if label == BRAND or has_unspaced(value) or not strict
        }
        candidates = {term for term in candidates if len(term) > 1 and not ORDINARY.issuperset(term.split())}
        used, backed = Counter[str](), Counter[str]()
        for item, units in zip(sample, texts, strict=True):
            request = plain(" ".join(item.keywords + item.context))
            for term in candidates.intersection(_runs(units)):
                used[term] += 1
                backed[term] += holds(request, term)
        return cls(
            sorted(term for term in candidates if 2 * backed[term] >= used[term]),
            strict,
            _remarks(sample, is_catalogue) if recast else None,
        )

    @cached_property
    def terms(self) -> dict[str, str]:
        """Each term's kind. "Women" is none, except where every word is: prose is full of people."""
        return dict.fromkeys(self.values, VALUE) | {term: kind for term, kind in KINDS.items() if kind != AUDIENCE}

    def claims(self, text: str) -> list[Claim]:
        """In the text's order and without overlap, each as whole words."""
        return list(_as_whole_words(text, found)) if (found := self._terms_in(text)) else []

    def unsupported(self, text: str, given: Iterable[str], kinds: Collection[str] | None = None) -> list[str]:
        """The facts of `text` that hold a unit which the `given` values lack."""
        remarks = self.remarks or {}
        said = (each for entry in given for each in (entry, *remarks.get(ending(value_of(entry)), ())))
        backing = set(UNIT.findall(" ".join(said).lower()))
        terms = (text[start:end] for start, end, kind in self._terms_in(text) if kinds is None or kind in kinds)
        return [term for term in terms if not backing.issuperset(plain(term).split())]

    def _terms_in(self, text: str) -> list[Claim]:
        units, seconds = _UNIT_OR_STOP.findall(text.replace("İ", "i").lower()), self._seconds
        # Few units can begin a fact, so the rest are passed over at once.
        openings = [
            index
            for index, (unit, following) in enumerate(itertools.pairwise([*units, ""]))
            if (unit in seconds and (following in seconds[unit] or "" in seconds[unit]))
            or not (unit.isalpha() or unit in _STOPS)
            or self.strict
        ]
        found: list[tuple[int, int, str]] = []
        for index in openings:
            if not found or index >= found[-1][1]:
                length, kind = self._longest_at(units, index)
                found += [(index, index + length, kind)] if kind else []
        matches = list(itertools.islice(_UNIT_OR_STOP.finditer(text), found[-1][1])) if found else []
        return [Claim(matches[first].start(), matches[last - 1].end(), kind) for first, last, kind in found]

    @cached_property
    def _seconds(self) -> dict[str, set[str]]:
        """For each term's first unit, those that follow it; an empty one where it is a term by itself."""
        seconds: dict[str, set[str]] = {}
        for first, second, *_ in ([*term.split(" "), ""] for term in self.terms):
            seconds.setdefault(first, set()).add(second)
        return seconds

    def _longest_at(self, units: list[str], index: int) -> tuple[int, str | None]:
        unit = units[index]
        for length in range(min(LONGEST_TERM, len(units) - index) if unit in self._seconds else 1, 0, -1):
            if kind := self.terms.get(" ".join(units[index : index + length])):
                return length, kind
        if not unit.isalpha():
            return 1, None if unit in _STOPS else NUMBER
        return 1, OTHER if self.strict and unit not in ORDINARY and not has_unspaced(unit) else None


def _is_open(items: Sequence[Item]) -> bool:
    """Whether the texts have much of their own to say, in rare words. E2E's only reword their requests."""
    texts = {item.text: set(plain(" ".join(item.keywords + item.context)).split()) for item in items}
    own = [set(plain(text).split()) - asked - ORDINARY for text, asked in texts.items()]
    uses = Counter(itertools.chain.from_iterable(own))
    return sum(count for count in uses.values() if count <= max(1, _RARE * len(own))) > _OWN_WORDS * len(own)


def _remarks(items: Sequence[Item], is_catalogue: bool) -> Remarks:
    roles = [pair for item in items for pair in roles_of(item, is_catalogue).items()]
    features, products = ([value_of(entry) for entry, role in roles if role == kind] for kind in (FEATURE, PRODUCT))
    return learn_remarks((item.text for item in items), features, products)


def _term(value: str) -> str:
    return " ".join(value.split()[:LONGEST_TERM])


def _runs(units: Sequence[str]) -> Iterator[str]:
    for length in range(1, LONGEST_TERM + 1):
        yield from map(" ".join, zip(*(units[start:] for start in range(length)), strict=False))


def _as_whole_words(text: str, claims: list[Claim]) -> Iterator[Claim]:
    """Widens each claim to the words that it touches. "Gold-toned" has the kind of its first known part."""
    words = _WORD.finditer(text)
    word, last = next(words), None
    for start, end, kind in claims:
        while word.end() <= start:
            word = next(words)
        start = word.start()
        while word.end() < end:
            word = next(words)
        if last and start < last.end:
            last = Claim(last.start, word.end(), kind if last.kind == OTHER else last.kind)
            continue
        if last:
            yield last
        last = Claim(start, word.end(), kind)
    if last:
        yield last
