"""Scores rewrites: attribute accuracy, content kept, and fluency. Scores run from 0 to 100."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from apex_tf.config import JudgeSettings
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.errors import UserError
from apex_tf.evaluation import Report
from apex_tf.evaluation.metrics import bleu
from apex_tf.evaluation.rewriting.judges import Judges
from apex_tf.evaluation.rewriting.sources import Case, cases_of, read_rewrites
from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import Rewrite
from apex_tf.serving.rewriter import Rewriter


def evaluate(folder: ModelFolder, data: Path, text_column: str, settings: JudgeSettings) -> Report:
    config, attributes = folder.config(), folder.attributes()
    training = Path(settings.judge_data or config.data)
    if not (settings.judge_data or training.is_file()):
        raise UserError(f"The judges learn from the training file, and {training} is gone. Name it with --judge_data.")
    names = list(attributes.values)
    file = read_labelled(data, text_column, names, config.text_column)
    if settings.set:
        attributes.chosen(settings.set)  # Refuses what the model does not know, before the judges learn.
    judges = Judges(read_labelled(training, "", names, config.text_column))
    return examine(Rewriter.load(folder.path), judges, cases_of(file, judges.attributes, settings.set))[0]


def score_outputs(path: Path, data: Path, text_column: str, settings: JudgeSettings) -> Report:
    if not settings.judge_data:
        raise UserError("To score rewrites, name the labelled sentences that the judges learn from: --judge_data.")
    file = read_labelled(data, text_column, settings.attribute_columns)
    judges = Judges(read_labelled(Path(settings.judge_data), "", file.attributes, text_column))
    cases = cases_of(file, judges.attributes, settings.set)
    return scores(judges, cases, read_rewrites(path, file, cases, text_column))


def examine(rewriter: Rewriter, judges: Judges, cases: Sequence[Case]) -> tuple[Report, list[str]]:
    """The figures, and the rewrites."""

    def rewritten(texts: Sequence[str], labels: Sequence[Sequence[int]]) -> list[str]:
        requests = map(Rewrite, texts, map(judges.attributes.spelled, labels))
        return [result.text for result in rewriter.answer(requests)]

    texts = rewritten([case.text for case in cases], [case.wanted for case in cases])
    return scores(judges, cases, texts, back=rewritten(texts, [case.had for case in cases])), texts


def scores(judges: Judges, cases: Sequence[Case], texts: Sequence[str], back: Sequence[str] | None = None) -> Report:
    """`back` has the `texts` rewritten to their sources' labels. A missing text counts as a wrong one."""
    wanted = np.array([case.wanted for case in cases])
    right = (judges.labels(texts) == wanted) & np.array([[bool(text)] for text in texts])
    accuracy = 100 * float((right | (wanted == 0)).all(1).mean())
    report: Report = {"rows": len(cases), "accuracy": accuracy}
    for name, own, asked in zip(judges.attributes.values, right.T, wanted.T > 0, strict=True):
        if wanted.shape[1] > 1 and asked.any():
            report[f"accuracy_{name}"] = 100 * float(own[asked].mean())
    referred = [(text, case.references) for text, case in zip(texts, cases, strict=True) if case.references]
    to_references = bleu(*zip(*referred, strict=True)) if referred else None  # type: ignore[arg-type]
    return report | {
        **{f"round_trip_bleu_{order}": back and _round_trip(cases, back, order) for order in (1, 4)},
        "bleu_to_input": bleu(texts, [[case.text] for case in cases]),
        "bleu_to_references": to_references,
        "g": None if to_references is None else math.sqrt(accuracy * to_references),
        "perplexity": judges.perplexity(texts),
        "unchanged_share": fmean(text == case.text for text, case in zip(texts, cases, strict=True)),
        "refused_share": fmean(not text for text in texts),
    }


def _round_trip(cases: Sequence[Case], back: Sequence[str], order: int) -> float | None:
    """The mean over the directions, as in the paper."""
    directions = defaultdict(list)
    for case, text in zip(cases, back, strict=True):
        if any(case.had):
            directions[case.had].append((text, [case.text]))
    means = [bleu([text for text, _ in own], [source for _, source in own], order) for own in directions.values()]
    return fmean(means) if means else None
