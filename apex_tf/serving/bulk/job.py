"""The whole job: products to requests to texts, then the output and the shop's import file."""

import contextlib
import dataclasses
import itertools
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from apex_tf.config import DESCRIPTION, MAX_SEED, REASON, ColumnSettings, OutputSettings, WriteSettings
from apex_tf.data.claims.lexicon import plain
from apex_tf.data.items import Item, as_keywords
from apex_tf.data.layouts import Layout, Record
from apex_tf.data.shop.habits import Habits, as_reason
from apex_tf.data.tables.formats import check_output, save_table
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.progress import progress_bar
from apex_tf.serving.bulk.imports import ImportFile
from apex_tf.serving.bulk.journal import Journal, Outcome, journal_for
from apex_tf.serving.bulk.placing import VARIANT, Placing
from apex_tf.serving.protocol import ERROR, OK, Request
from apex_tf.serving.writer import Result, Writer

log = logging.getLogger(__name__)

FILLED = "skipped: the output column is not empty"
NAMELESS = "no title, and no other cell that gives a keyword"
CONTRADICTED = "check: the title overruled a column"
TWIN = "check: another product has the same text"

_CHUNK = 4_096  # Products between two saves.
_TWIN_DIVERSITIES = (0.8, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)  # Of the tries for a text that no other product has.
_MOST_FAILURES = 2  # After which a text's other wordings count as used up.


class _Task(NamedTuple):
    line: int
    rows: int
    request: Request | Result  # A result where there is nothing to write.
    item: Item | None = None
    contradiction: str = ""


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

    state = _state(data)
    model = sorted(map(_state, folder.exports.glob("*/saved_model.pb")))
    run = repr([state, model, columns, settings, placing_settings])
    output.parent.mkdir(parents=True, exist_ok=True)
    with journal_for(output, run) as journal:
        if done := journal.products:
            log.info("Resuming after %s products.", f"{done:,}")
        tasks = map(_task_maker(folder, placing, settings), itertools.islice(layout.records(), done, None))
        with contextlib.closing(open_writer()) as writer:
            _write(writer, tasks, journal, settings, layout)
        if _state(data) != state:
            raise UserError(f"{data} changed while it was being read. Run the command again.")
        statuses = Counter[str]()
        save_table(layout.table, output, placing.columns, placing.changes(_counted(journal.outcomes(), statuses)))
        log.info("Wrote %s: %s.", output, "; ".join(f"{count:,} {status}" for status, count in statuses.most_common()))
        if imports:
            imports.write(journal.outcomes())


def _state(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _task_maker(folder: ModelFolder, placing: Placing, settings: WriteSettings) -> Callable[[Record], _Task]:
    layout, labels, habits = placing.layout, folder.labels(), folder.habits() or Habits()
    avoid = list(filter(None, map(plain, as_keywords(settings.avoid))))

    def task(record: Record) -> _Task:
        rows, content, problem = record
        if content is None or not placing.has_room(rows[0], placing.occupied):
            status = ERROR + problem if problem else VARIANT if content is None else FILLED
            return _Task(rows[0].line, len(rows), Result([], status))
        item, contradiction, free_order = layout.asked(content, habits, avoid)
        if layout.columns and not (item.keywords or layout.columns.context_labels):
            return _Task(rows[0].line, len(rows), Result([], ERROR + NAMELESS))
        if layout.columns:
            item = labels.understood(as_reason(item) if settings.style == REASON else item)
        elif layout.is_attribute_list:
            item = labels.parted(item)
        return _Task(rows[0].line, len(rows), Request.of(item, settings, free_order), item, contradiction)

    return task


def _write(writer: Writer, tasks: Iterator[_Task], journal: Journal, settings: WriteSettings, layout: Layout) -> None:
    ahead, behind = itertools.tee(tasks)
    pairs = zip(behind, writer.answer((task.request for task in ahead), settings.num), strict=True)
    with progress_bar() as bar:
        progress = bar.add_task("Writing", total=layout.table.lines or None)
        while chunk := list(itertools.islice(pairs, _CHUNK)):
            # An attribute list repeats a request for each of its references, and --diversity=0 asks for one text.
            if settings.diversity != 0 and not layout.is_attribute_list:
                _tell_twins_apart(writer, chunk, journal, settings.num)
            journal.add([_outcome(task, result) for task, result in chunk])
            bar.update(progress, completed=chunk[-1][0].line)


def _tell_twins_apart(writer: Writer, chunk: list[tuple[_Task, Result]], journal: Journal, num: int) -> None:
    """Samples again, with a seed of its own, for each product whose text an earlier one has."""
    written = [index for index, (_, result) in enumerate(chunk) if result.texts]
    claims = journal.claim([chunk[index][1].text for index in written])
    twins = {index: failures for index, failures in zip(written, claims, strict=True) if failures is not None}
    trying = [index for index, failures in twins.items() if failures < _MOST_FAILURES]
    for attempt, diversity in enumerate(_TWIN_DIVERSITIES, 1):
        tasks = [_resampled(chunk[index][0], attempt, diversity) for index in trying]
        results = writer.answer([task.request for task in tasks], num)
        tries = [
            each
            for each in zip(trying, tasks, results, strict=True)
            if each[2].status in (OK, chunk[each[0]][1].status)
        ]
        for (index, task, result), taken in zip(tries, journal.claim([each[2].text for each in tries]), strict=True):
            if taken is None:
                chunk[index] = task, result
                del twins[index]
        trying = [index for index in trying if index in twins]
    journal.count_failures([chunk[index][1].text for index in trying])
    for index in twins:
        task, result = chunk[index]
        chunk[index] = task, result._replace(status=TWIN if result.status == OK else result.status)


def _resampled(task: _Task, attempt: int, diversity: float) -> _Task:
    assert isinstance(task.request, Request)
    seed = (task.request.seed + task.line * len(_TWIN_DIVERSITIES) + attempt) % MAX_SEED
    return task._replace(request=task.request._replace(diversity=max(diversity, task.request.diversity), seed=seed))


def _outcome(task: _Task, result: Result) -> Outcome:
    if not isinstance(task.request, Request) or task.item is None:
        return Outcome(task.rows, [], result.status)
    status = result.status
    if task.contradiction and result.texts:
        status = f"{CONTRADICTED} ({task.contradiction})" + f"; {status.partition(' ')[2]}" * (status != OK)
    return Outcome(task.rows, result.texts, status, _spelled(task.request, task.item))


def _spelled(request: Request, item: Item) -> str:
    """As the arguments of `Writer.write`, which are the flags of `apex-tf write` too."""
    options = {
        "keywords": item.keywords,
        "context": item.context,
        "order": "free" * request.free_order,
        "diversity": request.diversity,
        "seed": request.seed,
        "max_chars": request.max_chars,
        "avoid": request.avoid and as_keywords(request.avoid),
        "style": request.style * (request.style != DESCRIPTION),
    }
    given = {name: value for name, value in options.items() if value}
    return _as_json(given if request.guards else given | {"guards": False})


_as_json = json.JSONEncoder(ensure_ascii=False).encode


def _counted(outcomes: Iterator[Outcome], statuses: Counter[str]) -> Iterator[Outcome]:
    for outcome in outcomes:
        statuses[CONTRADICTED if outcome.status.startswith(CONTRADICTED) else outcome.status] += 1
        if outcome.rows > 1:
            statuses[VARIANT] += outcome.rows - 1
        yield outcome
