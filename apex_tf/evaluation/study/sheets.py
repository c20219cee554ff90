"""Blind grading sheets (the paper's section 4.7), and the key that says which system wrote what."""

import csv
import logging
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from apex_tf.data.items import Item
from apex_tf.data.tables.delimited import inert
from apex_tf.errors import UserError
from apex_tf.evaluation.outputs import by_input, read_outputs, read_references
from apex_tf.evaluation.study.settings import SheetSettings

log = logging.getLogger(__name__)

INSTRUCTIONS = "instructions.txt"
CRITERIA = ("fluency", "relevance")
GRADES = (0, 1, 2)
ID, SYSTEM, ITEM, TEXT = "id", "system", "item", "text"

_INSTRUCTIONS = """\
Each row of your sheet has a product's keywords, a reference text, and a text to grade. Grade that text twice.

fluency    2: it reads as a person's writing.  1: it is clumsy, but clear.  0: it is not.
relevance  2: it is true to the keywords.  1: it leaves some out, or adds to them.  0: it is not.

The reference shows one good answer; a text need not resemble it. Work alone, and leave the id column as it is.
"""


def make_sheets(settings: SheetSettings) -> list[Path]:
    out = Path(settings.out)
    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise UserError(f"{out} is not an empty folder, and may hold a study's key or grades. Give --out a new one.")
    data = read_references(Path(settings.data), settings)
    references = by_input(data.items)
    outputs = {name: read_outputs(path, data, settings) for name, path in _named(settings.outputs).items()}
    shared = [request for request in references if all(request in texts for texts in outputs.values())]
    if not shared:
        raise UserError("There is no input for which every system has a text.")

    drawn = random.Random(settings.seed).sample(shared, min(settings.items, len(shared)))
    entries = [(number, request, name) for number, request in enumerate(drawn, 1) for name in outputs]
    # The texts go into the seed, so another study's sheets do not fit this key. The letter keeps an id from being
    # taken for a number or a date.
    rng = random.Random(ascii((settings.seed, [(name, outputs[name][request][0]) for _, request, name in entries])))
    ids = [f"t{number}" for number in rng.sample(range(10**8, 10**9), len(entries))]
    rows = [
        [code, _shown(request), references[request][0], outputs[name][request][0], *[""] * len(CRITERIA)]
        for code, (_, request, name) in zip(ids, entries, strict=True)
    ]

    (out / "sheets").mkdir(parents=True)
    for grader in range(1, settings.graders + 1):
        header = [ID, "keywords", "reference", TEXT, *CRITERIA]
        _save(out / "sheets" / f"grader_{grader}.csv", header, rng.sample(rows, len(rows)))
    (out / "sheets" / INSTRUCTIONS).write_text(_INSTRUCTIONS)
    key = (
        [code, name, str(number), outputs[name][request][0]]
        for code, (number, request, name) in zip(ids, entries, strict=True)
    )
    _save(out / "key.csv", [ID, SYSTEM, ITEM, TEXT], key)
    log.info("%d sheets, each with the texts of %s for %d inputs.", settings.graders, ", ".join(outputs), len(drawn))
    return [out / "sheets", out / "key.csv"]


def _named(entries: Sequence[str]) -> dict[str, Path]:
    """A file without a name before it goes by its own."""
    pairs = [entry.split("=", 1) if "=" in entry else [Path(entry).stem, entry] for entry in entries]
    if len({name for name, _ in pairs} - {""}) < len(pairs):
        raise UserError("Each of --outputs needs a name of its own: write NAME=FILE.")
    return {name: Path(path).expanduser() for name, path in pairs}


def _shown(request: Item) -> str:
    return " | ".join(request.keywords + request.context)


def _save(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([header, *(map(inert, row) for row in rows)])
