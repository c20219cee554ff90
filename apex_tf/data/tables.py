"""CSV and JSON Lines files as rows of named cells, read and written back."""

import csv
import io
import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import chardet

from apex_tf.errors import UserError

# What English and Chinese files are saved in.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252"]
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # Rows. Titles and notes may come first.
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Row(NamedTuple):
    line: int
    cells: list[Any]  # One for each of the table's columns; `ABSENT` where a JSON line lacks the key.


ABSENT = ...


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[Row]
    separator: str | None  # None for JSON Lines.


def column_key(name: str) -> str:
    """Column names match whatever their letter case, spaces and underscores."""
    return "".join(name.replace("_", " ").casefold().split())


def read_table(path: Path, header_score: Callable[[Sequence[str]], int]) -> Table:
    """Reads a whole file. A CSV file's header is the first row, under any separator, with the best `header_score`."""
    if not path.is_file():
        raise UserError(f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist.")
    content = path.read_bytes()
    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = content.decode(encoding or "")
    except (LookupError, UnicodeError):
        raise UserError(f"{path} is not a text file in one encoding. Save it as CSV or JSON Lines, in UTF-8.") from None
    if not text.strip():
        raise UserError(f"{path} is empty.")
    is_json = path.suffix.lower() in _JSON_SUFFIXES or text.lstrip().startswith("{")
    table = _read_json_lines(path, text) if is_json else _read_csv(path, text, header_score)
    if not table.rows:
        raise UserError(f"{path} has no rows below its header.")
    return table


def write_table(table: Table, path: Path, columns: Sequence[str], cells: Iterable[Sequence[str]]) -> None:
    """Writes `table` with more `columns`, whole or not at all. The suffix of `path` picks the format."""
    if path.suffix.lower() not in (".csv", ".tsv", *_JSON_SUFFIXES):
        raise UserError(f"{path} needs a name that ends in .csv, .tsv or .jsonl.")
    if path.exists() and path.samefile(table.path):
        raise UserError(f"{path} is the input file. Give --output another name.")
    if taken := [name for name in table.columns if name in columns]:
        raise UserError(f"{table.path} already has a column {taken[0]}. Rename or remove it.")
    header, is_json = [*table.columns, *columns], path.suffix.lower() in _JSON_SUFFIXES
    if is_json and len(set(header)) < len(header):
        raise UserError(f"{table.path} has two columns of one name, which JSON cannot hold. Write a .csv file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        # Excel needs the byte order mark to read CSV as UTF-8.
        with partial.open(
            "w", encoding="utf-8" if is_json else "utf-8-sig", errors="backslashreplace", newline=""
        ) as file:
            writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else table.separator or ",")
            if not is_json:
                writer.writerow(header)
            for row, added in zip(table.rows, cells, strict=True):
                if is_json:
                    pairs = zip(header, [*row.cells, *added], strict=True)
                    print(json.dumps({k: v for k, v in pairs if v is not ABSENT}, ensure_ascii=False), file=file)
                else:
                    writer.writerow([*map(_as_cell, row.cells), *map(_as_inert_text, added)])
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _as_cell(value: Any) -> str:
    if value is ABSENT or value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_inert_text(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _read_json_lines(path: Path, text: str) -> Table:
    if text.lstrip().startswith("["):
        raise UserError(f"{path} is one JSON list. Save it as JSON Lines: one object a line, with no list around them.")
    records = {}
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            records[number] = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large").removesuffix(" at")
            raise UserError(
                f"{path}, line {number}, is not valid JSON ({cause}); each line must be one object."
            ) from None
        if not isinstance(records[number], dict):
            raise UserError(
                f'{path}, line {number}, is not a JSON object such as {{"keywords": [...], "text": "..."}}.'
            )
    columns = list(dict.fromkeys(itertools.chain.from_iterable(records.values())))
    rows = [Row(number, [record.get(name, ABSENT) for name in columns]) for number, record in records.items()]
    return Table(path, columns, rows, None)


def _read_csv(path: Path, text: str, header_score: Callable[[Sequence[str]], int]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline="").readlines()
    _, separator, start, columns = max(
        (
            ((header_score(cells), sum(map(bool, cells)) * (not header_score(cells))), separator, index, cells)
            for index, line in enumerate(itertools.islice(lines, _HEADER_WITHIN))
            for separator in _SEPARATORS
            for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
        ),
        key=lambda candidate: candidate[0],
    )
    rows = []
    for line, cells in _records(path, lines, start + 1, separator):
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise UserError(
                f"{path}, line {line}, has {len(cells)} cells but the header has {len(columns)}: "
                f"put quotes around a cell that holds {separator!r}."
            )
        if any(cell.strip() for cell in cells) and cells != columns:
            rows.append(Row(line, (cells + [""] * len(columns))[: len(columns)]))
    return Table(path, columns, rows, separator)


def _records(path: Path, lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    # `a, "b, c"` is how people type a row; a header written that way tells us to expect it.
    spaced = f"{separator} " in lines[start - 1]
    reader = csv.reader(itertools.islice(lines, start, None), delimiter=separator, skipinitialspace=spaced, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f'{path}, line {line}, has a stray quote ({error}): write a quote inside a cell as "".'
        ) from None
