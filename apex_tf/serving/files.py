"""Writes a text for each row of a file."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from apex_tf.config import ColumnSettings, WriteSettings
from apex_tf.data.layouts import ItemFile, read_items
from apex_tf.data.tables import write_table
from apex_tf.folder import ModelFolder
from apex_tf.progress import progress_bar
from apex_tf.serving.writer import Writer

log = logging.getLogger(__name__)


def write_file(folder: ModelFolder, data: Path, output: Path, columns: ColumnSettings, settings: WriteSettings) -> None:
    """`output` gets the rows of `data`, with the texts and a status in further columns."""
    file = read_items(data, columns, need_text=False, trained=folder.config())
    statuses = Counter[str]()

    def cells() -> Iterator[list[str]]:
        results = Writer.load(folder.path).write_many(folder.labels().requests(file), **options_for(file, settings))
        with progress_bar() as bar:
            for result in bar.track(results, len(file.items), description="Writing"):
                statuses[result.status] += 1
                yield [*result.texts, *[""] * (settings.num - len(result.texts)), result.status]

    added = ["generated", *(f"generated_{number}" for number in range(2, settings.num + 1)), "generated_status"]
    write_table(file.table, output, added, cells())
    log.info("Wrote %s: %s.", output, "; ".join(f"{count:,} {status}" for status, count in statuses.most_common()))


def options_for(file: ItemFile, settings: WriteSettings) -> dict[str, object]:
    """The order of an attribute list means nothing, so unless told otherwise the model picks its own."""
    return dataclasses.asdict(settings) | {"order": settings.order or ("free" if file.is_attribute_list else "given")}
