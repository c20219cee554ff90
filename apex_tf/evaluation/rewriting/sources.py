"""The sentences that a rewriter is scored on, what is asked for each, and any system's outputs for them."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from apex_tf.data.items import wording
from apex_tf.data.sentences.attributes import Attributes
from apex_tf.data.sentences.reading import LabelledFile, open_texts
from apex_tf.data.tables.base import cell_text
from apex_tf.data.tables.formats import require_file
from apex_tf.errors import UserError
from apex_tf.evaluation.outputs import OUTPUT_NAMES, is_plain_text, lines_for

log = logging.getLogger(__name__)


class Case(NamedTuple):
    row: int  # Among the file's.
    text: str
    had: tuple[int, ...]  # Labels; 0 where unknown.
    wanted: tuple[int, ...]  # Labels; 0 where the attribute is to stay.
    references: tuple[str, ...]


def cases_of(file: LabelledFile, attributes: Attributes, choices: str = "") -> list[Case]:
    """Each row that lacks the `choices`. With none, each of a row's labels is to become its attribute's next value."""
    chosen, cases = attributes.chosen(choices) if choices else None, []
    for number, row in enumerate(file.rows):
        had = attributes.labels(row.values)
        wanted = chosen or tuple(map(attributes.next_label, had))
        if any(label and label != own for label, own in zip(wanted, had, strict=True)):
            cases.append(Case(number, row.text, had, wanted, row.references))
    if not cases:
        raise UserError(f"{file.path} has no row with a label to change. The known ones are {attributes}.")
    if left := len(file.rows) - len(cases):
        log.info("%d of the rows have no label to change, and are left out.", left)
    return cases


def read_rewrites(path: Path, file: LabelledFile, cases: Sequence[Case], text_column: str = "") -> list[str]:
    """For each case; empty where there is none. `path` has a text a line, or the sources and a column of outputs."""
    require_file(path)
    if is_plain_text(path):
        lines = lines_for(path, [len(file.rows), len(cases)])
        if lines is None:
            raise UserError(f"{path} needs a line for each of the {len(file.rows):,} rows of {file.path}.")
        texts = [lines[case.row] for case in cases] if len(lines) == len(file.rows) else lines
    else:
        table, source = open_texts(path, "", OUTPUT_NAMES, text_column)
        if (output := table.find(OUTPUT_NAMES)) is None:
            raise UserError(f"{path} has no column called {', '.join(OUTPUT_NAMES)}. It has: {table.listed()}.")
        rows = [(cell_text(row.cells[source]), cell_text(row.cells[output])) for row in table.rows() if not row.problem]
        exact, alike = dict(rows), {wording(text): rewrite for text, rewrite in rows}
        texts = [exact.get(case.text) or alike.get(wording(case.text), "") for case in cases]
    if not any(texts):
        raise UserError(f"{path} has no text for any row of {file.path}. Check that the two files belong together.")
    return texts
