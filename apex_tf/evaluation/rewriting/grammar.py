"""Rules that label an English sentence's mood, tense, voice and negation, from its first finite verb."""

import tomllib
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import NamedTuple

from apex_tf.evaluation.rewriting.judges import plain_words

_WORDS = {
    name: frozenset(words.split())
    for name, words in tomllib.loads(
        (resources.files(__package__) / "grammar.toml").read_text(encoding="utf-8")
    ).items()
}
_TENSES = ("conditional", "future", "past", "present")  # Each has its list of auxiliaries.


class Grammar(NamedTuple):
    mood: str  # As in the paper, the subjunctive is what would, could, should and might make.
    tense: str
    voice: str
    negation: str

    @classmethod
    def of(cls, tense: str, is_passive: bool, is_negated: bool) -> "Grammar":
        mood = "subjunctive" if tense == "conditional" else "indicative"
        return cls(mood, tense, "passive" if is_passive else "active", "yes" if is_negated else "no")


GRID_SENTENCE = "John was born in the camp."  # The paper's.
GRID = [
    Grammar.of(tense, is_passive, is_negated)
    for tense in ("past", "present", "future", "conditional")
    for is_passive in (True, False)
    for is_negated in (False, True)
]


def label(text: str) -> Grammar | None:
    """None where the rules find no finite verb."""
    return next(clauses(text), None)


def clauses(text: str) -> Iterator[Grammar]:
    words, place = plain_words(text), 0
    while place < len(words):
        if tense := _tense(words, place):
            chain = _verb_chain(words, place)
            is_negated = not _WORDS["negation"].isdisjoint(words[max(place - 1, 0) : chain[-1] + 3])
            yield Grammar.of(tense, _is_passive([words[index] for index in chain]), is_negated)
            place = chain[-1]
        place += 1


def _tense(words: Sequence[str], place: int) -> str | None:
    """Of the word at `place`, if it is a finite verb."""
    word = words[place]
    before = next((each for each in reversed(words[:place]) if not _is_adverb(each)), "")
    if before == "to" or before in _WORDS["determiners"] or (word == "'s" and before not in _WORDS["takes_is"]):
        return None
    if word == "'d" and place + 1 < len(words) and _is_participle(words[place + 1]):
        return "past"
    if tense := next((each for each in _TENSES if word in _WORDS[each]), None):
        return tense
    if not (word.isalpha() and before.isalpha()) or _is_adverb(word) or word in _WORDS["closed"]:
        return None
    if _is_regular(word) or word in _WORDS["irregular_past"]:
        return None if before in _WORDS["closed"] - _WORDS["subjects"] else "past"
    if before in _WORDS["plural_subjects"] and not word.endswith("ing"):
        is_object = before == "you" and place > 1 and words[place - 2] not in _WORDS["closed"] | {","}
        return None if is_object else "present"
    is_singular = word.endswith("s") and not word.endswith(("ss", "us")) and before in _WORDS["singular_subjects"]
    return "present" if is_singular or word in _WORDS["common_present"] else None


def _verb_chain(words: Sequence[str], place: int) -> list[int]:
    """The places of a finite verb and of those that it governs, as in "would not have been told"."""
    chain = [place]
    for index in range(place + 1, len(words)):
        word, last = words[index], words[chain[-1]]
        if _is_adverb(word) or (word in _WORDS["subjects"] and index == place + 1):
            continue
        takes_any = last in _WORDS["modals"] and word.isalpha()
        takes_participle = last in _WORDS["be"] | _WORDS["have"] and (_is_participle(word) or word == "being")
        if not (takes_any or takes_participle):
            break
        chain.append(index)
    return chain


def _is_passive(chain: Sequence[str]) -> bool:
    verb = chain[-1]
    is_acted = _is_participle(verb) and verb not in _WORDS["states"]
    return len(chain) > 1 and chain[-2] in _WORDS["be"] and is_acted


def _is_regular(word: str) -> bool:
    return word.endswith("ed") and len(word) > 3 and word not in _WORDS["not_past"]


def _is_participle(word: str) -> bool:
    return _is_regular(word) or word in _WORDS["irregular_participles"]


def _is_adverb(word: str) -> bool:
    return word in _WORDS["adverbs"] or (word.endswith("ly") and word not in _WORDS["not_adverbs"])
