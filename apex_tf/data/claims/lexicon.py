"""The built-in word lists, and the units by which words are compared."""

import functools
import re
import tomllib
from collections import defaultdict
from importlib import resources
from typing import Any

from apex_tf.data.scripts import UNSPACED

UNIT = re.compile(f"[{UNSPACED}]|[^\\W_{UNSPACED}]+")  # A word, or one character of a script without spaces.
COLOR, MATERIAL, AUDIENCE, NUMBER, ORIGIN = "color", "material", "audience", "number", "origin"  # Kinds of facts.
PRODUCT, PRODUCTS, PACK, FEATURE, BRAND = "product", "products", "pack", "feature", "brand"  # Labels, as kinds are too.
_ASCII_GAPS = "".join(character if character.isalnum() else " " for character in map(chr, range(128)))
LINE, QUALITY = "line", "quality"  # Labels of what comes before a product's name, and of an adjective.
PREPOSITION = re.compile(" (?:with|for|in|by|of) ")


def plain(text: str) -> str:
    """The text's units in lower case, with a space between each two: "Off-White" is "off white"."""
    return " ".join(text.lower().translate(_ASCII_GAPS).split() if text.isascii() else UNIT.findall(text.lower()))


def holds(text: str, phrase: str) -> bool:
    """Whether one `plain` string occurs in another as whole units."""
    return f" {phrase} " in f" {text} "


def is_plural(phrase: str) -> bool:
    """Of an English noun phrase, whose head comes before any preposition."""
    head = PREPOSITION.split(phrase.lower(), 1)[0]
    return head.endswith("s") and head[-3:].isalpha() and not head.endswith(("ss", "us", "canvas", "lens", "tennis"))


def is_adjective(phrase: str) -> bool:
    """As far as its ending tells: "padded", "water resistant"."""
    return bool(re.search("[a-z]{2}(?:[^e]ed|less|proof|[ai]ble|stant|llent|weight|enic|bial)$", phrase.lower()))


@functools.cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))


def _with_s(word: str) -> str:
    return re.sub("([^aeiou])y$", r"\1ie", re.sub("(s|x|ch|sh|go)$", r"\1e", word)) + "s"


def _with_ending(verb: str, ending: str) -> set[str]:
    return {verb + ending, verb.removesuffix("e") + ending, verb + verb[-1] + ending}


def _facts() -> tuple[dict[str, str], dict[str, set[str]]]:
    kinds, families = {}, defaultdict(set)
    for kind, groups in _read("facts").items():
        for family, words in groups.items():
            for term in map(plain, words.split()):
                for form in (term, _with_s(term)) if term.isascii() else (term,):
                    kinds[form] = kind
                    families[form].add(family)
    return kinds, dict(families)


KINDS, FAMILIES = _facts()  # Of each `plain` term.
TERMS = {  # The English ones of each kind, as they are spelled.
    kind: sorted({word.replace("_", " ") for words in groups.values() for word in words.split() if word.isascii()})
    for kind, groups in _read("facts").items()
}
ADJECTIVES = [term for term in TERMS[FEATURE] + TERMS["certification"] if is_adjective(term)]

_lists = {name: frozenset(words.split()) for name, words in _read("ordinary").items()}
FUNCTION_WORDS, VERBS = _lists["function"], _lists["verbs"]
FINITE_VERBS = _lists["finite"] | set(map(_with_s, VERBS))
PARTICIPLES = _lists["participles"].union(*(_with_ending(verb, "ed") for verb in VERBS))
GERUNDS = frozenset[str]().union(*(_with_ending(verb, "ing") for verb in VERBS))
NOUNS = _lists["nouns"] | set(map(_with_s, _lists["nouns"]))
ORDINARY = FINITE_VERBS.union(PARTICIPLES, GERUNDS, NOUNS, *_lists.values()) - set(KINDS)
