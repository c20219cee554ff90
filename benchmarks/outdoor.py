"""Splits the outdoor catalogue into items: the request from each cell's title and details, the text from its prose.

Products that share a title or an opening sentence, as a man's and a woman's version do, stay in one split.
"""

import csv
import itertools
import json
import random
import re
import string
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from absl import app, flags
from scipy.cluster.hierarchy import DisjointSet

from apex_tf.data.claims.lexicon import FINITE_VERBS, FUNCTION_WORDS, NOUNS, UNIT, is_adjective, is_plural, plain
from apex_tf.data.items import wording
from apex_tf.data.shop.markup import as_lines

DATA = flags.DEFINE_string("data", None, "outdoor_clothing.csv.", required=True)
OUT = flags.DEFINE_string("out", None, "Folder for train.jsonl, dev.jsonl and test.jsonl.", required=True)

_BETWEEN = FUNCTION_WORDS | FINITE_VERBS - NOUNS | {"provide", "allow", "keep", "offer", "without", "won't", "made"}
_FIBRES = {"cotton", "polyester", "nylon", "wool", "hemp", "cashmere", "polypropylene", "spandex", "tencel"}
_FIBRE = rf"\d+% (?:[\w-]+ ){{0,2}}(?i:{'|'.join(sorted(_FIBRES))})"
_OPENS_PHRASE = re.compile(r"[;:,]|\b(?:with|has|have|features?|and an?)\b(?: an?\b)?|\.(?!\d)")


def details_of(cell: str) -> list[str]:
    listed = cell.partition("<br>")[2].partition("<b>Fabric")[0]
    return [re.sub(r'\(.*?\)|^"|"$', " ", line).replace('""', '"') for line in as_lines(listed)[1:]]


def nouns_of(lines: list[str]) -> set[str]:
    """Words that often stand before a mark or a small word, and are no adjectives or adverbs."""
    uses, last = Counter[str](), Counter[str]()
    for line in lines:
        for word, following in itertools.pairwise([*re.findall(r"[\w'/%-]+|[;:.]", line.lower()), "."]):
            uses[word] += 1
            last[word] += following in {*";:.", "with", "for", "is", "are", "has", "have", "that"}
    return {word for word in uses if 5 * last[word] >= uses[word] and not is_adjective(word) and word[-2:] != "ly"}


def phrases(line: str, nouns: set[str]) -> Iterator[str]:
    """The noun phrases, of two to five words, that open a clause or follow "with" or "has"."""
    for part in _OPENS_PHRASE.split(line):
        words = list(itertools.takewhile(lambda word: word.lower() not in _BETWEEN, part.split()))
        words = words[: next((n for n, word in enumerate(words, 1) if is_plural(word)), None)]
        while words and words[-1].lower() not in nouns:
            words.pop()
        if 2 <= len(words) <= 5 and all(map(UNIT.match, words)):
            yield " ".join([words[0].lower() if words[0][1:].islower() else words[0], *words[1:]])


def item_of(cell: str, nouns: set[str]) -> dict:
    title, _, rest = cell.partition(" - ")
    prose, _, details = rest.partition("<br>")
    fabric = re.sub(r" ?\(.*?\)", "", details.partition("<b>Fabric")[2])
    fibre = re.findall(f"{_FIBRE}(?:/ ?{_FIBRE})*", fabric)[:1]
    found = dict.fromkeys(phrase for line in details_of(cell) for phrase in phrases(line, nouns))
    features = [f"feature={phrase}" for phrase in found if _FIBRES.isdisjoint(plain(phrase).split()) or not fibre]
    keywords = [f"product={string.capwords(title)}", *(f"material={each}" for each in fibre), *features[:2]]
    return {"keywords": keywords, "context": features[2:10], "text": " ".join(as_lines(prose))}


def main(_: list[str]) -> None:
    with open(DATA.value, encoding="utf-8", newline="") as file:
        cells = [row["description"] for row in csv.DictReader(file)]
    nouns = nouns_of([line for cell in cells for line in details_of(cell)])
    items = [item_of(cell, nouns) for cell in cells]
    alike = DisjointSet(range(len(items)))
    for number, item in enumerate(items):
        for key in (item["keywords"][0], wording(item["text"])[:40]):
            alike.add(key)
            alike.merge(number, key)
    groups = sorted(sorted(each for each in group if isinstance(each, int)) for group in alike.subsets())
    random.Random(0).shuffle(groups)
    splits: dict[str, list[dict]] = {"test": [], "dev": [], "train": []}
    for group in groups:
        name = "test" if len(splits["test"]) < 60 else "dev" if len(splits["dev"]) < 40 else "train"
        splits[name] += [items[number] for number in group]
    Path(OUT.value).mkdir(parents=True, exist_ok=True)
    for name, own in splits.items():
        Path(OUT.value, f"{name}.jsonl").write_text("".join(f"{json.dumps(item)}\n" for item in own), encoding="utf-8")
        print(f"{name}: {len(own)}")


if __name__ == "__main__":
    app.run(main)
