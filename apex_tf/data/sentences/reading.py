"""A file of texts, with a column for each attribute."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from apex_tf.data.reading import report_skipped, text_problem
from apex_tf.data.shop.columns import TEXT_NAMES
from apex_tf.data.tables.base import Table, cell_text, column_key
from apex_tf.data.tables.formats import open_table
from apex_tf.errors import UserError

PAIR = "pair"
_TEXT_NAMES = (TEXT_NAMES[0], "sentence", "review", *TEXT_NAMES[1:])
_REFERENCE = re.compile(r"ref(erence)?s?\d*")
_NO_VALUE = ("nan", "null", "n/a", "#n/a")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")  # What pandas makes of a column of integers with gaps.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Labelled(NamedTuple):
    text: str
    values: tuple[str, ...]  # For each attribute; empty if unknown.
    pair: str = ""  # Rows that share one say the same thing.
    references: tuple[str, ...] = ()


class LabelledFile(NamedTuple):
    path: Path
    attributes: tuple[str, ...]
    rows: list[Labelled]


def open_texts(path: Path, text_column: str, others: Iterable[str] = (), trained: str = "") -> tuple[Table, int]:
    """A table and its column of texts. `others` help to find the header, and `trained` is a model's own column."""
    table = open_table(path, [text_column, trained, *_TEXT_NAMES, *others])
    text = table.named(text_column) if text_column else table.find([trained, *_TEXT_NAMES])
    if text is None:
        raise UserError(f"{path} has no text column. It has: {table.listed()}. Name one with --text_column.")
    return table, text


def read_labelled(path: Path, text_column: str, attribute_columns: Sequence[str], trained: str = "") -> LabelledFile:
    """Skips and reports the rows that cannot be used."""
    table, text = open_texts(path, text_column, (*attribute_columns, PAIR), trained)
    pair = table.find([PAIR])
    references = [index for index, name in enumerate(table.columns) if _REFERENCE.fullmatch(column_key(name))]
    others = [index for index, name in enumerate(table.columns) if name and index not in (text, pair, *references)]
    if not attribute_columns and len(others) != 1:
        raise UserError(f"Name the columns that hold labels with --attribute_columns. {path} has: {table.listed()}.")
    columns = list(dict.fromkeys(map(table.named, attribute_columns))) or others
    if text in columns:
        raise UserError(f"{table.columns[text]} holds the texts, so it cannot be one of --attribute_columns.")

    rows, skipped = [], defaultdict(list)
    for row in table.rows():
        cell, values = row.cells[text], tuple(_value(row.cells[index]) for index in columns)
        problem = row.problem or cell_problem(cell) or text_problem(cell_text(cell)) or cell_problem("".join(values))
        if problem:
            skipped[problem].append(row.line)
            continue
        given = tuple(each for index in references for each in _texts(row.cells[index]))
        rows.append(Labelled(cell_text(cell), values, "" if pair is None else _value(row.cells[pair]), given))
    report_skipped(path, skipped)
    if not rows:
        raise UserError(f"{path} has no row that can be used.")
    return LabelledFile(path, tuple(_value(table.columns[index]) for index in columns), rows)


def cell_problem(cell: Any) -> str:
    if isinstance(cell, list | dict):
        return f"a {type(cell).__name__} where a string belongs"
    return "half of a character's \\u escape" if _SURROGATE.search(cell_text(cell)) else ""


def _value(cell: Any) -> str:
    value = " ".join(cell_text(cell).lower().split())
    return "" if value in _NO_VALUE else match[1] if (match := _WHOLE_NUMBER.fullmatch(value)) else value


def _texts(cell: Any) -> list[str]:
    return [text for text in map(cell_text, cell if isinstance(cell, list) else [cell]) if text.strip()]
