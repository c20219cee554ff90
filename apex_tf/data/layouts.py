"""How a file's rows make requests: from a keywords column, from an attribute list, or from a shop's own columns."""

import ast
import contextlib
import itertools
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from apex_tf.config import ColumnSettings
from apex_tf.data.items import Item, as_keywords
from apex_tf.data.shop.columns import KNOWN_NAMES, TEXT_NAMES, Columns
from apex_tf.data.shop.habits import Asked, Habits
from apex_tf.data.shop.platforms import platform_of
from apex_tf.data.shop.products import Product, groups, product_of
from apex_tf.data.tables.base import ABSENT, Row, cell_text, column_key
from apex_tf.data.tables.formats import open_table
from apex_tf.errors import UserError

_KEYWORD_NAMES, _CONTEXT_NAMES = ("keywords", "keyword"), ("context",)
# A column's name, and one attribute in its cells: `name[Blue Spice], area[riverside]` and `类型#裤*版型#宽松`.
_ATTRIBUTE_LISTS = {
    "mr": re.compile(r"(?:^|,)([^,\[\]]+)\[([^\[\]]*)\]"),
    "content": re.compile(r"(?:^|\*)([^#*]+)#([^*]*)"),
}
REQUEST_NAMES = (*_KEYWORD_NAMES, *_CONTEXT_NAMES, *_ATTRIBUTE_LISTS)
_LIST = re.compile(r"""\s*\[(\s*["'].*)?\]\s*""", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSET = ColumnSettings()


class Record(NamedTuple):
    """One product's rows."""

    rows: list[Row]
    content: Item | Product | None  # None for variants whose product stands elsewhere, and with a problem.
    problem: str = ""


class Layout:
    """Where `settings` names no columns, those that a model was `trained` with serve, if the file has them."""

    def __init__(
        self, path: Path, settings: ColumnSettings, *, need_text: bool, trained: ColumnSettings = _UNSET
    ) -> None:
        named = [name for s in (settings, trained) for name in (s.text_column, *s.keyword_columns, *s.context_columns)]
        self.table = table = open_table(path, [*named, *KNOWN_NAMES, *REQUEST_NAMES, "ref"])
        theirs = trained.keyword_columns + trained.context_columns
        if not (settings.keyword_columns or settings.context_columns) and table.find(theirs) is not None:
            settings = replace(
                settings, keyword_columns=trained.keyword_columns, context_columns=trained.context_columns
            )

        given = settings.keyword_columns + settings.context_columns
        is_plain = all(column_key(name) in _KEYWORD_NAMES + _CONTEXT_NAMES for name in given)
        self._keywords = [table.named(name) for name in settings.keyword_columns if is_plain]
        self._context = [table.named(name) for name in settings.context_columns if is_plain]
        for indices, names in ((self._keywords, _KEYWORD_NAMES), (self._context, _CONTEXT_NAMES)):
            if is_plain and not indices and (index := table.find(names)) not in (None, *self._keywords, *self._context):
                indices.append(index)  # type: ignore[arg-type]
        self._list = None if given or self._keywords or self._context else self._attribute_list()

        platform = platform_of(table.columns)
        usual = [trained.text_column, platform.text if platform else "ref" * bool(self._list), *TEXT_NAMES]
        self.text = table.named(settings.text_column) if settings.text_column else table.find(usual)
        if need_text and self.text is None:
            raise self._missing("text or description", "--text_column")
        self._need_text = need_text
        self.columns: Columns | None = None  # Those of a catalogue.
        if not (self._keywords or self._context or self._list):
            self.columns = Columns.choose(table, settings, self.text)
            if not need_text and self.columns.title is None and not self.columns.attributes:
                raise self._missing("title or keywords", "--keyword_columns")

    @property
    def is_attribute_list(self) -> bool:
        """Its context has no order, and some of its labels give keywords."""
        return self._list is not None

    def records(self) -> Iterator[Record]:
        runs = groups(self.table, self.columns) if self.columns else (([row], True) for row in self.table.rows())
        for rows, is_product in runs:
            try:
                if rows[0].problem:
                    raise UserError(rows[0].problem)
                yield Record(rows, self._content(rows) if is_product else None)
            except UserError as error:
                yield Record(rows, None, str(error))

    def asked(self, content: Item | Product, habits: Habits, avoid: Collection[str] = ()) -> Asked:
        if isinstance(content, Item):
            return Asked(content, free_order=self.is_attribute_list)
        assert self.columns
        return habits.request(content, self.columns, avoid)

    def describe(self, habits: Habits) -> str:
        """What was made of a catalogue's columns."""
        assert self.columns
        columns, names = self.columns, self.table.columns
        roles: dict[str | None, list[str]] = {"keywords": [], "context": [], None: []}
        if columns.title is not None:
            roles["keywords"].append(names[columns.title])
        for index, label in (columns.attributes | columns.metafields).items():
            roles[habits.role(label, columns)].append(names[index])
        said = {
            "Text": [names[self.text]] if self._need_text and self.text is not None else [],
            "Keywords": roles["keywords"] + ["the text's own phrases"] * self._need_text,
            "Context": roles["context"],
            "Not used, as training never met them (see --keyword_columns)": roles[None] * (not self._need_text),
        }
        layout = f"{columns.platform.name} layout. " if columns.platform else ""
        return layout + " ".join(
            f"{role}: {', '.join(map(str.strip, chosen))}." for role, chosen in said.items() if chosen
        )

    def _content(self, rows: list[Row]) -> Item | Product:
        row = rows[0]
        text = self._string(row, self.text) if self._need_text and self.text is not None else ""
        if self.columns:
            product = product_of(rows, self.columns)
            _checked(product.title + "".join(value for _, value in product.attributes), "a cell")
            return product
        if self._list:
            return Item((), self._attributes(row, *self._list), text)
        keywords, context = (
            [e for i in indices for e in self._entries(row, i)] for indices in (self._keywords, self._context)
        )
        return Item(keywords, context, text)

    def _string(self, row: Row, index: int, value: Any = None) -> str:
        value = row.cells[index] if value is None else value
        if isinstance(value, list | dict):
            raise UserError(f"a {type(value).__name__} in {self.table.columns[index]}, where a string belongs")
        return _checked("" if value is None or value is ABSENT else str(value), self.table.columns[index])

    def _entries(self, row: Row, index: int) -> tuple[str, ...]:
        cell = row.cells[index]
        if isinstance(cell, str) and _LIST.fullmatch(cell):
            cell = _as_list(cell.strip())
        if isinstance(cell, list):
            return as_keywords(self._string(row, index, part) for part in cell if part is not None)
        return as_keywords(self._string(row, index))

    def _attribute_list(self) -> tuple[int, re.Pattern[str]] | None:
        for name, pattern in _ATTRIBUTE_LISTS.items():
            if (index := self.table.find([name])) is not None:
                cells = [cell_text(row.cells[index]) for row in itertools.islice(self.table.rows(), 100)]
                if any(cell and _is_list(cell, pattern) for cell in cells):
                    return index, pattern
        return None

    def _attributes(self, row: Row, index: int, pattern: re.Pattern[str]) -> list[str]:
        if not _is_list(cell := self._string(row, index), pattern):
            raise UserError(f"no list of attributes in {self.table.columns[index]}")
        return [f"{label.strip()}={value.strip()}" for label, value in pattern.findall(cell) if value.strip()]

    def _missing(self, what: str, flag: str) -> UserError:
        return UserError(
            f"{self.table.path} has no {what} column. It has: {self.table.listed()}. Name one with {flag}."
        )


def _is_list(cell: str, pattern: re.Pattern[str]) -> bool:
    return not pattern.sub("", cell).strip(" ,*\r\n\t\u00a0")


def _checked(text: str, where: str) -> str:
    if not text.isascii() and _SURROGATE.search(text):
        raise UserError(f"half of a character's \\u escape in {where}")
    return text


def _as_list(cell: str) -> list[Any]:
    """A list that was saved into one cell, as JSON or, by pandas, as Python."""
    for parse in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, RecursionError):
            return list(parse(cell))
    raise UserError("a broken list (put | between keywords instead)")
