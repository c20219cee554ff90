"""Click-through lift in an online test (the paper's section 4.8), with a confidence interval."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

from apex_tf.data.tables.base import Row, Table
from apex_tf.errors import UserError
from apex_tf.evaluation.markdown import plain, table
from apex_tf.evaluation.metrics import Report
from apex_tf.evaluation.study.arms import ARM, ID_NAMES, id_columns, known_id_columns, product_of
from apex_tf.evaluation.study.records import fault, open_records, sound_rows
from apex_tf.evaluation.study.settings import LiftSettings

log = logging.getLogger(__name__)

_ARM_NAMES, _IMPRESSIONS, _CLICKS = (ARM, "group"), ("impressions", "impr.", "views"), ("clicks",)
_TOTAL = re.compile(r"(grand )?totals?\b.{0,20}|sum|合计|总计", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*(?:(?!\1)[.,]0+)?")
_PLAIN = re.compile(r"(\d{1,15})(?:[.,]0{1,2})?")
_AMBIGUOUS = re.compile(r"\d{1,3}\.000")


class Rate(NamedTuple):
    """An arm's clicks an impression, with the variance of that rate's logarithm."""

    value: float
    variance: float
    freedom: float  # Degrees of it, in that variance.


def click_lift(settings: LiftSettings) -> Report:
    arms = _read_counts(settings)
    control = next((arm for arm in arms if arm.casefold() == settings.control.casefold()), None)
    if control is None or len(arms) < 2:
        raise UserError(
            f"{settings.data} has the arms: {', '.join(arms)}. A lift needs two, and --control must name one of them."
        )
    # Products were assigned, not impressions, and products differ: a binomial interval would be far too narrow.
    by_product = min(map(len, arms.values())) > 1
    if not by_product:
        log.warning("With totals alone the interval takes impressions as independent, and is too narrow if products "
                    "were assigned. Give a row for each product.")  # fmt: skip
    rates = {arm: (_by_product if by_product else _binomial)(counts) for arm, counts in arms.items()}
    return {
        "control": control,
        "confidence": settings.confidence,
        "unit": "product" if by_product else "impression",
        "arms": {
            arm: {
                "products": len(counts) if by_product else None,
                **dict(zip(("impressions", "clicks"), map(int, counts.sum(0)), strict=True)),
                "ctr": rates[arm].value,
                **({} if arm == control else _lift(rates[arm], rates[control], settings.confidence)),
            }
            for arm, counts in sorted(arms.items(), key=lambda pair: pair[0] != control)
        },
    }


def describe(report: Report) -> str:
    rows = [
        [
            plain(arm),
            *("" if each[name] is None else f"{each[name]:,}" for name in ("products", "impressions", "clicks")),
            f"{each['ctr']:.3%}",
            "" if each.get("lift") is None else f"{each['lift']:+.2%}",
            "" if "p" not in each else "n/a" if each["p"] is None else "{:+.2%} to {:+.2%}".format(*each["interval"]),
            "" if each.get("p") is None else f"{each['p']:.3g}",
        ]
        for arm, each in report["arms"].items()
    ]
    interval = f"{100 * report['confidence']:g}% interval"
    return table(["arm", "products", "impressions", "clicks", "click-through", "lift", interval, "p"], rows)


def _by_product(counts: np.ndarray) -> Rate:
    """The delta method for a ratio of sums (Deng, Knoblich and Lu 2018)."""
    (impressions, clicks), products = counts.T, len(counts)
    rate = float(clicks.sum() / impressions.sum())
    scatter = products * np.var(clicks - rate * impressions, ddof=1)
    return Rate(rate, float(scatter / clicks.sum() ** 2) if rate else math.nan, products - 1)


def _binomial(counts: np.ndarray) -> Rate:
    impressions, clicks = counts.sum(0).tolist()
    return Rate(clicks / impressions, 1 / clicks - 1 / impressions if clicks else math.nan, math.inf)


def _lift(arm: Rate, control: Rate, confidence: float) -> Report:
    """On the logarithm of the rates' ratio, with Welch's degrees of freedom."""
    lift, variance = arm.value / control.value - 1 if control.value else None, arm.variance + control.variance
    if not variance > 1e-20:
        return {"lift": lift, "interval": None, "p": None}
    doubt = sum(each.variance**2 / each.freedom for each in (arm, control))
    errors = stats.t(variance**2 / doubt if doubt else math.inf, scale=math.sqrt(variance))
    ratio = math.log(arm.value / control.value)
    interval = [math.expm1(ratio + error) for error in errors.interval(confidence)]
    return {"lift": lift, "interval": interval, "p": float(2 * errors.sf(abs(ratio)))}


def _read_counts(settings: LiftSettings) -> dict[str, np.ndarray]:
    """For each arm, [product, impressions and clicks]. A product's rows add up, and one never shown is left out."""
    records = open_records(settings.data, (settings.id_column, *ID_NAMES, *_ARM_NAMES, *_IMPRESSIONS, *_CLICKS))
    columns = [
        records.named(names[0]) if (i := records.find(names)) is None else i for names in (_IMPRESSIONS, _CLICKS)
    ]
    place = _assigned(records, settings) if settings.assignment else _stated(records, settings)
    spellings: dict[str, str] = {}
    arms: dict[str, str] = {}
    sums: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    for row in sound_rows(records):
        arm, product = place(row)
        if (not arm or _TOTAL.fullmatch(arm)) and any(map(_TOTAL.fullmatch, row.cells)):
            continue
        if not arm:
            raise fault(records, row, f"the product {product!r}, which is in no arm" if product else "no arm")
        arm = spellings.setdefault(arm.casefold(), arm)
        if product and arms.setdefault(product, arm) != arm:
            raise fault(records, row, f"{product!r} in a second arm. Check --id_column")
        for index, column in enumerate(columns):
            sums[arm][product][index] += _count(records, row, column)
    for products in sums.values():
        for product, (impressions, clicks) in products.items():
            if clicks > impressions:
                raise UserError(f"{records.path} has more clicks than impressions for {product or 'an arm'}.")
    shown = {arm: [counts for counts in products.values() if counts[0]] for arm, products in sums.items()}
    return {arm: np.array(counts, float) for arm, counts in shown.items() if counts}


