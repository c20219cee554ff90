"""Scores a model on a file of items with reference texts."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from apex_tf import runner
from apex_tf.config import ColumnSettings, WriteSettings
from apex_tf.data.alignment import find_mentions, mention_order
from apex_tf.data.claims.facts import VALUE, Facts
from apex_tf.data.claims.lexicon import COLOR, MATERIAL, NUMBER
from apex_tf.data.items import MAX_KEYWORDS, Item
from apex_tf.data.labels import Labels
from apex_tf.data.reading import read_items
from apex_tf.data.shop.habits import Habits
from apex_tf.errors import UserError
from apex_tf.evaluation import metrics
from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import FORCED, HELD, Request
from apex_tf.serving.writer import Result, Writer
from apex_tf.training.step import Validator

Report = dict[str, float | None]


def evaluate(folder: ModelFolder, data: Path, columns: ColumnSettings, settings: WriteSettings) -> Report:
    config, labels = folder.config(), folder.labels()
    file = read_items(data, columns, trained=config, habits=folder.habits() or Habits())
    items = [item for item in labels.requests(file) if not item.problem()]
    if not items:
        raise UserError(f"{data} has no row with both a request and a reference text.")
    writer = Writer.load(folder.path)

    references = defaultdict(list)
    for item in items:
        references[Item(item.keywords, item.context)].append(item.text)
    asked = (Request.of(item, settings, free_order=file.has_free_order) for item in references)
    results = list(writer.answer(asked, settings.num))
    texts = [text for result in results for text in result.texts]
    groups = [group for result, group in zip(results, references.values(), strict=True) for _ in result.texts]
    if not texts:
        raise UserError(f"The model wrote no text for any row of {data} ({results[0].status}).")
    report: Report = {
        "rows": len(items),
        "inputs": len(references),
        "texts_per_input": len(texts) / len(references),
        "bleu": metrics.bleu(texts, groups),
        "rouge_l": metrics.rouge_l(texts, groups),
    }
    for n in (1, 2, 3):
        report[f"dis_{n}"], report[f"dis_{n}_share"] = metrics.distinct_ngrams(texts, n)
    report |= _inventions(list(references), results, folder.language().facts)
    report |= _strain(results if config.slots else [], "")

    # Only these two measures look at the reference: for which keywords it holds, and in what order.
    in_order = [request for item in items if (request := _in_reference_order(item, labels)).keywords]
    shuffler = random.Random(settings.seed)
    shuffled = [Item(shuffler.sample(item.keywords, len(item.keywords)), item.context) for item in in_order]
    for suffix, requests in (("", in_order), ("_shuffled", shuffled)):
        results = list(
            writer.write_many(requests, diversity=settings.diversity, seed=settings.seed, guards=settings.guards)
        )
        report[f"order_accuracy{suffix}"] = _order_accuracy(requests, results, labels)
    report |= _strain(results if config.slots else [], "_shuffled")

    model = runner.best_model(folder)
    means = Validator(model)(model.language.batches(items, config).once())
    return report | {"kl": means.kl, "reconstruction": means.reconstruction}


def _in_reference_order(item: Item, labels: Labels) -> Item:
    entries = item.keywords + item.context
    found = mention_order(find_mentions(item.text, [labels.value(entry) for entry in entries]))[:MAX_KEYWORDS]
    others = [entry for index, entry in enumerate(entries) if index not in found]
    return Item([entries[index] for index in found], others[:MAX_KEYWORDS])


def _order_accuracy(requests: Sequence[Item], results: Sequence[Result], labels: Labels) -> float | None:
    held = [
        metrics.holds_in_order(result.text, [labels.value(keyword) for keyword in request.keywords])
        for request, result in zip(requests, results, strict=True)
    ]
    return fmean(held) if held else None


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
