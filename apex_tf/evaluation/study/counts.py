"""A report of impressions and clicks, by arm and product."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from apex_tf.data.tables.base import Row, Table, column_key
from apex_tf.errors import UserError
from apex_tf.evaluation.study.arms import ARM, ID_NAMES, described, id_columns, known_id_columns, products_of
from apex_tf.evaluation.study.records import SUMMARY_ADVICE, fault, open_records, sound_rows
from apex_tf.evaluation.study.settings import LiftSettings

log = logging.getLogger(__name__)

_ARM_NAMES, _IMPRESSIONS, _CLICKS = (ARM, "group"), ("impressions", "impr.", "views"), ("clicks",)
_TOTAL = re.compile(r"\b(sub-?)?totals?\b|^sum$|合计|总计|小计", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*(?:(?!\1)[.,]0+)?")
_PLAIN = re.compile(r"(\d{1,15})(?:[.,]0{1,2})?")
_AMBIGUOUS = re.compile(r"\d{1,3}\.000")

Place = Callable[[Row], tuple[str, str]]  # Gives a row's arm and product.
Counts = dict[str, np.ndarray]  # Impressions and clicks.


def read_counts(settings: LiftSettings) -> Counts:
    """For each arm, a row a product. A product's own rows add up, and one that was never shown is left out."""
    records = open_records(settings.data, (settings.id_column, *ID_NAMES, *_ARM_NAMES, *_IMPRESSIONS, *_CLICKS))
    columns = [records.named(each[0]) if (i := records.find(each)) is None else i for each in (_IMPRESSIONS, _CLICKS)]
    place = _assigned(records, settings) if settings.assignment else _stated(records, settings)
    has_products = any(place(row)[1] for row in sound_rows(records))
    spellings: dict[str, str] = {}
    arms: dict[str, str] = {}
    sums: dict[str, Counts] = defaultdict(dict)
    for row in sound_rows(records):
        arm, product = place(row)
        is_placed = arm and not _TOTAL.search(arm) and (product or not has_products)
        is_total = not is_placed and any(map(_TOTAL.search, row.cells))
        if is_total or not any(row.cells[column] for column in columns):
            continue
        if not is_placed:
            lack = "no product" if arm else f"the product {product!r}, which is in no arm" if product else "no arm"
            raise fault(records, row, f"{lack}. {SUMMARY_ADVICE}")
        arm = spellings.setdefault(column_key(arm), arm)
        if product and arms.setdefault(product, arm) != arm and not _TOTAL.search(product):
            raise fault(records, row, f"{product!r} in a second arm. Check --id_column. {SUMMARY_ADVICE}")
        sums[arm][product] = sums[arm].get(product, 0) + np.array([_count(records, row, each) for each in columns])
    return {arm: np.array(shown, float) for arm, each in sums.items() if (shown := _products(records, each))}


def _products(records: Table, sums: Counts) -> list[np.ndarray]:
    """One arm's, without its subtotal: whatever that is called, it is half of the arm."""
    whole, shown = sum(sums.values()), []
    for product, counts in sums.items():
        if counts[1] > counts[0]:
            raise UserError(f"{records.path} has more clicks than impressions for {product or 'an arm'}.")
        if counts[1] and len(sums) > 2 and (2 * counts == whole).all():
            if not _TOTAL.search(product):
                raise UserError(f"In {records.path}, {product!r} equals the rest of its arm. {SUMMARY_ADVICE}.")
        elif counts[0]:
            shown.append(counts)
    return shown


def _stated(records: Table, settings: LiftSettings) -> Place:
    ids, column = known_id_columns(records, settings.id_column), records.find(_ARM_NAMES)
    if column is None:
        raise UserError(f"{records.path} has no {ARM} column. It has: {records.listed()}. Add one, or --assignment.")
    if ids:
        log.info("Products by %s.", described(records, ids))
    identify = products_of(records, ids)
    return lambda row: (row.cells[column], identify(row.cells))


def _assigned(records: Table, settings: LiftSettings) -> Place:
    """A report may name a variant where the assignment went by its product."""
    assignment = open_records(settings.assignment, (settings.id_column, *ID_NAMES, ARM))
    own, column = id_columns(records, settings.id_column)[0], assignment.named(ARM)
    ids = id_columns(assignment, settings.id_column if assignment.find([settings.id_column]) is not None else "")
    same, identify = assignment.find([records.columns[own]]), products_of(assignment, ids)
    log.info("Products by %s.", described(assignment, ids))
    places = {
        identify(row.cells) if same is None else row.cells[same]: (row.cells[column], identify(row.cells))
        for row in sound_rows(assignment)
    }
    return lambda row: (row.cells[own] and places.get(row.cells[own])) or ("", row.cells[own])


def _count(records: Table, row: Row, column: int) -> int:
    """A whole number, with or without marks between thousands."""
    cell, name = row.cells[column], records.columns[column].strip()
    if not cell:
        raise fault(records, row, f"no {name}. Write 0 if there were none, or delete the row if they are unknown")
    if _AMBIGUOUS.fullmatch(cell):
        raise fault(records, row, f"{cell} {name}, which may or may not be thousands. Save counts without the point")
    if grouped := _GROUPED.fullmatch(cell):
        return int(re.split(r"[.,]", cell.replace(grouped[1], ""))[0])
    if whole := _PLAIN.fullmatch(cell):
        return int(whole[1])
    raise fault(records, row, f"{cell[:40]!r} for {name}, where a whole number belongs")
