"""Trains a rewriter and measures it, in a worker process."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from apex_tf import runner
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.evaluation import Report
from apex_tf.evaluation.experiments.runs import Run
from apex_tf.evaluation.rewriting import grammar, names
from apex_tf.evaluation.rewriting.judges import Judges
from apex_tf.evaluation.rewriting.report import examine
from apex_tf.evaluation.rewriting.sources import Case, cases_of
from apex_tf.serving.rewriter import Rewriter

_SAMPLES = 6


def measure(run: Run) -> None:
    runner.train(run.config)
    attributes, rewriter = run.config.attribute_columns, Rewriter.load(run.folder)
    judges, file = judges_of(Path(run.config.data), attributes), read_labelled(run.scored, "", attributes)
    cases = cases_of(file, judges.attributes)
    result: Report = {}
    if run.corpus == "grammar":
        cases = [case._replace(wanted=judges.attributes.labels(row)) for case in cases for row in grammar.GRID]
    result["scores"], texts = examine(rewriter, judges, cases)
    if run.corpus == "grammar":
        result["rules"] = _by_rules(judges, cases, texts)
        result["grid"] = [
            next(rewriter.rewrite_many([grammar.GRID_SENTENCE], **row._asdict())).text for row in grammar.GRID
        ]
    elif run.corpus == "yelp":
        result["names"] = names.kept_share(rewriter, judges.attributes, cases)
    # Evenly spaced, with a stride that does not keep to one row of the grid.
    chosen = range(0, len(cases), len(cases) // _SAMPLES | 1)[:_SAMPLES]
    result["samples"] = [[cases[n].text, judges.attributes.spelled(cases[n].wanted), texts[n]] for n in chosen]
    run.save(result, texts)


@functools.cache
def judges_of(training: Path, attributes: tuple[str, ...]) -> Judges:
    return Judges(read_labelled(training, "", attributes))


def _by_rules(judges: Judges, cases: Sequence[Case], texts: Sequence[str]) -> Report:
    """Each attribute's accuracy, over all requests and over those that change it. A text with no verb is wrong."""
    wanted, had = np.array([case.wanted for case in cases]), np.array([case.had for case in cases])
    unlabelled = ("",) * len(grammar.Grammar._fields)
    right = 100 * (np.array([judges.attributes.labels(grammar.label(text) or unlabelled) for text in texts]) == wanted)
    columns = zip(grammar.Grammar._fields, right.T, (wanted != had).T, strict=True)
    by_attribute = {name: {"all": own.mean(), "changed": own[changes].mean()} for name, own, changes in columns}
    return by_attribute | {"together": right.min(1).mean()}
