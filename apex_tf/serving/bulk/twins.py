"""Gives products with the same inputs different texts."""

from collections.abc import Iterable, Iterator

from apex_tf.serving.bulk.journal import Journal
from apex_tf.serving.bulk.tasks import SAMPLES, Task
from apex_tf.serving.caller import Result
from apex_tf.serving.protocol import OK, Request, both_checks
from apex_tf.serving.writer import Writer

TWIN = "check: another product has the same text"
_MOST_FAILURES = 2  # After which a text's other wordings count as used up.


def with_twins_sampled(tasks: Iterable[Task], chunk: int) -> Iterator[Task]:
    """Spares most twins a first text that is sure to be taken. It forgets at each `chunk`, where a run may resume."""
    seen: set[Request] = set()
    for number, task in enumerate(tasks):
        if not number % chunk:
            seen.clear()
        if isinstance(request := task.request, Request):
            task = task.sampled(0) if request in seen else task
            seen.add(request)
        yield task


def tell_apart(writer: Writer, chunk: list[tuple[Task, Result]], journal: Journal, num: int) -> None:
    """Samples again for each product whose text an earlier one has, and puts the new result in its place."""
    written = [index for index, (_, result) in enumerate(chunk) if result.texts]
    claims = journal.claim([chunk[index][1].text for index in written])
    twins = {index: failures for index, failures in zip(written, claims, strict=True) if failures is not None}
    trying = [index for index, failures in twins.items() if failures < _MOST_FAILURES]
    for number in range(1, SAMPLES):
        if not trying:
            break
        tasks = [chunk[index][0].sampled(number) for index in trying]
        answered = zip(trying, tasks, writer.answer([task.request for task in tasks], num), strict=True)
        no_worse = [(i, task, result) for i, task, result in answered if result.status in (OK, chunk[i][1].status)]
        claims = journal.claim([result.text for _, _, result in no_worse])
        for (index, task, result), taken in zip(no_worse, claims, strict=True):
            if taken is None:
                chunk[index] = task, result
                del twins[index]
        trying = [index for index in trying if index in twins]
    journal.count_failures([chunk[index][1].text for index in trying])
    for index in twins:
        task, result = chunk[index]
        chunk[index] = task, result._replace(status=both_checks(result.status, TWIN))
