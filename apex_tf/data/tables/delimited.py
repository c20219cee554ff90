"""CSV and TSV."""

import collections
import csv
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from apex_tf.data.tables.base import HEADER_WITHIN, Changes, HeaderScore, Row, Table, as_flat, cell_text
from apex_tf.data.tables.base import header_rank as rank
from apex_tf.data.tables.text import TextFile

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 16_000_000  # Characters: a description may hold a picture.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
STRAY_QUOTE = 'a stray quote (write a quote inside a cell as "")'

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))


class Delimited(Table):
    def __init__(self, file: TextFile, score: HeaderScore) -> None:
        self.path, self.lines, self._file = file.path, file.count, file
        _, self.separator, self._header_line, line, self.columns = max(
            (
                (rank(cells, score), separator, number, line, cells)
                for number, line in enumerate(itertools.islice(file.lines(), HEADER_WITHIN), 1)
                for separator in _SEPARATORS
                for cells in csv.reader([line[:_LONGEST_CELL]], delimiter=separator, skipinitialspace=True)
            ),
            key=lambda candidate: candidate[0],
        )
        # `a, "b, c"` is how people type a row; a header written that way tells us to expect it.
        self._spaced = line.count(f"{self.separator} ") == line.count(self.separator) > 0

    def rows(self) -> Iterator[Row]:
        width = len(self.columns)
        for line, cells, problem in self._records():
            if not any(map(str.strip, cells)) or cells == self.columns:
                continue
            if len(cells) == width:
                yield Row(line, cells, problem)
            elif any(map(str.strip, cells[width:])):
                advice = f"more cells than the header (put quotes around a cell that holds {self.separator!r})"
                yield Row(line, cells[:width], problem or advice, cells[width:])
            else:
                yield Row(line, (cells + [""] * width)[:width], problem)

    def _records(self) -> Iterator[tuple[int, list[str], str]]:
        """A stray quote spoils its own line only: the lines that it swallowed are read again."""
        source = itertools.islice(self._file.lines(), self._header_line, None)
        again: collections.deque[str] = collections.deque()
        taken: list[str] = []

        def lines() -> Iterator[str]:
            while line := again.popleft() if again else next(source, ""):
                taken.append(line)
                yield line

        number = self._header_line + 1
        while True:
            try:
                for cells in csv.reader(lines(), delimiter=self.separator, skipinitialspace=self._spaced, strict=True):
                    yield number, cells, ""
                    number += len(taken)
                    taken.clear()
                return
            except csv.Error:
                cells = taken[0].rstrip("\r\n").split(self.separator)
                # Tab-separated feeds seldom quote at all, so a title may well begin with a quote.
                yield number, cells, "" if self.separator == "\t" and len(cells) == len(self.columns) else STRAY_QUOTE
                number += 1
                again.extendleft(reversed(taken[1:]))
                taken.clear()


def line_of(cells: Sequence[str], separator: str) -> str:
    """Between tabs, only a quote that opens a cell needs quoting; Google's feeds have bare ones further in."""
    anywhere = separator != "\t"
    quoted = [
        '"' + cell.replace('"', '""') + '"'
        if separator in cell or "\n" in cell or "\r" in cell or ('"' in cell and (anywhere or cell[0] == '"'))
        else cell
        for cell in cells
    ]
    return separator.join(quoted) + "\n"


def inert(cell: str) -> str:
    """So that no spreadsheet runs it."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else as_flat(cell)


def save(table: Table, path: Path, columns: Sequence[str], changes: Iterable[Changes], separator: str) -> None:
    # Excel needs the byte order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        file.write(line_of(columns, separator))
        for row, change in zip(table.rows(), changes, strict=True):
            cells = row.cells if isinstance(table, Delimited) else list(map(cell_text, row.cells))
            cells = [*cells, *[""] * (len(columns) - len(cells)), *row.surplus]
            for index, cell in change.items():
                cells[index] = inert(cell)
            file.write(line_of(cells, separator))
