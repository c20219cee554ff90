"""Make and score blind grading sheets, and run the statistics of an A/B test."""

import json
from collections.abc import Callable
from typing import Any

from absl import flags

from apex_tf.cli.parsing import Action, define_settings, given, require_evaluate_extra
from apex_tf.evaluation.study.settings import AssignSettings, LiftSettings, ScoreSettings, SheetSettings
from apex_tf.settings import Settings


def _sheets(settings: SheetSettings) -> None:
    from apex_tf.evaluation.study.sheets import make_sheets

    print(*make_sheets(settings), sep="\n")


def _score(settings: ScoreSettings, as_json: bool) -> None:
    from apex_tf.evaluation.study.grades import describe, score_sheets

    print((json.dumps if as_json else describe)(score_sheets(settings)))


def _assign(settings: AssignSettings) -> None:
    from apex_tf.evaluation.study.arms import assign

    print(assign(settings))


def _lift(settings: LiftSettings, as_json: bool) -> None:
    from apex_tf.evaluation.study.lift import click_lift, describe

    print((json.dumps if as_json else describe)(click_lift(settings)))


def _action(summary: str, usage: str, kind: type[Settings], work: Callable[..., Any], reports: bool = False) -> Action:
    def define(values: flags.FlagValues) -> None:
        define_settings(values, kind)
        if reports:
            flags.DEFINE_boolean("json", False, "Print the figures as one JSON object.", values)

    def run(values: flags.FlagValues) -> None:
        settings = kind(**given(values, kind))
        require_evaluate_extra()
        work(settings, *[values.json] if reports else [])

    return Action(summary, usage, define, run)


ACTIONS = {
    "sheets": _action(
        "Make blind, shuffled grading sheets of several systems' texts, and a separate key.",
        "--data=FILE --outputs=NAME=FILE,NAME=FILE --out=DIR [--items=200] [--graders=3]",
        SheetSettings,
        _sheets,
    ),
    "score": _action(
        "Score returned sheets: means, Kendall's tau between graders, and t-tests.",
        "--key=FILE --sheets=DIR [--json]",
        ScoreSettings,
        _score,
        reports=True,
    ),
    "assign": _action(
        "Assign products at random to the arms of an online test.",
        "--data=FILE --output=FILE [--arms=control,apex] [--seed=N]",
        AssignSettings,
        _assign,
    ),
    "lift": _action(
        "Report each arm's click-through lift, with a confidence interval.",
        "--data=FILE [--assignment=FILE] [--control=NAME] [--json]",
        LiftSettings,
        _lift,
        reports=True,
    ),
}
