"""Opens a file in whichever format it has, and saves a table in the format that a name asks for."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from apex_tf.data.tables import delimited, json_lines
from apex_tf.data.tables.base import Changes, HeaderScore, Table, column_key
from apex_tf.data.tables.text import TextFile
from apex_tf.errors import UserError

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xml", *_JSON_SUFFIXES)


def require_file(path: Path) -> None:
    if not path.is_file():
        cause = (
            "is a folder, not a file" if path.is_dir() else "is not a plain file" if path.exists() else "does not exist"
        )
        raise UserError(f"{path} {cause}.")


def open_table(path: Path, names: Iterable[str]) -> Table:
    """`names` are those that its columns may have, to find the header below any title."""
    require_file(path)
    known = set(map(column_key, names)) - {""}
    table = _open(path, lambda cells: len(known & set(map(column_key, cells))))
    if next(table.rows(), None) is None:
        raise UserError(f"{path} has no rows below its header.")
    return table


def check_output(table: Table, path: Path, columns: Sequence[str]) -> None:
    """Refuses, before any work is done, what `save_table` could not write."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise UserError(f"{path} needs a name that ends in .csv, .tsv, .xlsx, .jsonl or .xml.")
    if path.is_dir() or (path.exists() and path.samefile(table.path)):
        raise UserError(f"{path} is {'a folder' if path.is_dir() else 'the input file'}. Give --output another name.")
    if suffix in (".xml", *_JSON_SUFFIXES) and len(set(columns)) < len(columns):
        raise UserError(f"{table.path} has two columns of one name, which {suffix} cannot hold. Write a .csv file.")
    if suffix == ".xml":
        from apex_tf.data.tables.feed import Feed, is_element_name

        if not isinstance(table, Feed) and (odd := [name for name in columns if not is_element_name(name)]):
            raise UserError(f"A feed cannot hold the column {odd[0]!r} of {table.path}. Write a .tsv or .csv file.")


def save_table(table: Table, name: Path, partial: Path, columns: Sequence[str], changes: Iterable[Changes]) -> None:
    """Writes `table` to `partial` in the format of `name`. `columns` begin with its own, and each row has `changes`."""
    suffix = name.suffix.lower()
    if suffix == ".xlsx":
        from apex_tf.data.tables import workbook

        workbook.save(table, partial, columns, changes)
    elif suffix == ".xml":
        from apex_tf.data.tables import feed

        feed.save(table, partial, columns, changes)
    elif suffix in _JSON_SUFFIXES:
        json_lines.save(table, partial, columns, changes)
    else:
        was_tsv = suffix == ".csv" and table.path.suffix.lower() == ".tsv"
        delimited.save(
            table, partial, columns, changes, "\t" if suffix == ".tsv" else "," if was_tsv else table.separator
        )


@contextlib.contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` once the block has ended well."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Waits until a file or a folder's listing is on the disk, so that it outlasts a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _open(path: Path, score: HeaderScore) -> Table:
    # Workbooks and feeds are imported when needed, as their libraries would slow `--help` down.
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        from apex_tf.data.tables.workbook import Workbook

        return Workbook(path, score)
    file = TextFile(path)
    start = next(filter(None, map(str.strip, file.lines())), "") if path.stat().st_size else ""
    if not start:
        raise UserError(f"{path} is empty.")
    if suffix == ".xml" or start.startswith(("<?xml", "<rss", "<feed")):
        from apex_tf.data.tables.feed import Feed

        return Feed(path)
    if suffix in _JSON_SUFFIXES and start.startswith("["):
        raise UserError(f"{path} is one JSON list. Save it as JSON Lines: one object a line, with no list around them.")
    if suffix in _JSON_SUFFIXES or start.startswith("{"):
        return json_lines.JsonLines(file)
    return delimited.Delimited(file, score)
