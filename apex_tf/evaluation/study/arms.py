"""Assigns products to the arms of an online test."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from apex_tf.data.tables.base import Changes, Table
from apex_tf.data.tables.formats import check_output, save_table, whole_or_nothing
from apex_tf.errors import UserError
from apex_tf.evaluation.study.records import fault, open_records, sound_rows
from apex_tf.evaluation.study.settings import AssignSettings

log = logging.getLogger(__name__)

ARM = "arm"
# What variants share comes first, as they have one description. A bare `id` comes late: it may only number the rows.
ID_NAMES = (
    *("handle", "url handle", "item_group_id", "parent", "parent_sku", "product_id", "product"),
    *("sku", "item_id", "id", "title", "name"),
)
_VARIATION = re.compile(r"(?:^|\|)sku=([^,|]+)")  # In Magento's `configurable_variations`.


def assign(settings: AssignSettings) -> Path:
    """An arm follows from the seed and the product's id alone, so it stays when the catalogue grows or is sorted."""
    table, output = open_records(settings.data, (settings.id_column, *ID_NAMES)), Path(settings.output)
    if table.find([ARM]) is not None:
        raise UserError(f"{table.path} already has an {ARM} column. Give the file without it.")
    ids, columns = id_columns(table, settings.id_column), [*table.columns, ARM]
    check_output(table, output, columns)
    if output.exists():
        raise UserError(f"{output} exists, and may be the record of a test under way. Give --output a new name.")
    identify = products_of(table, ids)
    arms: dict[str, str] = {}

    def changes() -> Iterator[Changes]:
        for row in sound_rows(table):
            if not (product := identify(row.cells)):
                raise fault(table, row, f"no {table.columns[ids[0]]}. Name another column with --id_column")
            draw = int.from_bytes(hashlib.sha256(ascii((settings.seed, product)).encode()).digest())
            yield {len(table.columns): arms.setdefault(product, settings.arms[draw % len(settings.arms)])}

    output.parent.mkdir(parents=True, exist_ok=True)
    with whole_or_nothing(output) as partial:
        save_table(table, output, partial, columns, changes())
    counts = Counter(arms.values())
    shares = ", ".join(f"{arm} {counts[arm]:,}" for arm in settings.arms)
    log.info("Products by %s: %s.", described(table, ids), shares)
    return output


def id_columns(table: Table, named: str) -> list[int]:
    if not (found := known_id_columns(table, named)):
        raise UserError(f"{table.path} has no id column. It has: {table.listed()}. Name one with --id_column.")
    return found


def known_id_columns(table: Table, named: str) -> list[int]:
    """The first that a row fills in names its product."""
    found = [table.named(named)] if named else [table.find([name]) for name in ID_NAMES]
    return [index for index in found if index is not None]


def described(table: Table, ids: list[int]) -> str:
    return ", or else ".join(table.columns[index].strip() for index in ids[:2])


def products_of(table: Table, ids: list[int]) -> Callable[[list[str]], str]:
    """Gives a row's product. WooCommerce names a parent by its SKU or as `id:7`, and Magento lists its variants."""

    def own(cells: list[str]) -> str:
        return next(filter(None, map(cells.__getitem__, ids)), "").removeprefix("id:")

    parents = {}
    if (column := table.find(["configurable_variations"])) is not None:
        parents = {sku: own(row.cells) for row in sound_rows(table) for sku in _VARIATION.findall(row.cells[column])}
    return lambda cells: parents.get(own(cells), own(cells))
