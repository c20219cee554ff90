"""Where a product's texts go in the output: in columns of their own and, if asked, in one of the shop's."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from apex_tf.config import OutputSettings
from apex_tf.data.shop.columns import Columns
from apex_tf.data.shop.markup import as_html, is_blank
from apex_tf.data.shop.platforms import MERCHANT, Platform
from apex_tf.data.tables.base import Changes, Generated, Row, Table, cell_text, column_key
from apex_tf.errors import UserError
from apex_tf.serving.bulk.journal import Outcome

VARIANT = "skipped: a variant of a product on another row"
STRUCTURED = "structured_description"


@dataclass(frozen=True)
class Placing:
    table: Table
    platform: Platform | None
    num: int  # Texts a product.
    columns: list[str]  # The output's.
    first: int  # The index of `generated`. The further texts, the status and the request follow, and end the row.
    target: int | None  # That of --output_column.
    occupied: Sequence[int]  # The input's columns that must be blank for a text to go there.
    is_html: bool
    overwrite: bool

    @classmethod
    def plan(cls, table: Table, shop: Columns | None, num: int, settings: OutputSettings, escapes: bool = True) -> Self:
        """`shop` has a catalogue's columns. With `escapes`, a text becomes HTML in a column that holds HTML."""
        name = settings.output_column
        added = ["generated", *(f"generated_{n}" for n in range(2, num + 1)), "generated_status", "generated_request"]
        if taken := [column for column in [*table.columns, name] if column_key(column) in map(column_key, added)]:
            where = "--output_column names" if taken[0] == name else f"{table.path} already has"
            raise UserError(f"{where} the column {taken[0]}, which the output adds. Rename or remove it.")
        platform = shop.platform if shop else None
        if settings.overwrite and not (name or platform):
            raise UserError("--overwrite needs --output_column, to say what to replace.")
        occupied = [table.find([name])]
        # Google wants generated text in an attribute of its own, and ignores that while there is a description.
        if platform is MERCHANT and column_key(name) in ("description", column_key(STRUCTURED)):
            name, occupied = STRUCTURED, [table.find([each]) for each in ("description", STRUCTURED)]
        index = table.find([name])
        new = [name] if name and index is None else []
        if new and name != STRUCTURED and (close := difflib.get_close_matches(name, table.columns, 1, cutoff=0.88)):
            raise UserError(f"{table.path} has no column {name}. Did you mean --output_column={close[0]!r}?")
        is_html = "html" in name.lower() or bool(shop and index is not None and shop.holds_html(table, index))
        columns = [*table.columns, *new, *added]
        target = len(table.columns) if new else index
        return cls(
            table,
            platform,
            num,
            columns,
            len(columns) - len(added),
            target,
            [i for i in occupied if i is not None],
            is_html and escapes,
            settings.overwrite,
        )

    def has_room(self, row: Row, columns: Sequence[int]) -> bool:
        return self.overwrite or all(is_blank(cell_text(row.cells[index])) for index in columns)

    def changes(self, outcomes: Iterable[Outcome]) -> Iterator[Changes]:
        """For each row of the input."""
        status = len(self.columns) - 2
        blank = dict.fromkeys(range(self.first, len(self.columns)), "")
        for outcome in outcomes:
            cells = (
                blank
                | dict(enumerate(outcome.texts, self.first))
                | {status: outcome.status, status + 1: outcome.request}
            )
            if outcome.texts and self.target is not None:
                if self.columns[self.target] == STRUCTURED:
                    cells |= dict.fromkeys(self.occupied, "") | {self.target: Generated(outcome.texts[0])}
                else:
                    cells[self.target] = as_html(outcome.texts[0]) if self.is_html else outcome.texts[0]
            yield cells
            yield from [blank | {status: VARIANT}] * (outcome.rows - 1)
