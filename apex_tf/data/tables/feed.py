"""Google Merchant feeds in XML: RSS or Atom."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from apex_tf.data.tables.base import ABSENT, Changes, Generated, Row, Table, cell_text, changed, column_key
from apex_tf.errors import UserError

GOOGLE = "http://base.google.com/ns/1.0"
RSS_START = f'<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0" xmlns:g="{GOOGLE}">\n<channel>\n'
RSS_END = "</channel>\n</rss>\n"

_CONTAINERS, _ITEMS = ("rss", "channel", "feed"), ("item", "entry")
_ALIASES = {"summary": "description"}  # Atom's name.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Feed(Table):
    """An item is a row. An element that is repeated or has parts reads as its texts joined, as in a text feed."""

    def __init__(self, path: Path) -> None:
        self.path, self.lines, self.separator = path, 0, ","
        names: dict[str, None] = {}
        for item in self._items():
            names |= dict.fromkeys(map(_column, item.iterchildren("{*}*")))
            self.lines = item.sourceline
        if not names:
            raise UserError(f"{path} has no <item> or <entry>: it is not a Google Merchant feed.")
        self.columns = list(names)

    def rows(self) -> Iterator[Row]:
        for item in self._items():
            cells: dict[str, str] = {}
            for child in item.iterchildren("{*}*"):
                name, text = _column(child), _text(child)
                cells[name] = f"{cells[name]},{text}" if cells.get(name) else text
            yield Row(item.sourceline, [cells.get(name, ABSENT) for name in self.columns])

    def copy(self, path: Path, columns: Sequence[str], changes: Iterable[Changes]) -> None:
        """The same document, comments and all, with the changed elements."""
        remaining = iter(changes)
        with etree.xmlfile(str(path), encoding="UTF-8") as output:
            output.write_declaration()
            opened: list[Any] = []
            for event, element in self._parts():
                if event == "open":
                    known = {} if element.getparent() is None else element.getparent().nsmap
                    spaces = {prefix: uri for prefix, uri in element.nsmap.items() if prefix not in known}
                    opened.append(output.element(element.tag, dict(element.attrib), spaces))
                    opened[-1].__enter__()
                    output.write("\n")
                elif event == "close":
                    opened.pop().__exit__(None, None, None)
                elif opened:
                    if _name(element) in _ITEMS:
                        _change(element, {columns[index]: cell for index, cell in next(remaining).items()})
                    output.write(element, "\n", with_tail=False)
        next(remaining, None)  # Lets their source finish.

    def _items(self) -> Iterator[Any]:
        return (element for event, element in self._parts() if event == "whole" and _name(element) in _ITEMS)

    def _parts(self) -> Iterator[tuple[str, Any]]:
        """Containers "open" and "close"; what they hold comes "whole", and is then forgotten."""
        depth = 0  # Below the innermost container.
        try:
            with self.path.open("rb") as file:
                for event, element in etree.iterparse(file, ("start", "end", "comment"), resolve_entities="internal"):
                    if not depth and _name(element) in _CONTAINERS:
                        yield "open" if event == "start" else "close", element
                        continue
                    depth += {"start": 1, "end": -1, "comment": 0}[event]
                    if not depth:
                        yield "whole", element
                        while element.getparent() is not None and element.getprevious() is not None:
                            del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise UserError(f"{self.path} is not well-formed XML: {error.msg}. Write a bare & as &amp;.") from None


def item_of(cells: Mapping[str, str]) -> str:
    """One item of a feed that begins with `RSS_START`."""
    item = etree.Element("item", nsmap={"g": GOOGLE})
    _change(item, cells)
    return etree.tostring(item, encoding="unicode").replace(f' xmlns:g="{GOOGLE}"', "", 1) + "\n"


def save(table: Table, path: Path, columns: Sequence[str], changes: Iterable[Changes]) -> None:
    if isinstance(table, Feed):
        table.copy(path, columns, changes)
        return
    with path.open("w", encoding="utf-8") as file:
        file.write(RSS_START)
        for row, change in zip(table.rows(), changes, strict=True):
            cells = dict(zip(columns, map(cell_text, changed(row, change, len(columns))), strict=True))
            file.write(item_of(cells | {"unread": table.separator.join(row.surplus)}))
        file.write(RSS_END)


def is_element_name(column: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][\w ]*", column.removeprefix("g:")))


def _change(item: Any, cells: Mapping[str, str]) -> None:
    """An empty cell is no element."""
    present = {column_key(_column(child)): child for child in item.iterchildren("{*}*")}
    for name, cell in cells.items():
        if (old := present.get(column_key(name))) is not None:
            item.remove(old)
        if not cell:
            continue
        name = name.removeprefix("g:").lower().replace(" ", "_")
        element = etree.SubElement(item, name if name.startswith("generated") else f"{{{GOOGLE}}}{name}")
        if isinstance(cell, Generated):
            etree.SubElement(element, f"{{{GOOGLE}}}digital_source_type").text = "trained_algorithmic_media"
            element = etree.SubElement(element, f"{{{GOOGLE}}}content")
        element.text = _NOT_XML.sub(" ", cell)
        item[-1].tail = item.text


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _column(element: Any) -> str:
    return _ALIASES.get(_name(element), _name(element))


def _text(element: Any) -> str:
    with contextlib.suppress(KeyError):
        return element.attrib["href"]  # Atom's link.
    return ":".join(filter(None, map(str.strip, element.itertext("{*}*")))) if len(element) else element.text or ""
