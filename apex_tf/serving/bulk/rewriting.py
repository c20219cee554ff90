"""Rewrites a column of a file."""

import functools
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from apex_tf.config import OutputSettings
from apex_tf.data.sentences.reading import cell_problem, open_texts
from apex_tf.data.tables.base import cell_text
from apex_tf.data.tables.formats import check_output
from apex_tf.folder import ModelFolder
from apex_tf.serving.bulk.filling import fill_file
from apex_tf.serving.bulk.placing import Placing
from apex_tf.serving.bulk.tasks import FILLED, Task, as_json
from apex_tf.serving.caller import Result
from apex_tf.serving.protocol import ERROR, Rewrite
from apex_tf.serving.rewriter import Rewriter


def rewrite_file(
    folder: ModelFolder,
    data: Path,
    output: Path,
    text_column: str,
    choices: str,
    placing_settings: OutputSettings,
    open_rewriter: Callable[[], Rewriter],
) -> None:
    """`output` gets the rows of `data`, with the rewrite, a status and the request in further columns."""
    attributes = folder.attributes()
    table, text = open_texts(data, text_column, attributes.values, folder.config().text_column)
    placing = Placing.plan(table, None, 1, placing_settings, escapes=False)
    check_output(table, output, placing.columns)
    spelled = as_json(dict(attributes.choices[label - 1] for label in attributes.chosen(choices) if label))
    read = functools.partial(_tasks, placing, text, choices, spelled)
    fill_file(folder, placing, output, [text, spelled, placing_settings], read, open_rewriter)


def _tasks(placing: Placing, text: int, choices: str, spelled: str, skipped: int) -> Iterator[Task]:
    for row in itertools.islice(placing.table.rows(), skipped, None):
        if problem := row.problem or cell_problem(row.cells[text]):
            yield Task(row.line, 1, Result([], ERROR + problem))
        elif not placing.has_room(row, placing.occupied):
            yield Task(row.line, 1, Result([], FILLED))
        else:
            yield Task(row.line, 1, Rewrite(cell_text(row.cells[text]), choices), spelled)
