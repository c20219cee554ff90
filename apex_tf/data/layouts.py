"""Which columns of a table make an item: plain columns, or the attribute lists of E2E and ADGEN."""

import ast
import contextlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from apex_tf.config import ColumnSettings
from apex_tf.data.items import Item, as_keywords
from apex_tf.data.tables import ABSENT, Row, Table, column_key, read_table
from apex_tf.errors import UserError

_TEXT_NAMES = ("text", "description", "ref", "summary")
_KEYWORD_NAMES = ("keywords", "keyword")
_CONTEXT_NAMES = ("context",)
# A column's name, and one attribute in its cells: `name[Blue Spice], area[riverside]` and `类型#裤*版型#宽松`.
_ATTRIBUTE_LISTS = {
    "mr": re.compile(r"(?:^|,)([^,\[\]]+)\[([^\[\]]*)\]"),
    "content": re.compile(r"(?:^|\*)([^#*]+)#([^*]*)"),
}
_LIST = re.compile(r"""\s*\[(\s*["'].*)?\]\s*""", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSET = ColumnSettings()


@dataclass(frozen=True)
class ItemFile:
    table: Table
    items: list[Item]  # One for each of the table's rows.
    is_attribute_list: bool  # Its context has no order, and some of its labels give keywords.


def read_items(path: Path, settings: ColumnSettings, *, need_text: bool, trained: ColumnSettings = _UNSET) -> ItemFile:
    """Where `settings` names no columns, those that a model was `trained` with serve, if the file has them."""
    named = [name for s in (settings, trained) for name in (s.text_column, *s.keyword_columns, *s.context_columns)]
    known = {*map(column_key, named), *_TEXT_NAMES, *_KEYWORD_NAMES, *_CONTEXT_NAMES, *_ATTRIBUTE_LISTS} - {""}
    table = read_table(path, lambda cells: len(known & set(map(column_key, cells))))

    if not (settings.keyword_columns or settings.context_columns) and any(
        _find(table, [name]) for name in trained.keyword_columns + trained.context_columns
    ):
        settings = replace(settings, keyword_columns=trained.keyword_columns, context_columns=trained.context_columns)
    text = []
    if need_text:
        usual = filter(None, (trained.text_column, *_TEXT_NAMES))
        text = _named(table, settings.text_column) if settings.text_column else _find(table, list(usual))
        if not text:
            raise _missing(table, "text or description", "--text_column")
    keywords = [_named(table, name) for name in settings.keyword_columns]
    context = [_named(table, name) for name in settings.context_columns]
    taken = {index for column in (*keywords, *context) for index in column}
    keywords = keywords or [[index for index in _find(table, _KEYWORD_NAMES) if index not in taken]]
    context = context or [[index for index in _find(table, _CONTEXT_NAMES) if index not in taken]]
    attributes = None if any(keywords + context) else _attribute_reader(table)
    if not any(keywords + context) and not attributes:
        raise _missing(table, "keywords", "--keyword_columns")

    def entries(row: Row, columns: list[list[int]]) -> list[str]:
        return [entry for column in columns for index in column for entry in _entries(table, row, index)]

    items = [
        Item(
            entries(row, keywords),
            attributes(row) if attributes else entries(row, context),
            " ".join(_text(table, row, index) for index in text),
        )
        for row in table.rows
    ]
    return ItemFile(table, items, attributes is not None)


def _find(table: Table, names: Sequence[str]) -> list[int]:
    """The column with the first of `names` that the table has: several indices if JSON lines spell it differently."""
    for name in names:
        if found := [index for index, column in enumerate(table.columns) if column_key(column) == column_key(name)]:
            if len(found) > 1 and table.separator:
                raise UserError(f"{table.path} has {len(found)} columns called {name}. Rename all but one.")
            return found
    return []


def _named(table: Table, name: str) -> list[int]:
    if found := _find(table, [name]):
        return found
    raise UserError(f"{table.path} has no column {name}. It has: {_listed(table)}.")


def _missing(table: Table, what: str, flag: str) -> UserError:
    return UserError(f"{table.path} has no {what} column. It has: {_listed(table)}. Name one with {flag}.")


def _listed(table: Table) -> str:
    return ", ".join(name[:40] for name in table.columns[:40] if name)


def _text(table: Table, row: Row, index: int, value: Any = None) -> str:
    value = row.cells[index] if value is None else value
    if isinstance(value, list | dict):
        raise UserError(
            f"{table.path}, line {row.line}: {table.columns[index]} holds {str(value)[:60]} where a string belongs."
        )
    text = "" if value is None or value is ABSENT else str(value)
    if not text.isascii() and _SURROGATE.search(text):
        raise UserError(
            f"{table.path}, line {row.line}: {table.columns[index]} holds half of a character's \\u escape."
        )
    return text


def _entries(table: Table, row: Row, index: int) -> Sequence[str]:
    """A cell's keywords. A column with a name of its own, such as Material, gives them that label."""
    cell, name = row.cells[index], table.columns[index].strip()
    if isinstance(cell, str) and _LIST.fullmatch(cell):
        cell = _as_list(table, row, cell.strip())
    if isinstance(cell, list):
        entries = as_keywords(_text(table, row, index, part) for part in cell if part is not None)
    else:
        entries = as_keywords(_text(table, row, index))
    if column_key(name) in _KEYWORD_NAMES + _CONTEXT_NAMES:
        return entries
    return [f"{column_label(name)}={entry}" for entry in entries]


def _as_list(table: Table, row: Row, cell: str) -> list[Any]:
    """A list that was saved into one cell, as JSON or, by pandas, as Python."""
    for parse in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, RecursionError):
            return list(parse(cell))
    raise UserError(f"{table.path}, line {row.line}, has a broken list: {cell[:60]}. Put | between keywords instead.")


def column_label(name: str) -> str:
    """The label that a column gives its values: the same however a file spells the column."""
    return column_key(name).replace("=", "")[:60]


def _attribute_reader(table: Table) -> Callable[[Row], list[str]] | None:
    for name, pattern in _ATTRIBUTE_LISTS.items():
        for index in _find(table, [name]):
            if any(pattern.match(_text(table, row, index)) for row in table.rows):
                return lambda row: _attributes(table, row, index, pattern)
    return None


def _attributes(table: Table, row: Row, index: int, pattern: re.Pattern[str]) -> list[str]:
    cell = _text(table, row, index)
    if pattern.sub("", cell).strip(" ,*\r\n\t\u00a0"):
        raise UserError(
            f"{table.path}, line {row.line}: {table.columns[index]} is not a list of attributes: {cell[:60]!r}."
        )
    return [f"{label.strip()}={value.strip()}" for label, value in pattern.findall(cell) if value.strip()]
