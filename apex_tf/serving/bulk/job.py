"""The whole job: products to requests to texts, then the output and the shop's import file."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from apex_tf.config import ColumnSettings, OutputSettings, WriteSettings
from apex_tf.data.layouts import Layout
from apex_tf.data.shop.habits import Habits
from apex_tf.data.tables.formats import check_output
from apex_tf.folder import ModelFolder
from apex_tf.serving.bulk import twins
from apex_tf.serving.bulk.filling import CHUNK, fill_file
from apex_tf.serving.bulk.imports import ImportFile
from apex_tf.serving.bulk.placing import Placing
from apex_tf.serving.bulk.tasks import Task, read_tasks
from apex_tf.serving.writer import Writer

log = logging.getLogger(__name__)


def write_file(
    folder: ModelFolder,
    data: Path,
    output: Path,
    columns: ColumnSettings,
    settings: WriteSettings,
    placing_settings: OutputSettings,
    open_writer: Callable[[], Writer],
) -> None:
    """`output` gets the rows of `data`, with the texts, a status and the request in further columns."""
    layout = Layout(data, columns, need_text=False, trained=folder.require(rewrites=False).config())
    placing = Placing.plan(layout.table, layout.columns, settings.num, placing_settings)
    check_output(layout.table, output, placing.columns)
    imports = placing.platform and ImportFile(layout, placing, placing.platform, output)
    if placing.platform and (limit := placing.platform.max_chars):
        settings = dataclasses.replace(settings, max_chars=min(settings.max_chars or limit, limit))
    if layout.columns:
        log.info("%s", layout.describe(folder.habits() or Habits()))

    # An attribute list repeats a request for each of its references, and --diversity=0 asks for one text.
    parts_twins = settings.diversity != 0 and not layout.is_attribute_list
    fill_file(
        folder,
        placing,
        output,
        [columns, settings, placing_settings],
        functools.partial(_tasks, folder, layout, placing, settings, parts_twins),
        open_writer,
        revise=twins.tell_apart if parts_twins else None,
        afterwards=imports.write if imports else None,
    )


def _tasks(
    folder: ModelFolder, layout: Layout, placing: Placing, settings: WriteSettings, parts_twins: bool, done: int
) -> Iterator[Task]:
    tasks = read_tasks(folder, layout, placing, settings, done)
    return twins.with_twins_sampled(tasks, CHUNK) if parts_twins else tasks
