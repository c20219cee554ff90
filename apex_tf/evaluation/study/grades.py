"""Scores returned sheets: each system's means, how far the graders agree, and which differences are significant."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from scipy import stats

from apex_tf.evaluation import Report
from apex_tf.evaluation.markdown import plain, table
from apex_tf.evaluation.study.returned import Entry, read_key, read_sheets
from apex_tf.evaluation.study.settings import ScoreSettings

AVERAGE = "average"


def score_sheets(settings: ScoreSettings) -> Report:
    key, rubric = read_key(Path(settings.key))
    sheets, criteria = read_sheets(settings, key, rubric), list(rubric.grades)
    by_text = {criterion: _means([sheet[criterion] for sheet in sheets]) for criterion in criteria}
    if len(set(rubric.grades.values())) == 1:  # Grades on different scales have no average.
        by_text[AVERAGE] = {
            entry: fmean(by_text[criterion][entry] for criterion in criteria)
            for entry in key.values()
            if all(entry in by_text[criterion] for criterion in criteria)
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
        "kendall_tau": {criterion: _agreement([sheet[criterion] for sheet in sheets]) for criterion in criteria},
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
            table(["system", *next(iter(report["means"].values()))], means),
            f"Graders: {report['graders']}. Kendall's tau-b, the mean over their pairs: {taus}.",
            table(["criterion", "systems", "items", "difference", "t", "p", "p, Holm"], tests),
        ][: 3 if tests else 2]
    )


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
