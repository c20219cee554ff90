"""The sheets that graders send back, checked against the key."""

import itertools
import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from apex_tf.data.items import wording
from apex_tf.errors import UserError
from apex_tf.evaluation.study.records import SUMMARY_ADVICE, fault, open_records, sound_rows
from apex_tf.evaluation.study.rubrics import DESCRIPTIONS, RUBRICS, Rubric
from apex_tf.evaluation.study.settings import ScoreSettings
from apex_tf.evaluation.study.sheets import ID, INSTRUCTIONS, ITEM, RUBRIC, SYSTEM, TEXT

log = logging.getLogger(__name__)

_GRADE = re.compile("([0-9])([.,]0*)?")
_SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
_NO_COINCIDENCE = 10  # Rows.


class Entry(NamedTuple):
    system: str
    item: str
    wording: str


Sheet = dict[str, dict[Entry, int]]  # One grader's grades, by criterion, in the order of their rows.


def read_key(path: Path) -> tuple[dict[str, Entry], Rubric]:
    key = open_records(path, (ID, SYSTEM, ITEM, TEXT))
    code, system, item, text = map(key.named, (ID, SYSTEM, ITEM, TEXT))
    rows, kind = [row.cells for row in sound_rows(key)], key.find([RUBRIC])
    rubric = RUBRICS.get("" if kind is None else rows[0][kind], DESCRIPTIONS)
    return {row[code].lower(): Entry(row[system], row[item], wording(row[text])) for row in rows}, rubric


def read_sheets(settings: ScoreSettings, key: Mapping[str, Entry], rubric: Rubric) -> list[Sheet]:
    paths = [path for path in _files(settings.sheets) if not (path.exists() and path.samefile(settings.key))]
    sheets = {path: _read_sheet(path, key, rubric) for path in paths}
    for (path, sheet), (other_path, other) in itertools.combinations(sheets.items(), 2):
        if _is_one_sheet(sheet, other):
            raise UserError(f"{path} and {other_path} are the same sheet. Keep the later, or its grader counts twice.")
    if not (graded := [sheet for sheet in sheets.values() if any(sheet.values())]):
        raise UserError(f"There are no grades in {', '.join(settings.sheets)}. Fill in {' and '.join(rubric.grades)}.")
    for path, sheet in sheets.items():
        if blank := sum(len(key) - len(grades) for grades in sheet.values()):
            log.warning("%s lacks %d of its %d grades.", path, blank, len(key) * len(rubric.grades))
    return graded


def _files(names: Sequence[str]) -> Iterator[Path]:
    for path in (Path(name).expanduser() for name in names):
        if not path.is_dir():
            yield path
            continue
        # Office programs keep lock files beside an open sheet.
        for file in sorted(each for each in path.iterdir() if each.name != INSTRUCTIONS and each.name[0] not in ".~"):
            if file.suffix.lower() in _SHEET_SUFFIXES:
                yield file
            else:
                log.warning("%s is not read. If it is a sheet, save it as .csv or .xlsx.", file)


def _read_sheet(path: Path, key: Mapping[str, Entry], rubric: Rubric) -> Sheet:
    records, seen, wordings = open_records(path, (ID, *rubric.grades)), set(), {entry.wording for entry in key.values()}
    code, text = records.named(ID), records.find([TEXT])
    columns = {criterion: records.named(criterion) for criterion in rubric.grades}
    sheet: Sheet = {criterion: {} for criterion in rubric.grades}
    for row in sound_rows(records):
        if not row.cells[code]:
            raise fault(records, row, f"no id. {SUMMARY_ADVICE}")
        if not (entry := key.get(row.cells[code].lower())):
            raise fault(records, row, f"the id {row.cells[code][:40]!r}, which is not in the key. {SUMMARY_ADVICE}")
        if entry in seen:
            raise fault(records, row, f"the id {row.cells[code]} a second time. Give each grader a file of their own")
        # A text that an encoding spoiled matches no other, and passes.
        if text is not None and (shown := wording(row.cells[text])) != entry.wording and shown and shown in wordings:
            raise fault(records, row, "another id's text. Was one column sorted alone? Ask for the sheet as it was")
        seen.add(entry)
        for criterion, column in columns.items():
            grades, grade = (
                rubric.grades[criterion],
                _GRADE.fullmatch(cell := unicodedata.normalize("NFKC", row.cells[column])),
            )
            if grade and int(grade[1]) in grades:
                sheet[criterion][entry] = int(grade[1])
            elif cell:
                listed = f"{', '.join(map(str, grades[:-1]))} or {grades[-1]}"
                raise fault(records, row, f"{cell[:40]!r} for {criterion}. A grade is {listed}, or left empty")
    return sheet


def _is_one_sheet(first: Sheet, second: Sheet) -> bool:
    """Each grader has an order of their own, so the same grades in the same order are two saves of one file."""
    own, other = (
        [[pair for pair in sheet[each].items() if pair[0] in against[each]] for each in sheet]
        for sheet, against in ((first, second), (second, first))
    )
    return own == other and max(map(len, own)) >= _NO_COINCIDENCE
