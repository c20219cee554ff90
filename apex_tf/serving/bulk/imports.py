"""The file that goes back into the shop: only the changed products, so that no stale price or stock returns."""

import contextlib
import glob
import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from apex_tf.data.layouts import Layout
from apex_tf.data.shop.markup import as_html
from apex_tf.data.shop.platforms import MERCHANT, Platform
from apex_tf.data.tables.base import Generated, Row, cell_text, column_key
from apex_tf.data.tables.delimited import inert, line_of
from apex_tf.data.tables.formats import whole_or_nothing
from apex_tf.errors import UserError
from apex_tf.serving.bulk.journal import Outcome
from apex_tf.serving.bulk.placing import STRUCTURED, Placing

log = logging.getLogger(__name__)


class ImportFile:
    """`out.csv` gets `out.import.csv`, then `out.import-2.csv` and so on where the platform limits a file's size."""

    def __init__(self, layout: Layout, placing: Placing, platform: Platform, output: Path) -> None:
        self._placing, self._platform, self._output = placing, platform, output
        self._layout, self._table = layout, (table := layout.table)
        self._identity = {name: index for name in platform.identity if (index := table.find([name])) is not None}
        self._suffix = ".csv" if platform is not MERCHANT else ".xml" if output.suffix.lower() == ".xml" else ".tsv"
        self._column, self._is_html = STRUCTURED if platform is MERCHANT else platform.text, platform.html
        self._occupied = [i for name in (platform.text, STRUCTURED) if (i := table.find([name])) is not None]
        if placing.target is not None and column_key(chosen := placing.columns[placing.target]) != column_key(
            self._column
        ):
            self._column, self._is_html, self._occupied = chosen, placing.is_html, list(placing.occupied)
        self._names = [*self._identity, self._column]
        self.products = self.kept = self.scattered = 0
        if any(path.samefile(table.path) for path in self._earlier_parts()):
            raise UserError(f"{table.path} has the name of {output}'s import file. Give --output another name.")

    def write(self, outcomes: Iterable[Outcome]) -> None:
        if obstacle := self._obstacle():
            log.warning("No import file: %s.", obstacle)
            outcomes = ()
        start, end = self._frame()
        paths: list[Path] = []
        with contextlib.ExitStack() as whole:
            for _, blocks in itertools.groupby(self._numbered(outcomes, len(start + end)), key=lambda pair: pair[0]):
                paths.append(self._output.with_suffix(f".import{f'-{len(paths) + 1}' * bool(paths)}{self._suffix}"))
                with whole.enter_context(whole_or_nothing(paths[-1])).open("wb") as file:
                    file.writelines(itertools.chain([start], (block for _, block in blocks), [end]))
        for stale in set(self._earlier_parts()) - set(paths):
            stale.unlink()
        self._report(paths)

    def _report(self, paths: list[Path]) -> None:
        if paths:
            log.info(
                "To import into %s: %s (products: %d).", self._platform.name, ", ".join(map(str, paths)), self.products
            )
        if self.kept:
            log.info("Not for import, as they have a description (--overwrite replaces it): %d.", self.kept)
        if self.scattered:
            log.warning(
                "Not for import, as some of their rows are broken or stand apart: %d. %s would delete the variants "
                "that a file lacks. Export those products again, and do not sort the rows.",
                *(self.scattered, self._platform.name),
            )

    def _strays(self) -> set[str]:
        """The handles of rows that are cut off from their products."""
        if self._platform.import_rows != "variants":
            return set()
        return {self._handle(rows[0]) for rows, product, _ in self._layout.records() if product is None}

    def _handle(self, row: Row) -> str:
        return cell_text(row.cells[self._identity[self._platform.group]]).strip().strip('"')

    def _obstacle(self) -> str:
        platform = self._platform
        needed = (
            platform.identity[:4] if platform.import_rows == "variants" else platform.identity[: not self._identity]
        )
        if missing := [name for name in needed if name not in self._identity]:
            return f"without the column {missing[0]}, an import could harm the products"
        if column_key(self._column) in map(column_key, self._identity):
            return f"{self._column} identifies the products"
        if self._occupied or self._column == STRUCTURED:
            return ""
        if self._column != platform.text:
            return f"{self._column} is no column of the export"
        if self._placing.overwrite:
            return ""
        return (
            f"the export has no column {self._column}, so it may replace descriptions. Add that column, or --overwrite"
        )

    def _frame(self) -> tuple[bytes, bytes]:
        if self._suffix == ".xml":
            from apex_tf.data.tables import feed

            return feed.RSS_START.encode(), feed.RSS_END.encode()
        return self._line(self._names), b""

    def _numbered(self, outcomes: Iterable[Outcome], frame: int) -> Iterator[tuple[int, bytes]]:
        """Each product's lines with the number of their file. A product is never split."""
        rows, part, size, strays = self._table.rows(), 0, frame, self._strays()
        for outcome in outcomes:
            own = list(itertools.islice(rows, outcome.rows))
            if not outcome.texts or not any(
                cell_text(own[0].cells[index]).strip() for index in self._identity.values()
            ):
                continue
            if not (block := b"".join(map(self._line, self._cells(own, outcome.texts[0])))):
                self.kept += 1
                continue
            if strays and self._handle(own[0]) in strays:
                self.scattered += 1
                continue
            if size + len(block) > (self._platform.import_bytes or size + len(block)):
                part, size = part + 1, frame
            size += len(block)
            self.products += 1
            yield part, block

    def _cells(self, rows: list[Row], text: str) -> Iterator[list[str]]:
        which = self._platform.import_rows
        text = Generated(text) if self._column == STRUCTURED else as_html(text) if self._is_html else inert(text)
        for number, row in enumerate(rows[:1] if which == "first" else rows):
            identity = [cell_text(row.cells[index]) for index in self._identity.values()]
            if not self._placing.has_room(row if which == "each" else rows[0], self._occupied):
                continue
            if which == "each" or not number:
                yield [*identity, text]
            elif any(identity[2:]):  # A row that only adds a picture is no variant.
                yield [*identity, ""]

    def _line(self, cells: list[str]) -> bytes:
        if self._suffix == ".xml":
            from apex_tf.data.tables import feed

            return feed.item_of(dict(zip(self._names, cells, strict=True))).encode()
        cells = [inert(cell) if isinstance(cell, Generated) else cell for cell in cells]
        return line_of(cells, "\t" if self._suffix == ".tsv" else ",").encode(errors="backslashreplace")

    def _earlier_parts(self) -> list[Path]:
        pattern = re.escape(self._output.stem) + r"\.import(-\d+)?" + re.escape(self._suffix)
        candidates = self._output.parent.glob(f"{glob.escape(self._output.stem)}.import*")
        return [path for path in candidates if re.fullmatch(pattern, path.name)]
