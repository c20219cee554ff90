"""Rows as products. Variant, variation and store-view rows belong to a product and are none themselves."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from apex_tf.data.claims.lexicon import BRAND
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
        return rows, not any(mark.fullmatch(cell_text(rows[0].cells[index]).strip()) for index, mark in marks)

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
    first, chosen = rows[0].cells, {*columns.keyword_labels, *columns.context_labels}
    attributes: list[Attribute] = []

    def shared(index: int) -> Any:
        """The cell, unless variants differ in it."""
        return first[index] if all(row.cells[index] in (first[index], "") for row in rows[1:]) else ""

    def add(label: str | None, cell: Any, one_only: bool = False) -> None:
        if not label or not cell:
            return
        values = [_line(part) for part in cell] if isinstance(cell, list) else _values(label, cell_text(cell))
        if not (one_only and len(values) > 1):  # A choice of colours is no colour of the product.
            kept = (v for v in values if may_be_keyword(v) or (v and label in chosen and v != "Default Title"))
            attributes.extend((label, value) for value in kept)

    for index, label in columns.attributes.items():
        add(label, shared(index))
    for name, value in columns.options:
        add(label_of(cell_text(first[name])), shared(value), one_only=True)
    for index, label in columns.metafields.items():
        add(label, shared(index), one_only=True)
    if columns.packed is not None:
        for name, value in _PACKED.findall(cell_text(first[columns.packed])[:_LONGEST_CELL]):
            add(label_of(name), value.strip('"'))
    titles = [title for row in rows if columns.title is not None and (title := _line(row.cells[columns.title]))]
    return Product(_common(titles), attributes, "" if columns.text is None else cell_text(first[columns.text]))


def _values(label: str, cell: str) -> list[str]:
    if label == BRAND:  # A name may hold a comma.
        return [_line(cell)]
    cell = cell[:_LONGEST_CELL] if "&" not in cell else "\n".join(as_lines(cell[:_LONGEST_CELL]))
    if label == CATEGORY:
        return split_values(cell.replace("Default Category/", ">").replace("/", ">"))
    return split_values(cell if " " in cell else cell.replace("_", " "))  # Etsy joins a tag's words with underscores.


def _line(cell: Any) -> str:
    text = cell_text(cell)[:_LONGEST_CELL]
    return " ".join(as_lines(text) if "&" in text or "<" in text else text.split())


def _common(titles: Sequence[str]) -> str:
    """The words that all the variants' titles have."""
    if len(titles) < 2:
        return "".join(titles)
    others = [set(title.split()) for title in titles[1:]]
    return " ".join(word for word in titles[0].split() if all(word in other for other in others))
