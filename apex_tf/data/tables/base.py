"""What all file formats have in common."""

import abc
import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from apex_tf.errors import UserError

ABSENT = ...  # The cell of a key that a JSON line or an XML item lacks.
HEADER_WITHIN = 30  # Rows. Titles and notes may come first.

HeaderScore = Callable[[Sequence[str]], int]


class Row(NamedTuple):
    line: int
    cells: list[Any]  # One for each of the table's columns.
    problem: str = ""  # Why the cells cannot be trusted.
    surplus: Sequence[str] = ()  # What fitted no column.


class Generated(str):
    """A description for Google Merchant, which wants generated text marked as such."""


Changes = Mapping[int, str]  # New cells of one row, by their index among the output's columns.


class Table(abc.ABC):
    path: Path
    columns: list[str]
    lines: int  # About how many, for a progress bar.
    separator = ","

    @abc.abstractmethod
    def rows(self) -> Iterator[Row]:
        """Reads the file anew, in constant memory. Empty rows are left out."""

    def find(self, names: Iterable[str]) -> int | None:
        """The column with the first of `names` that the table has."""
        keys = list(map(column_key, self.columns))
        for key in filter(None, map(column_key, names)):
            if keys.count(key) > 1:
                raise UserError(f"{self.path} has {keys.count(key)} columns called {key}. Rename all but one.")
            if key in keys:
                return keys.index(key)
        return None

    def named(self, name: str) -> int:
        if (index := self.find([name])) is None:
            raise UserError(f"{self.path} has no column {name}. It has: {self.listed()}.")
        return index

    def listed(self) -> str:
        return ", ".join(name[:40] for name in self.columns[:40] if name)


def column_key(name: str) -> str:
    """Column names match whatever their letter case, spaces, underscores and `g:` prefix."""
    return "".join(unicodedata.normalize("NFKC", name).replace("_", " ").casefold().split()).removeprefix("g:")


def header_rank(cells: Sequence[str], score: HeaderScore) -> tuple[int, int]:
    """The header is the first row with the most known names or, where none is known, with the most cells."""
    return score(cells), sum(map(bool, cells)) * (not score(cells))


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is ABSENT or value is None:
        return ""
    return json.dumps(value, ensure_ascii=False, default=str)


def changed(row: Row, changes: Changes, width: int) -> list[Any]:
    cells = row.cells + [ABSENT] * (width - len(row.cells))
    for index, cell in changes.items():
        cells[index] = cell
    return cells


def as_flat(cell: str) -> str:
    """How a text feed spells a description's two sub-attributes."""
    return 'trained_algorithmic_media:"{}"'.format(cell.replace('"', '""')) if isinstance(cell, Generated) else cell
