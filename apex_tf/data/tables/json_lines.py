"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from apex_tf.data.tables.base import ABSENT, Changes, Row, Table, as_flat, changed, column_key
from apex_tf.data.tables.text import TextFile
from apex_tf.errors import UserError

_MOST_KEYS = 2_000
UNREAD = "unread"  # The key under which the output keeps what fitted no column.


class JsonLines(Table):
    """Keys that differ only in case, spaces or underscores are one column, spelled as on the first line that has it."""

    def __init__(self, file: TextFile) -> None:
        self.path, self.lines, self._file = file.path, file.count, file
        self.columns, self._index = [], dict[str, int]()
        by_key: dict[str, int] = {}
        problem = ""
        for number, _, record in self._records():
            if isinstance(record, str):
                problem = problem or f"{self.path}, line {number}, has {record}."
                continue
            for name in (name for name in record if name not in self._index):
                self._index[name] = by_key.setdefault(column_key(name), len(by_key))
                self.columns += [name] * (len(by_key) - len(self.columns))
            if len(self._index) > _MOST_KEYS:
                raise UserError(
                    f"{self.path} has more than {_MOST_KEYS:,} different keys. Give each line the same ones."
                )
        if not self.columns:
            raise UserError(problem or f"{self.path} has only empty objects.")

    def rows(self) -> Iterator[Row]:
        for number, line, record in self._records():
            cells: list[Any] = [ABSENT] * len(self.columns)
            if isinstance(record, str):
                yield Row(number, cells, record, [line.strip()])
                continue
            for name, value in record.items():
                cells[self._index[name]] = value
            yield Row(number, cells)

    def originals(self) -> Iterator[dict[str, Any]]:
        return (record if isinstance(record, dict) else {} for _, _, record in self._records())

    def _records(self) -> Iterator[tuple[int, str, dict[str, Any] | str]]:
        """Each line with its object, or with what is wrong with it."""
        for number, line in enumerate(self._file.lines(), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                yield number, line, f"invalid JSON ({getattr(error, 'msg', 'too large').removesuffix(' at')})"
            else:
                yield number, line, record if isinstance(record, dict) else "JSON that is not an object"


def save(table: Table, path: Path, columns: Sequence[str], changes: Iterable[Changes]) -> None:
    originals = table.originals() if isinstance(table, JsonLines) else None
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for row, change in zip(table.rows(), changes, strict=True):
            if originals:
                record = next(originals) | {columns[index]: as_flat(cell) for index, cell in change.items()}
            else:
                cells = changed(row, {index: as_flat(cell) for index, cell in change.items()}, len(columns))
                record = {name: cell for name, cell in zip(columns, cells, strict=True) if cell is not ABSENT}
            if row.surplus:
                record[UNREAD] = list(row.surplus)
            print(json.dumps(record, ensure_ascii=False, default=str), file=file)
