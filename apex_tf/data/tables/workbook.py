"""Excel workbooks."""

import contextlib
import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from apex_tf.data.tables.base import (
    ABSENT,
    HEADER_WITHIN,
    Changes,
    HeaderScore,
    Row,
    Table,
    as_flat,
    cell_text,
    changed,
    header_rank,
)
from apex_tf.errors import UserError

MOST_ROWS, _LONGEST_CELL = 1_048_576, 32_767  # Excel's limits.
_SMALL = 5_000_000  # Bytes of a workbook that is edited in memory, which keeps its links, notes and layout.
_STYLES = ("number_format", "font", "fill", "alignment", "border")


class Workbook(Table):
    """The sheet whose header has the most known names. A cell reads as Excel shows it: 7 formatted 000 is "007"."""

    def __init__(self, path: Path, score: HeaderScore) -> None:
        self.path = path
        with self._opened(formulas=False) as book:
            candidates = [
                (header_rank(cells, score), sheet.title, number, cells, sheet.max_row or 0)
                for sheet in book.worksheets
                for number, cells in enumerate(itertools.islice(map(_texts, _rows_of(sheet)), HEADER_WITHIN), 1)
                if any(cells)
            ]
        if not candidates:
            raise UserError(f"{path} is empty.")
        _, self._sheet, self._header_line, self.columns, self.lines = max(candidates, key=lambda each: each[0])

    def rows(self) -> Iterator[Row]:
        width = len(self.columns)
        with self._opened(formulas=False) as book:
            for number, cells in enumerate(map(_texts, _rows_of(book[self._sheet])), 1):
                if number > self._header_line and any(map(str.strip, cells)) and cells != self.columns:
                    yield Row(number, (cells + [""] * width)[:width], surplus=cells[width:])

    def copy(self, path: Path, columns: Sequence[str], changes: Iterable[Changes]) -> None:
        """Every sheet, with each cell in its place, so that formulas still point at the right ones."""
        width = len(self.columns)
        shift = max((len(row.surplus) for row in self.rows()), default=0)  # Cells may stand beyond the header.
        lines = itertools.chain([self._header_line], (row.line for row in self.rows()))
        edits = (
            (line, {index + shift * (index >= width): as_flat(text) for index, text in change.items()})
            for line, change in zip(
                lines, itertools.chain([dict(enumerate(columns[width:], width))], changes), strict=True
            )
        )
        (self._edit if self.path.stat().st_size <= _SMALL else self._stream)(edits).save(path)

    def _edit(self, edits: Iterator[tuple[int, Changes]]) -> Any:
        with self._opened(formulas=True, read_only=False) as book:
            for line, change in edits:
                for index, text in change.items():
                    _set_text(book[self._sheet].cell(line, index + 1), text, line)
        return book

    def _stream(self, edits: Iterator[tuple[int, Changes]]) -> Any:
        """Only the cells and their formats."""
        output = openpyxl.Workbook(write_only=True)
        with self._opened(formulas=True) as book:
            line, change = next(edits)
            for source in book.worksheets:
                sheet = output.create_sheet(source.title)
                sheet.sheet_state = source.sheet_state
                for number, row in enumerate(_rows_of(source), 1):
                    cells = [_copied(sheet, cell) for cell in row]
                    if source.title == self._sheet and number == line:
                        cells += [None] * (max(change) + 1 - len(cells))
                        for index, text in change.items():
                            cells[index] = _text_cell(sheet, text, number)
                        line, change = next(edits, (0, {}))
                    sheet.append(cells)
        return output

    @contextlib.contextmanager
    def _opened(self, formulas: bool, read_only: bool = True) -> Iterator[Any]:
        try:
            with self.path.open("rb") as file:
                with warnings.catch_warnings(action="ignore"):  # About Excel's features that a table does not need.
                    book = openpyxl.load_workbook(
                        file, read_only=read_only, rich_text=not read_only, data_only=not formulas
                    )
                yield book
        except (zipfile.BadZipFile, KeyError, SyntaxError):
            raise UserError(f"{self.path} is not a readable Excel workbook. Save it again as .xlsx or CSV.") from None


def save(table: Table, path: Path, columns: Sequence[str], changes: Iterable[Changes]) -> None:
    if isinstance(table, Workbook):
        table.copy(path, columns, changes)
        return
    output = openpyxl.Workbook(write_only=True)
    sheet = output.create_sheet("Products")
    try:
        sheet.append([_text_cell(sheet, name, 1) for name in columns])
        for number, (row, change) in enumerate(zip(table.rows(), changes, strict=True), 2):
            if number > MOST_ROWS:
                raise UserError(f"{table.path} has more rows than a sheet holds ({MOST_ROWS:,}). Write a .csv file.")
            cells = [*changed(row, change, len(columns)), *row.surplus]
            sheet.append([None if c is ABSENT else _text_cell(sheet, as_flat(cell_text(c)), row.line) for c in cells])
    finally:
        output.save(path)  # Also removes the library's temporary files.


def _rows_of(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    return sheet.iter_rows()


def _texts(row: Sequence[Any]) -> list[str]:
    texts = list(map(_shown, row))
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and "%" in (cell.number_format or ""):
        return f"{100 * value:g}%"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, int | float) and float(value).is_integer():
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0
        return str(int(value)).zfill(digits)
    return "" if value is None else str(value)


def _copied(sheet: Any, source: Any) -> Any:
    if source.value is None:
        return None
    cell = WriteOnlyCell(sheet, source.value)
    cell.data_type = source.data_type
    for style in _STYLES if source.has_style else ():
        setattr(cell, style, getattr(source, style))
    return cell


def _text_cell(sheet: Any, text: str, line: int) -> Any:
    return _set_text(WriteOnlyCell(sheet), text, line)


def _set_text(cell: Any, text: str, line: int) -> Any:
    """Typed as text, so that it keeps its leading zeros and never runs as a formula."""
    if len(text) > _LONGEST_CELL or ILLEGAL_CHARACTERS_RE.search(text):
        raise UserError(f"Line {line} has a cell too long for Excel, or with a control character. Write a .csv file.")
    cell.value = text or None
    cell.data_type = "s" if text else "n"
    return cell
