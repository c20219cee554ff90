"""Scores returned sheets: each system's means, how far the graders agree, and which differences are significant."""

import itertools
import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from scipy import stats

from apex_tf.errors import UserError
from apex_tf.evaluation.markdown import plain, table
from apex_tf.evaluation.metrics import Report
from apex_tf.evaluation.study.records import fault, open_records, sound_rows
from apex_tf.evaluation.study.settings import ScoreSettings
from apex_tf.evaluation.study.sheets import CRITERIA, GRADES, ID, ITEM, SYSTEM

log = logging.getLogger(__name__)

AVERAGE = "average"
_GRADE = re.compile(f"([{GRADES[0]}-{GRADES[-1]}])([.,]0*)?")
_SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")


class Entry(NamedTuple):
    system: str
    item: str


Sheet = dict[str, dict[Entry, int]]  # One grader's grades, by criterion.


def score_sheets(settings: ScoreSettings) -> Report:
    key = _read_key(Path(settings.key))
    sheets = _read_sheets(settings, key)
    by_text = {criterion: _means([sheet[criterion] for sheet in sheets]) for criterion in CRITERIA}
    by_text[AVERAGE] = {
        entry: fmean(by_text[criterion][entry] for criterion in CRITERIA)
        for entry in key.values()
        if all(entry in by_text[criterion] for criterion in CRITERIA)
    }
    systems = list(dict.fromkeys(entry.system for entry in key.values()))
    by_item = {
        name: {system: {e.item: mean for e, mean in means.items() if e.system == system} for system in systems}
        for name, means in by_text.items()
    }
    return {
        "graders": len(sheets),
        "means": {
            system: {name: fmean(each[system].values()) if each[system] else None for name, each in by_item.items()}
            for system in systems
        },
        "kendall_tau": {criterion: _agreement([sheet[criterion] for sheet in sheets]) for criterion in CRITERIA},
        "t_tests": [test for name, each in by_item.items() for test in _t_tests(name, each)],
    }


def describe(report: Report) -> str:
    def number(value: float | None, form: str = ".2f") -> str:
        return "n/a" if value is None else format(value, form)

    means = [[plain(system), *map(number, each.values())] for system, each in report["means"].items()]
    taus = ", ".join(f"{criterion} {number(tau)}" for criterion, tau in report["kendall_tau"].items())
    tests = [
        [test["criterion"], plain(" − ".join(test["systems"])), str(test["items"]), number(test["difference"], "+.2f")]
        + [number(test[name], ".3g") for name in ("t", "p", "p_holm")]
        for test in report["t_tests"]
    ]
    return "\n\n".join(
        [
            table(["system", *CRITERIA, AVERAGE], means),
            f"Graders: {report['graders']}. Kendall's tau-b, the mean over their pairs: {taus}.",
            table(["criterion", "systems", "items", "difference", "t", "p", "p, Holm"], tests),
        ][: 3 if tests else 2]
    )


def _read_key(path: Path) -> dict[str, Entry]:
    key = open_records(path, (ID, SYSTEM, ITEM))
    code, system, item = map(key.named, (ID, SYSTEM, ITEM))
    return {row.cells[code].lower(): Entry(row.cells[system], row.cells[item]) for row in sound_rows(key)}


def _read_sheets(settings: ScoreSettings, key: Mapping[str, Entry]) -> list[Sheet]:
    sheets: dict[str, tuple[Path, Sheet]] = {}
    for path in dict.fromkeys(_files(settings.sheets)):
        if path.exists() and path.samefile(settings.key):
            continue
        sheet = _read_sheet(path, key)
        if blank := sum(len(key) - len(grades) for grades in sheet.values()):
            log.warning("%s lacks %d of its %d grades.", path, blank, len(key) * len(CRITERIA))
        # Each grader has an order of their own, so the same grades in the same order are one sheet saved twice.
        if any(sheet.values()) and (first := sheets.setdefault(repr(sheet), (path, sheet))[0]) != path:
            raise UserError(f"{first} and {path} are the same sheet. Keep one, or its grader would count twice.")
    if not sheets:
        raise UserError(f"There are no grades in {', '.join(settings.sheets)}. Fill in {' and '.join(CRITERIA)}.")
    return [sheet for _, sheet in sheets.values()]


def _files(names: Sequence[str]) -> Iterator[Path]:
    for path in (Path(name).expanduser() for name in names):
        inside = sorted(path.iterdir()) if path.is_dir() else None
        # Office programs keep lock files beside an open sheet.
        yield from (
            [path]
            if inside is None
            else (each for each in inside if each.suffix.lower() in _SHEET_SUFFIXES and each.name[0] not in ".~")
        )


def _read_sheet(path: Path, key: Mapping[str, Entry]) -> Sheet:
    records, seen = open_records(path, (ID, *CRITERIA)), set()
    code, columns = records.named(ID), {criterion: records.named(criterion) for criterion in CRITERIA}
    sheet: Sheet = {criterion: {} for criterion in CRITERIA}
    for row in sound_rows(records):
        if not (entry := key.get(row.cells[code].lower())):
            raise fault(records, row, f"the id {row.cells[code][:40]!r}, which is not in the key of this study")
        if entry in seen:
            raise fault(records, row, f"the id {row.cells[code]} a second time. Give each grader a file of their own")
        seen.add(entry)
        for criterion, column in columns.items():
            if grade := _GRADE.fullmatch(cell := row.cells[column]):
                sheet[criterion][entry] = int(grade[1])
            elif cell:
                raise fault(records, row, f"{cell[:40]!r} for {criterion}. A grade is 0, 1 or 2, or left empty")
    return sheet


def _means(graders: Sequence[Mapping[Entry, int]]) -> dict[Entry, float]:
    grades = defaultdict(list)
    for entry, grade in itertools.chain.from_iterable(each.items() for each in graders):
        grades[entry].append(grade)
    return {entry: fmean(each) for entry, each in grades.items()}


def _agreement(graders: Sequence[Mapping[Entry, int]]) -> float | None:
    """A grader who gives one grade throughout ranks nothing, and has no tau."""
    taus = []
    for pair in itertools.combinations(graders, 2):
        first, second = ([each[entry] for entry in pair[0] if entry in pair[1]] for each in pair)
        if len(set(first)) > 1 and len(set(second)) > 1:
            taus.append(float(stats.kendalltau(first, second).statistic))
    return fmean(taus) if taus else None


def _t_tests(criterion: str, systems: Mapping[str, Mapping[str, float]]) -> list[Report]:
    """Two-tailed, and paired by item. Graders are averaged first: more of them are not more items."""
    tests: list[Report] = []
    for (name, own), (other_name, other) in itertools.combinations(systems.items(), 2):
        differences = [own[item] - other[item] for item in own if item in other]
        varies = len(differences) > 1 and not math.isclose(min(differences), max(differences), abs_tol=1e-9)
        t, p = map(float, stats.ttest_1samp(differences, 0)) if varies else (None, None)
        test: Report = {"criterion": criterion, "systems": [name, other_name], "items": len(differences)}
        tests.append(test | {"difference": fmean(differences) if differences else None, "t": t, "p": p, "p_holm": None})
    ranked, highest = sorted((test for test in tests if test["p"] is not None), key=lambda test: test["p"]), 0.0
    for rank, test in enumerate(ranked):
        test["p_holm"] = highest = min(max(highest, (len(ranked) - rank) * test["p"]), 1.0)
    return tests
