"""The whole job: products to requests to texts, then the output and the shop's import file."""

import contextlib
import dataclasses
import functools
import itertools
import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path

from apex_tf.config import ColumnSettings, OutputSettings, WriteSettings
from apex_tf.data.layouts import Layout
from apex_tf.data.shop.habits import Habits
from apex_tf.data.tables.formats import check_output, save_table, whole_or_nothing
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.progress import progress_bar
from apex_tf.serving.bulk import twins
from apex_tf.serving.bulk.ahead import run_ahead
from apex_tf.serving.bulk.imports import ImportFile
from apex_tf.serving.bulk.journal import Journal, Outcome, journal_for
from apex_tf.serving.bulk.placing import VARIANT, Placing
from apex_tf.serving.bulk.tasks import CONTRADICTED, Task, read_tasks
from apex_tf.serving.writer import Writer

log = logging.getLogger(__name__)

_CHUNK = 16_384  # Products between two saves.
_LARGE = 10_000  # Lines from which a second process, to read the file, pays for its start.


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
    layout = Layout(data, columns, need_text=False, trained=folder.config())
    placing = Placing.plan(layout, settings.num, placing_settings)
    check_output(layout.table, output, placing.columns)
    imports = placing.platform and ImportFile(placing, placing.platform, output)
    if placing.platform and (limit := placing.platform.max_chars):
        settings = dataclasses.replace(settings, max_chars=min(settings.max_chars or limit, limit))
    if layout.columns:
        log.info("%s", layout.describe(folder.habits() or Habits()))

    state, model = _state(data), sorted(map(_state, folder.exports.glob("*/saved_model.pb")))
    output.parent.mkdir(parents=True, exist_ok=True)
    with journal_for(output, repr([state, model, columns, settings, placing_settings])) as journal:
        if done := journal.products:
            log.info("Resuming after %s products.", f"{done:,}")
        read, statuses = functools.partial(_tasks, folder, placing, settings, done), Counter[str]()
        with (
            run_ahead(read) if layout.table.lines > _LARGE else contextlib.nullcontext(read()) as tasks,
            contextlib.closing(open_writer()) as writer,
            whole_or_nothing(output) as partial,
            contextlib.closing(_write(writer, tasks, journal, settings, layout)) as fresh,
        ):
            outcomes = _counted(itertools.chain(journal.outcomes(), fresh), statuses)
            try:
                save_table(layout.table, output, partial, placing.columns, placing.changes(outcomes))
            finally:
                if _state(data) != state:  # The texts might stand on the wrong rows.
                    raise UserError(f"{data} changed while it was being read. Run the command again.")
        log.info("Wrote %s: %s.", output, "; ".join(f"{count:,} {status}" for status, count in statuses.most_common()))
        if imports:
            imports.write(journal.outcomes())


def _state(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _parts_twins(layout: Layout, settings: WriteSettings) -> bool:
    """An attribute list repeats a request for each of its references, and --diversity=0 asks for one text."""
    return settings.diversity != 0 and not layout.is_attribute_list


def _tasks(folder: ModelFolder, placing: Placing, settings: WriteSettings, done: int) -> Iterator[Task]:
    tasks = read_tasks(folder, placing, settings, done)
    return twins.with_twins_sampled(tasks, _CHUNK) if _parts_twins(placing.layout, settings) else tasks


def _write(
    writer: Writer, tasks: Iterator[Task], journal: Journal, settings: WriteSettings, layout: Layout
) -> Generator[Outcome, None, None]:
    ahead, behind = itertools.tee(tasks)
    pairs = zip(behind, writer.answer((task.request for task in ahead), settings.num), strict=True)
    with progress_bar() as bar:
        progress = bar.add_task("Writing", total=layout.table.lines or None)
        while True:
            chunk = []
            for task, result in itertools.islice(pairs, _CHUNK):
                chunk.append((task, result))
                if len(chunk) % 256 == 1:
                    bar.update(progress, completed=task.line)
            if not chunk:
                return
            if _parts_twins(layout, settings):
                twins.tell_apart(writer, chunk, journal, settings.num)
            journal.add(outcomes := [task.outcome(result) for task, result in chunk])
            yield from outcomes


def _counted(outcomes: Iterable[Outcome], statuses: Counter[str]) -> Iterator[Outcome]:
    for outcome in outcomes:
        statuses[CONTRADICTED if outcome.status.startswith(CONTRADICTED) else outcome.status] += 1
        if outcome.rows > 1:
            statuses[VARIANT] += outcome.rows - 1
        yield outcome
