"""A file's products as requests."""

import itertools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from apex_tf.config import DESCRIPTION, MAX_SEED, REASON, WriteSettings
from apex_tf.data.claims.lexicon import plain
from apex_tf.data.items import Item, as_keywords
from apex_tf.data.layouts import Layout
from apex_tf.data.shop.habits import Habits, as_reason
from apex_tf.folder import ModelFolder
from apex_tf.serving.bulk.journal import Outcome
from apex_tf.serving.bulk.placing import VARIANT, Placing
from apex_tf.serving.caller import Result
from apex_tf.serving.protocol import ERROR, AnyRequest, Request, both_checks

FILLED = "skipped: the output column is not empty"
NAMELESS = "no title, and no other cell that gives a keyword"
CONTRADICTED = "check: the title overruled a column"
SAMPLES = 9  # Seeds that each product has to itself.

as_json = json.JSONEncoder(ensure_ascii=False).encode


class Task(NamedTuple):
    line: int
    rows: int
    request: AnyRequest | Result  # A result where there is nothing to write.
    spelled: str = ""  # The request as the arguments of `Writer.write`, which are the flags of `apex-tf write` too.
    contradiction: str = ""

    def sampled(self, number: int) -> Self:
        assert isinstance(self.request, Request)
        options: dict[str, Any] = {
            "diversity": 1.0 if number else max(0.8, self.request.diversity),
            "seed": (self.request.seed + self.line * SAMPLES + number) % MAX_SEED,
        }
        request = self.request._replace(**options)
        return self._replace(request=request, spelled=as_json(json.loads(self.spelled) | options))

    def outcome(self, result: Result) -> Outcome:
        status = result.status
        if self.contradiction and result.texts:
            status = both_checks(f"{CONTRADICTED} ({self.contradiction})", status)
        return Outcome(self.rows, result.texts, status, self.spelled)


def read_tasks(
    folder: ModelFolder, layout: Layout, placing: Placing, settings: WriteSettings, skipped: int
) -> Iterator[Task]:
    labels, habits = folder.labels(), folder.habits() or Habits()
    avoid = as_keywords(settings.avoid)
    unwanted = list(filter(None, map(plain, avoid)))
    style = settings.style * (settings.style != DESCRIPTION)
    options: dict[str, Any] = {"diversity": settings.diversity, "seed": settings.seed, "max_chars": settings.max_chars}
    options = {name: value for name, value in (options | {"avoid": avoid, "style": style}).items() if value}
    options |= {} if settings.guards else {"guards": False}
    options |= {} if settings.temperature is None else {"temperature": settings.temperature}

    def spelled(item: Item, request: Request) -> str:
        order = {"order": "free"} if request.free_order else {}
        return as_json({"keywords": item.keywords, "context": item.context, **order, **options})

    for rows, content, problem in itertools.islice(layout.records(), skipped, None):
        line = rows[0].line
        if content is None or not placing.has_room(rows[0], placing.occupied):
            yield Task(line, len(rows), Result([], ERROR + problem if problem else FILLED if content else VARIANT))
            continue
        item, contradiction, free_order = layout.asked(content, habits, unwanted)
        if layout.columns and not (item.keywords or layout.columns.context_labels):
            yield Task(line, len(rows), Result([], ERROR + NAMELESS))
            continue
        if layout.columns:
            item = labels.understood(as_reason(item) if settings.style == REASON else item)
        elif layout.is_attribute_list:
            item, free_order = labels.parted(item), not labels.places
        request = Request.of(item, settings, free_order)
        yield Task(line, len(rows), request, spelled(item, request), contradiction)
