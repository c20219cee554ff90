"""Scores a model on a file of items with reference texts."""

import random
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean

from apex_tf import runner
from apex_tf.config import ColumnSettings, WriteSettings
from apex_tf.data.claims.facts import VALUE, Facts
from apex_tf.data.claims.lexicon import COLOR, MATERIAL, NUMBER
from apex_tf.data.items import Item
from apex_tf.data.reading import read_items
from apex_tf.data.shop.habits import Habits
from apex_tf.errors import UserError
from apex_tf.evaluation import Report
from apex_tf.evaluation.metrics import text_scores
from apex_tf.evaluation.order import order_accuracy
from apex_tf.evaluation.outputs import by_input
from apex_tf.folder import ModelFolder
from apex_tf.serving.caller import Result
from apex_tf.serving.protocol import FORCED, HELD, Request
from apex_tf.serving.writer import Writer
from apex_tf.training.step import Validator


class Examination:
    """A model and a file of references."""

    def __init__(self, folder: ModelFolder, data: Path, columns: ColumnSettings) -> None:
        self._labels = folder.labels()
        self._file = read_items(data, columns, trained=folder.config(), habits=folder.habits() or Habits())
        self.items = [item for item in self._labels.requests(self._file) if not item.problem()]
        if not self.items:
            raise UserError(f"{data} has no row with both a request and a reference text.")
        # Inputs that the model takes as one request stay apart, so that every system is scored on the same ones.
        is_listed = self._file.is_attribute_list
        self.references = by_input(self._file.items if is_listed else self.items)
        self.inputs = [self._labels.parted(item) if is_listed else item for item in self.references]
        self._writer = Writer.load(folder.path)

    def write(self, settings: WriteSettings) -> list[Result]:
        """For each input. No request has seen its reference."""
        free_order = self._file.has_free_order and not self._labels.places
        asked = (Request.of(item, settings, free_order) for item in self.inputs)
        return list(self._writer.answer(asked, settings.num))

    def scores(self, results: Sequence[Result]) -> Report:
        texts = [text for result in results for text in result.texts]
        if not texts:
            raise UserError(f"The model wrote no text for any row of {self._file.path} ({results[0].status}).")
        groups = [group for result, group in zip(results, self.references.values(), strict=True) for _ in result.texts]
        return {"texts_per_input": len(texts) / len(results), **text_scores(texts, groups)}

    @cached_property
    def in_reference_order(self) -> list[Item]:
        return [request for request in map(self._labels.as_its_text_has_it, self.items) if request.keywords]

    def write_in_order(self, requests: Iterable[Item], settings: WriteSettings) -> list[Result]:
        """One text each, and each from a draw of its own, as rows may repeat a request."""
        asked = (Request.of(item, settings)._replace(free_order=False) for item in requests)
        return list(self._writer.answer(each._replace(seed=each.seed + (row << 32)) for row, each in enumerate(asked)))

    def order_accuracy(self, requests: Sequence[Item], results: Sequence[Result]) -> float | None:
        keywords = [list(map(self._labels.value, request.keywords)) for request in requests]
        return order_accuracy([result.text for result in results], keywords)


def evaluate(folder: ModelFolder, data: Path, columns: ColumnSettings, settings: WriteSettings) -> Report:
    config, exam, language = folder.config(), Examination(folder, data, columns), folder.language()
    results = exam.write(settings)
    report = {"rows": len(exam.items), "inputs": len(exam.inputs), **exam.scores(results)}
    report |= _inventions(exam.inputs, results, language.facts)
    report |= _strain(results if config.slots else [], "")

    # Only these two measures look at the reference: for which keywords it holds, and in what order.
    shuffler, in_order = random.Random(settings.seed), exam.in_reference_order
    shuffled = [Item(shuffler.sample(item.keywords, len(item.keywords)), item.context) for item in in_order]
    for suffix, requests in (("", in_order), ("_shuffled", shuffled)):
        results = exam.write_in_order(requests, settings)
        report[f"order_accuracy{suffix}"] = exam.order_accuracy(requests, results)
    report |= _strain(results if config.slots else [], "_shuffled")

    model = runner.best_model(folder)
    means = Validator(model)(language.batches(exam.items, config).once())
    return report | {"kl": means.kl if model.latent_size else None, "reconstruction": means.reconstruction}


def _inventions(requests: Sequence[Item], results: Sequence[Result], facts: Facts) -> Report:
    pairs = [
        (text, item.keywords + item.context)
        for item, result in zip(requests, results, strict=True)
        for text in result.texts
    ]
    return {
        "invented_share": fmean(
            bool(facts.unsupported(text, given, (NUMBER, COLOR, MATERIAL, VALUE))) for text, given in pairs
        ),
        "unsupported_share": fmean(bool(facts.unsupported(text, given)) for text, given in pairs),
        "refused_share": fmean(not result.texts for result in results),
    }


def _strain(results: Sequence[Result], suffix: str) -> Report:
    return {
        f"{name}_share{suffix}": fmean(result.status.startswith(status) for result in results) if results else None
        for name, status in (("forced", FORCED), ("held", HELD))
    }
