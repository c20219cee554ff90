"""Blind grading sheets for descriptions or for rewrites, and the key that says which system wrote what."""

import logging
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from apex_tf.data.sentences.attributes import Attributes
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.data.tables.delimited import inert, line_of
from apex_tf.errors import UserError
from apex_tf.evaluation.outputs import by_input, read_outputs, read_references
from apex_tf.evaluation.rewriting.sources import cases_of, read_rewrites
from apex_tf.evaluation.study.rubrics import RUBRICS
from apex_tf.evaluation.study.settings import SheetSettings

log = logging.getLogger(__name__)

INSTRUCTIONS = "instructions.txt"
ID, SYSTEM, ITEM, TEXT, RUBRIC = "id", "system", "item", "text", "rubric"


class _Input(NamedTuple):
    shown: tuple[str, str]
    texts: dict[str, str]  # By system.


def make_sheets(settings: SheetSettings) -> list[Path]:
    out, files = Path(settings.out), _named(settings.outputs)
    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise UserError(f"{out} is not an empty folder, and may hold a study's key or grades. Give --out a new one.")
    kind, read = (
        ("rewrites", _rewrites) if settings.attribute_columns or settings.set else ("descriptions", _descriptions)
    )
    rubric, shared = RUBRICS[kind], [each for each in read(settings, files) if all(each.texts.values())]
    if not shared:
        raise UserError("There is no input for which every system has a text.")

    drawn = random.Random(settings.seed).sample(shared, min(settings.items, len(shared)))
    entries = [(number, each.shown, *system) for number, each in enumerate(drawn, 1) for system in each.texts.items()]
    # The texts go into the seed, so another study's sheets do not fit this key. The letter keeps an id from being
    # taken for a number or a date.
    rng = random.Random(ascii((settings.seed, [(name, text) for *_, name, text in entries])))
    coded = dict(zip((f"t{n}" for n in rng.sample(range(10**8, 10**9), len(entries))), entries, strict=True))
    rows = [[code, *shown, text, *[""] * len(rubric.grades)] for code, (_, shown, _, text) in coded.items()]
    size = len(files) if rubric.is_side_by_side else 1
    groups = [rows[start : start + size] for start in range(0, len(rows), size)]

    (out / "sheets").mkdir(parents=True)
    for grader in range(1, settings.graders + 1):
        shuffled = (row for group in rng.sample(groups, len(groups)) for row in rng.sample(group, size))
        _save(out / "sheets" / f"grader_{grader}.csv", [ID, *rubric.shown, TEXT, *rubric.grades], shuffled)
    (out / "sheets" / INSTRUCTIONS).write_text(rubric.instructions)
    key = ([code, name, str(number), text, kind] for code, (number, _, name, text) in coded.items())
    _save(out / "key.csv", [ID, SYSTEM, ITEM, TEXT, RUBRIC], key)
    log.info("%d sheets, each with the texts of %s for %d inputs.", settings.graders, ", ".join(files), len(drawn))
    return [out / "sheets", out / "key.csv"]


def _descriptions(settings: SheetSettings, files: Mapping[str, Path]) -> Iterator[_Input]:
    data = read_references(Path(settings.data), settings)
    outputs = {name: read_outputs(path, data, settings) for name, path in files.items()}
    for request, references in by_input(data.items).items():
        texts = {name: own.get(request, [""])[0] for name, own in outputs.items()}
        yield _Input((" | ".join(request.keywords + request.context), references[0]), texts)


def _rewrites(settings: SheetSettings, files: Mapping[str, Path]) -> Iterator[_Input]:
    data = read_labelled(Path(settings.data), settings.text_column, settings.attribute_columns)
    attributes = Attributes.named(data.attributes, [row.values for row in data.rows], settings.set)
    cases = cases_of(data, attributes, settings.set)
    outputs = {name: read_rewrites(path, data, cases, settings.text_column) for name, path in files.items()}
    for number, case in enumerate(cases):
        yield _Input((case.text, attributes.spelled(case.wanted)), {name: own[number] for name, own in outputs.items()})


def _named(entries: Sequence[str]) -> dict[str, Path]:
    """A file without a name before it goes by its own."""
    pairs = [entry.split("=", 1) if "=" in entry else [Path(entry).stem, entry] for entry in entries]
    if len({name for name, _ in pairs} - {""}) < len(pairs):
        raise UserError("Each of --outputs needs a name of its own: write NAME=FILE.")
    return {name: Path(path).expanduser() for name, path in pairs}


def _save(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.writelines(line_of(list(map(inert, row)), ",") for row in (header, *rows))
