"""Rows as products. Variant, variation and store-view rows belong to a product and are none themselves."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from apex_tf.data.claims.lexicon import BRAND, COLOR, MATERIAL
from apex_tf.data.claims.parts import listed
from apex_tf.data.items import CONTROL
from apex_tf.data.shop.columns import CATEGORY, Columns, label_of, may_be_keyword, split_values
from apex_tf.data.shop.markup import as_lines
from apex_tf.data.tables.base import Row, Table, cell_text

_MOST_VARIANTS = 2_048  # Shopify's limit. A longer run of rows goes on as a new group, so memory stays bounded.
_LONGEST_CELL = 10_000  # Characters of a title or an attribute that are looked at.
_PACKED = re.compile(r'(\w+)=("[^"]*"|.*?)(?=,\w+=|$)')

Attribute = tuple[str, str]  # Label and value.


class Product(NamedTuple):
    title: str
    attributes: list[Attribute]  # Those that hold for every variant.
    description: str  # As it was stored.


def groups(table: Table, columns: Columns) -> Iterator[tuple[list[Row], bool]]:
    """Each product's rows, and whether they have one at their head: variants may stand far from their product."""
    platform = columns.platform
    group = table.find([platform.group]) if platform else None
    marks = [
        (index, re.compile(pattern, re.IGNORECASE))
        for name, pattern in (platform.variant_marks if platform else {}).items()
        if (index := table.find([name])) is not None
    ]

    def finished(rows: list[Row]) -> tuple[list[Row], bool]:
        return rows, not marks or not any(
            mark.fullmatch(cell_text(rows[0].cells[index]).strip()) for index, mark in marks
        )

    rows: list[Row] = []
    last = ""
    for row in table.rows():
        key = "" if group is None or row.problem else cell_text(row.cells[group]).strip()
        if rows and (not key or key != last or len(rows) == _MOST_VARIANTS):
            yield finished(rows)
            rows = []
        rows.append(row)
        last = key
    if rows:
        yield finished(rows)


def product_of(rows: Sequence[Row], columns: Columns) -> Product:
    first = cells = rows[0].cells
    if len(rows) > 1:  # A cell in which the variants differ says nothing of the product.
        cells = [cell if all(row.cells[i] in (cell, "") for row in rows[1:]) else "" for i, cell in enumerate(first)]
    attributes: list[Attribute] = []
    for index, label in columns.attributes.items():
        is_named = label in columns.keyword_labels or label in columns.context_labels
        for cell in cells[index] if isinstance(cells[index], list) else [cells[index]]:
            attributes += _attributes(label, cell_text(cell)[:_LONGEST_CELL], is_named)
    choices = [(label_of(cell_text(first[name])), cells[value]) for name, value in columns.options if cells[value]]
    for name, cell in choices + [(label, cells[index]) for index, label in columns.metafields.items()]:
        # A choice of colours is no colour of the product.
        if name and len(_values(name, text := cell_text(cell)[:_LONGEST_CELL])) == 1:
            attributes += _attributes(name, text, False)
    if columns.packed is not None:
        for key, value in _PACKED.findall(cell_text(first[columns.packed])[:_LONGEST_CELL]):
            attributes += _attributes(name, value.strip('"'), False) if (name := label_of(key)) else ()
    titles = [title for row in rows if columns.title is not None and (title := _line(row.cells[columns.title]))]
    return Product(_common(titles), attributes, "" if columns.text is None else cell_text(first[columns.text]))


@lru_cache(maxsize=4_096)  # The same few values fill a catalogue.
def _attributes(label: str, cell: str, is_named: bool) -> tuple[Attribute, ...]:
    """A column that the user named may hold numbers and codes too."""
    values = _values(label, cell)
    return tuple((label, v) for v in values if may_be_keyword(v) or (v and is_named and v != "Default Title"))


def _values(label: str, cell: str) -> list[str]:
    if label == BRAND:  # A name may hold a comma.
        return [_line(cell)]
    if re.search("&#?\\w+;", cell):
        cell = html.unescape(cell)
    if "%" in cell and label in (MATERIAL, "fabric"):  # A part of a fibre content would mislead.
        return [listed(split_values(cell))]
    if label in (COLOR, "colour"):
        cell = cell.replace("/", ",")
    if label == CATEGORY:
        return split_values(cell.replace("Default Category/", ">").replace("/", ">"))
    return split_values(cell if " " in cell else cell.replace("_", " "))  # Etsy joins a tag's words with underscores.


def _line(cell: Any) -> str:
    text = cell_text(cell)[:_LONGEST_CELL].replace("**", " ")
    text = text if text.isprintable() else re.sub(CONTROL, " ", text)
    return " ".join(as_lines(text) if ";" in text or "<" in text else text.split())


def _common(titles: Sequence[str]) -> str:
    """The words that all the variants' titles have."""
    if len(titles) < 2:
        return "".join(titles)
    others = [set(title.split()) for title in titles[1:]]
    return " ".join(word for word in titles[0].split() if all(word in other for other in others))
