"""Any system's outputs, matched with the inputs of a file that has references. Nothing here needs TensorFlow."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from apex_tf.config import ColumnSettings
from apex_tf.data.items import Item, value_of
from apex_tf.data.layouts import REQUEST_NAMES
from apex_tf.data.reading import ItemFile, read_items
from apex_tf.data.tables.base import column_key
from apex_tf.data.tables.formats import open_table, require_file
from apex_tf.data.tables.text import TextFile
from apex_tf.errors import UserError
from apex_tf.evaluation import Report
from apex_tf.evaluation.order import order_accuracy

log = logging.getLogger(__name__)

OUTPUT_NAMES = ("generated", "output", "prediction", "hypothesis")
_TEXT_NAMES = (*OUTPUT_NAMES, "text", "summary")

Texts = dict[Item, list[str]]  # By input: an item without its text.


def by_input(items: Iterable[Item]) -> Texts:
    """In the order in which the inputs first occur."""
    texts = defaultdict(list)
    for item in items:
        texts[Item(item.keywords, item.context)].append(item.text)
    return dict(texts)


def read_references(data: Path, columns: ColumnSettings) -> ItemFile:
    file = read_items(data, columns)
    if not file.items:
        raise UserError(f"{data} has no row with both a request and a reference text.")
    return file


def read_outputs(path: Path, data: ItemFile, columns: ColumnSettings) -> Texts:
    """The different texts of each input of `data` that has any."""
    require_file(path)
    written = _from_lines(path, data) if is_plain_text(path) else _from_table(path, data, columns)
    inputs = by_input(data.items)
    if not (outputs := by_input(item for item in written if item.text)):
        raise UserError(f"{path} has no text for any input of {data.path}. Check that the two files belong together.")
    if missing := len(inputs) - len(outputs):
        log.warning("%s has no text for %d of the %d inputs, which are left out.", path, missing, len(inputs))
    return {request: list(dict.fromkeys(outputs[request])) for request in inputs if request in outputs}


def score_outputs(path: Path, data: Path, columns: ColumnSettings) -> Report:
    file = read_references(data, columns)
    references, outputs = by_input(file.items), read_outputs(path, file, columns)
    from apex_tf.evaluation.metrics import text_scores  # After the checks, which need not wait for NLTK.

    requests, texts = zip(*((request, text) for request, own in outputs.items() for text in own), strict=True)
    keywords = [[value_of(keyword) for keyword in request.keywords] for request in requests]
    return {
        "rows": len(file.items),
        "inputs": len(references),
        "texts_per_input": len(texts) / len(references),
        **text_scores(texts, [references[request] for request in requests]),
        "refused_share": 1 - len(outputs) / len(references),
        "order_accuracy": None if file.has_free_order else order_accuracy(texts, keywords),
    }


def is_plain_text(path: Path) -> bool:
    """A .txt file may also be a spreadsheet's tab-separated export."""
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json"):
        return False
    return not path.stat().st_size or all(_known(line.split("\t")) < 2 for line in TextFile(path).lines())


def _known(cells: Iterable[str]) -> int:
    return len({*_TEXT_NAMES, *REQUEST_NAMES} & set(map(column_key, cells)))


def lines_for(path: Path, counts: Sequence[int]) -> list[str] | None:
    """The file's lines, if they come to one of the `counts`. An empty one says that there is no text."""
    lines = [line.strip() for line in TextFile(path).lines()] if path.stat().st_size else []
    for count in counts:
        for texts in (lines[:count] * (not any(lines[count:])), list(filter(None, lines))):
            if len(texts) == count:
                return texts
    return None


def _from_lines(path: Path, data: ItemFile) -> list[Item]:
    """A line for each input or for each row."""
    inputs = list(by_input(data.items))
    if texts := lines_for(path, [len(inputs), len(data.items)]):
        requests = inputs if len(texts) == len(inputs) else data.items
        return [Item(item.keywords, item.context, text) for item, text in zip(requests, texts, strict=True)]
    raise UserError(
        f"{path} has {TextFile(path).count:,} lines, but {data.path} has {len(inputs):,} inputs in "
        f"{len(data.items):,} rows. "
        "Give a line for each of either, or a table with the inputs and an output column."
    )


def _from_table(path: Path, data: ItemFile, columns: ColumnSettings) -> list[Item]:
    table = open_table(path, [*_TEXT_NAMES, *REQUEST_NAMES])
    alike = [name for name in table.columns if any(part in column_key(name) for part in OUTPUT_NAMES)]
    if (index := table.find([*OUTPUT_NAMES, *alike * (len(alike) == 1), *_TEXT_NAMES])) is None:
        raise UserError(f"{path} has no column called {', '.join(OUTPUT_NAMES)} or text. It has: {table.listed()}.")

    def key(item: Item) -> tuple[tuple[str, ...], frozenset[str]]:
        return tuple(map(str.casefold, item.keywords)), frozenset(map(str.casefold, item.context))

    inputs = defaultdict(list)
    for request in by_input(data.items):
        inputs[key(request)].append(request)
    items = read_items(path, replace(columns, text_column=table.columns[index]), habits=data.habits).items
    name, references = table.columns[index], {item.text for item in data.items}
    if name not in alike and _known(table.columns) < len(table.columns) and {i.text for i in items} <= references:
        raise UserError(f"{path} has the references in its column {name}. Call the outputs' column `output`.")
    if 0 < (strays := sum(key(item) not in inputs for item in items)) < len(items):
        log.warning("%d of the rows in %s match no input of %s, and are left out.", strays, path, data.path)
    return [Item(each.keywords, each.context, item.text) for item in items for each in inputs.get(key(item), ())]
