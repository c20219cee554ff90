"""Trains a run and measures it, in a worker process."""

import dataclasses
import random

from apex_tf import runner
from apex_tf.config import ColumnSettings, DataSettings, WriteSettings
from apex_tf.data.items import Item
from apex_tf.evaluation import Report
from apex_tf.evaluation.experiments.runs import Run
from apex_tf.evaluation.experiments.systems import SWEPT
from apex_tf.evaluation.metrics import text_scores
from apex_tf.evaluation.report import Examination
from apex_tf.folder import ModelFolder
from apex_tf.preparation import TrainingData
from apex_tf.training.events import read_scalars

_CASES, _CASE_KEYWORDS = 2, range(3, 6)
_SWEEP = (0.0, 0.5, 1.0)

_prepared: dict[object, TrainingData] = {}


def measure(run: Run) -> None:
    config = run.config
    key = (config.data, *(getattr(config, field.name) for field in dataclasses.fields(DataSettings)))
    if key not in _prepared:
        _prepared[key] = TrainingData.of(config)
    runner.train(config, _prepared[key])

    folder = ModelFolder(config.model_dir)
    exam = Examination(folder, run.scored, ColumnSettings())
    # Greedy tokens from a sampled z: the texts differ only by what the latent carries.
    settings = WriteSettings(diversity=1, temperature=0, seed=config.seed)
    results, requests = exam.write(settings), exam.in_reference_order
    ordered = exam.write_in_order(requests, settings)
    swept = (WriteSettings(diversity=each, seed=config.seed) for each in _SWEEP if run.system.name in SWEPT)
    result = {
        "scores": exam.scores(results),
        "ordered": text_scores([each.text for each in ordered], [[request.text] for request in requests]),
        "order_accuracy": exam.order_accuracy(requests, ordered),
        "sweep": {each.diversity: exam.scores(exam.write(each)) for each in swept},
        "cases": _cases(exam, settings),
        **_from_logs(folder, run.system.has_latent),
    }
    run.save(result, [each.text for each in results])


def _cases(exam: Examination, settings: WriteSettings) -> list[Report]:
    """The paper's Table 2: a product's keywords in two orders, the second drawn twice. No one picks the products."""
    rows = [item for item in exam.in_reference_order if len(item.keywords) in _CASE_KEYWORDS] or exam.in_reference_order
    cases = []
    for item in random.Random(0).sample(rows, min(_CASES, len(rows))):
        turned = Item(item.keywords[1:] + item.keywords[:1], item.context)
        first, *again = (result.text for result in exam.write_in_order([item, turned, turned], settings))
        cases += [{"keywords": item.keywords, "texts": [first]}, {"keywords": turned.keywords, "texts": again}]
    return cases


def _from_logs(folder: ModelFolder, has_latent: bool) -> Report:
    training, validation = (read_scalars(folder.logs / name) for name in ("train", "validation"))
    exported = min(validation["bound"], key=validation["bound"].__getitem__)
    return {
        "kl": validation["kl"][exported] if has_latent else None,
        "curves": {
            "step": list(training["kl"]),
            **{name: list(training[name].values()) for name in ("kl", "kl_weight")},
        },
    }
