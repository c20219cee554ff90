"""Answers a file's requests and saves it with the texts, resumably and in constant memory."""

import contextlib
import functools
import itertools
import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

from apex_tf.data.tables.formats import save_table, whole_or_nothing
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.progress import progress_bar
from apex_tf.serving.bulk.ahead import run_ahead
from apex_tf.serving.bulk.journal import Journal, Outcome, journal_for
from apex_tf.serving.bulk.placing import VARIANT, Placing
from apex_tf.serving.bulk.tasks import CONTRADICTED, Task
from apex_tf.serving.caller import Caller, Result

log = logging.getLogger(__name__)

CHUNK = 16_384  # Products between two saves.
_LARGE = 10_000  # Lines from which a second process, to read the file, pays for its start.

Revise = Callable[[Any, list[tuple[Task, Result]], Journal, int], None]


def fill_file(
    folder: ModelFolder,
    placing: Placing,
    output: Path,
    options: object,
    read: Callable[[int], Iterator[Task]],
    open_caller: Callable[[], Caller],
    revise: Revise | None = None,
    afterwards: Callable[[Iterator[Outcome]], None] | None = None,
) -> None:
    """`read` gives the tasks after a number of them. A run resumes if the files and the `options` are the same.

    `revise` may change a chunk's results before they are kept, and `afterwards` gets them all.
    """
    table = placing.table
    state, model = _state(table.path), sorted(map(_state, folder.exports.glob("*/saved_model.pb")))
    output.parent.mkdir(parents=True, exist_ok=True)
    with journal_for(output, repr([state, model, options])) as journal:
        if done := journal.products:
            log.info("Resuming after %s products.", f"{done:,}")
        rest, statuses = functools.partial(read, done), Counter[str]()
        with (
            run_ahead(rest) if table.lines > _LARGE else contextlib.nullcontext(rest()) as tasks,
            contextlib.closing(open_caller()) as caller,
            whole_or_nothing(output) as partial,
            contextlib.closing(_answered(caller, tasks, journal, placing, revise)) as fresh,
        ):
            outcomes = _counted(itertools.chain(journal.outcomes(), fresh), statuses)
            try:
                save_table(table, output, partial, placing.columns, placing.changes(outcomes))
            finally:
                if _state(table.path) != state:  # The texts might stand on the wrong rows.
                    raise UserError(f"{table.path} changed while it was being read. Run the command again.")
        log.info("Wrote %s: %s.", output, "; ".join(f"{count:,} {status}" for status, count in statuses.most_common()))
        if afterwards:
            afterwards(journal.outcomes())


def _state(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _answered(
    caller: Caller, tasks: Iterator[Task], journal: Journal, placing: Placing, revise: Revise | None
) -> Generator[Outcome, None, None]:
    ahead, behind = itertools.tee(tasks)
    pairs = zip(behind, caller.answer((task.request for task in ahead), placing.num), strict=True)
    with progress_bar() as bar:
        progress = bar.add_task("Writing", total=placing.table.lines or None)
        while True:
            chunk = []
            for task, result in itertools.islice(pairs, CHUNK):
                chunk.append((task, result))
                if len(chunk) % 256 == 1:
                    bar.update(progress, completed=task.line)
            if not chunk:
                return
            if revise:
                revise(caller, chunk, journal, placing.num)
            journal.add(outcomes := [task.outcome(result) for task, result in chunk])
            yield from outcomes


def _counted(outcomes: Iterable[Outcome], statuses: Counter[str]) -> Iterator[Outcome]:
    for outcome in outcomes:
        statuses[CONTRADICTED if outcome.status.startswith(CONTRADICTED) else outcome.status] += 1
        if outcome.rows > 1:
            statuses[VARIANT] += outcome.rows - 1
        yield outcome
