"""The small tables of a study, read by their columns' names."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from apex_tf.data.tables.base import Row, Table, cell_text
from apex_tf.data.tables.formats import open_table
from apex_tf.errors import UserError

SUMMARY_ADVICE = "If that row sums others up, delete it"


def open_records(path: str | os.PathLike[str], names: Sequence[str]) -> Table:
    """`names` tell the header from a title above it."""
    return open_table(Path(path).expanduser(), names)


def sound_rows(table: Table) -> Iterator[Row]:
    """With every cell as trimmed text. A row that was skipped would change a study's figures, so none is."""
    for row in table.rows():
        if row.problem:
            raise fault(table, row, row.problem)
        yield row._replace(cells=[cell_text(cell).strip() for cell in row.cells])


def fault(table: Table, row: Row, problem: str) -> UserError:
    return UserError(f"{table.path}, line {row.line}, has {problem}.")
