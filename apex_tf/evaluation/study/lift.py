"""Click-through lift in an online test (the paper's section 4.8), with a confidence interval."""

import logging
import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from apex_tf.data.tables.base import column_key
from apex_tf.errors import UserError
from apex_tf.evaluation import Report
from apex_tf.evaluation.markdown import plain, table
from apex_tf.evaluation.study.counts import read_counts
from apex_tf.evaluation.study.settings import LiftSettings

log = logging.getLogger(__name__)


class Rate(NamedTuple):
    """An arm's clicks an impression, with the variance of that rate's logarithm."""

    value: float
    variance: float
    freedom: float  # Degrees of it, in that variance.


def click_lift(settings: LiftSettings) -> Report:
    arms = read_counts(settings)
    control = next((arm for arm in arms if column_key(arm) == column_key(settings.control)), None)
    if control is None or len(arms) < 2:
        raise UserError(
            f"{settings.data} has the arms: {', '.join(arms)}. A lift needs two, and --control must name one of them."
        )
    # Products were assigned, not impressions, and products differ: a binomial interval would be far too narrow.
    by_product = max(map(len, arms.values())) > 1
    if by_product and (lone := [arm for arm, counts in arms.items() if len(counts) == 1]):
        raise UserError(f"In {settings.data}, the arm {lone[0]!r} has one product, which gives no interval. A typo?")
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
