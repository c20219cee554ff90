"""Splits a CSV catalogue by description: a tenth each for dev and test, so that no text is on two sides."""

import csv
import hashlib
from pathlib import Path

from absl import app, flags

from apex_tf.data.items import wording

DATA = flags.DEFINE_string("data", None, "A CSV catalogue.", required=True)
OUT = flags.DEFINE_string("out", None, "The folder for train.csv, dev.csv and test.csv.", required=True)
COLUMN = flags.DEFINE_string("text_column", "Description", "Its column of descriptions.")


def main(_: list[str]) -> None:
    with open(DATA.value, encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    parts: dict[str, list[list[str]]] = {"train": [], "dev": [], "test": []}
    for row in rows:
        tenth = int(hashlib.sha256(wording(row[header.index(COLUMN.value)]).encode()).hexdigest(), 16) % 10
        parts[{0: "test", 1: "dev"}.get(tenth, "train")].append(row)
    Path(OUT.value).mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        with (Path(OUT.value) / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *part])


if __name__ == "__main__":
    app.run(main)
