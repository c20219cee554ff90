"""Splits the outdoor catalogue into items: the request from each cell's title and details, the text from its prose.

Products that share a title or an opening sentence, as a man's and a woman's version do, stay in one split.
"""

import csv
import itertools
import json
import random
import re
from pathlib import Path

from absl import app, flags
from scipy.cluster.hierarchy import DisjointSet

from apex_tf.data.claims.lexicon import FINITE_VERBS, FUNCTION_WORDS
from apex_tf.data.items import wording
from apex_tf.data.shop.markup import as_lines

DATA = flags.DEFINE_string("data", None, "outdoor_clothing.csv.", required=True)
OUT = flags.DEFINE_string("out", None, "Folder for train.jsonl, dev.jsonl and test.jsonl.", required=True)

_BETWEEN = FUNCTION_WORDS | FINITE_VERBS | {"provide", "allow", "keep", "offer", "without"}
_FIBRE = r"\d+% (?:[a-z-]+ ){0,2}(?:cotton|polyester|nylon|wool|hemp|cashmere|polypropylene)"


def phrases(line: str) -> list[str]:
    """Runs of two to four words between marks, verbs and small words."""
    parts = (part.split() for part in re.split(r'[,;:"]|\(.*?\)|\.(?!\d)', line.lower()))
    runs = (list(run) for words in parts for small, run in itertools.groupby(words, _BETWEEN.__contains__) if not small)
    return [" ".join(run) for run in runs if 2 <= len(run) <= 4]


def item_of(cell: str) -> dict:
    title, _, rest = cell.partition(" - ")
    prose, _, details = rest.partition("<br>")
    listed, _, fabric = details.partition("<b>Fabric")
    fibre = re.findall(_FIBRE, fabric)[:1]
    features = dict.fromkeys(phrase for line in as_lines(listed)[1:] for phrase in phrases(line))
    features = [
        f"feature={phrase}"
        for phrase in features
        if not any(word in phrase for each in fibre for word in each.split()[-1:])
    ]
    keywords = [f"product={title.title()}", *(f"material={each}" for each in fibre), *features[:2]]
    return {"keywords": keywords, "context": features[2:10], "text": " ".join(as_lines(prose))}


def main(_: list[str]) -> None:
    with open(DATA.value, encoding="utf-8", newline="") as file:
        items = [item_of(row["description"]) for row in csv.DictReader(file)]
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