def _stated(records: Table, settings: LiftSettings) -> Callable[[Row], tuple[str, str]]:
    """Gives a row's arm and product."""
    ids, column = known_id_columns(records, settings.id_column), records.find(_ARM_NAMES)
    if column is None:
        raise UserError(f"{records.path} has no {ARM} column. It has: {records.listed()}. Add one, or --assignment.")
    return lambda row: (row.cells[column], product_of(row.cells, ids))


def _assigned(records: Table, settings: LiftSettings) -> Callable[[Row], tuple[str, str]]:
    """Likewise. A report may name a variant where the assignment went by its product."""
    assignment = open_records(settings.assignment, (settings.id_column, *ID_NAMES, ARM))
    own, column = id_columns(records, settings.id_column)[0], assignment.named(ARM)
    ids = id_columns(assignment, settings.id_column if assignment.find([settings.id_column]) is not None else "")
    link = ids[0] if (same := assignment.find([records.columns[own]])) is None else same
    places = {row.cells[link]: (row.cells[column], product_of(row.cells, ids)) for row in sound_rows(assignment)}
    return lambda row: (row.cells[own] and places.get(row.cells[own])) or ("", row.cells[own])


def _count(records: Table, row: Row, column: int) -> int:
    """A whole number, with or without marks between thousands. An empty cell is none."""
    cell, name = row.cells[column] or "0", records.columns[column].strip()
    if _AMBIGUOUS.fullmatch(cell):
        raise fault(records, row, f"{cell} {name}, which may or may not be thousands. Save counts without the point")
    if grouped := _GROUPED.fullmatch(cell):
        return int(re.split(r"[.,]", cell.replace(grouped[1], ""))[0])
    if whole := _PLAIN.fullmatch(cell):
        return int(whole[1])
    raise fault(records, row, f"{cell[:40]!r} for {name}, where a whole number belongs")
