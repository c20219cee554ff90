"""Picks a token from logits, with each row's own temperature and its own random number."""

import math
from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.vocabulary import END
from apex_tf.decoding.interface import Logits
from apex_tf.decoding.penalties import NEVER

# A token less than this share as likely as the best is never sampled: that tail is where broken words come from.
_TAIL = 0.05
_UNIT = 2.0**30


class Choice(NamedTuple):
    token: tf.Tensor  # [row]
    log_probability: tf.Tensor  # [row]; at temperature 1 among those above the tail, and 0 for a greedy row
    best_logit: tf.Tensor  # [row]


def choose(logits: Logits, temperature: tf.Tensor, uniform: tf.Tensor, cautious_end: float) -> Choice:
    """Greedy where `temperature` is 0; elsewhere by the inverse of the cumulative distribution at `uniform`."""
    piece = tf.argmax(logits.pieces, -1, output_type=tf.int32)
    finalists = tf.concat([tf.gather(logits.pieces, piece[:, None], batch_dims=1), logits.slots], 1)
    winner = tf.argmax(finalists, -1, output_type=tf.int32)
    best = tf.where(winner == 0, piece, tf.shape(logits.pieces)[1] + winner - 1)
    if cautious_end:
        best = _end_only_if_likely(best, logits, cautious_end)
    best_logit = tf.reduce_max(finalists, -1)
    sampled = temperature > 0

    def sample() -> Choice:
        rows = tf.where(sampled)
        chosen = Logits(*(tf.gather(part, rows[:, 0]) for part in logits))
        token, score = _sample(chosen, *(tf.gather(each, rows[:, 0]) for each in (best_logit, temperature, uniform)))
        scores = tf.scatter_nd(rows, score, tf.shape(temperature, tf.int64))
        return Choice(tf.tensor_scatter_nd_update(best, rows, token), scores, best_logit)

    return tf.cond(tf.reduce_any(sampled), sample, lambda: Choice(best, tf.zeros_like(temperature), best_logit))


def _sample(logits: Logits, best: tf.Tensor, temperature: tf.Tensor, uniform: tf.Tensor) -> list[tf.Tensor]:
    """Tokens and their log probabilities. The few above the tail stand in one list, row after row."""
    joined, rows = tf.concat(logits, 1), tf.size(best)
    cells = tf.cast(tf.where(joined >= (best + math.log(_TAIL))[:, None]), tf.int32)
    row = cells[:, 0]
    relative = tf.gather_nd(joined, cells) - tf.gather(best, row)
    # Whole numbers add up exactly, so a row's choice does not depend on the rows before it.
    weights = tf.cast(tf.exp(relative / tf.gather(tf.maximum(temperature, 1e-3), row)) * _UNIT, tf.int64)
    totals = tf.math.unsorted_segment_sum(weights, row, rows)
    share = tf.cast(tf.cast(totals, tf.float64) * tf.cast(uniform, tf.float64), tf.int64)
    picked = tf.searchsorted(tf.cumsum(weights), tf.cumsum(totals, exclusive=True) + share + 1)
    normaliser = tf.math.log(tf.math.unsorted_segment_sum(tf.exp(relative), row, rows))
    return [tf.gather(cells[:, 1], picked), tf.gather(relative, picked) - normaliser]


def _end_only_if_likely(best: tf.Tensor, logits: Logits, least: float) -> tf.Tensor:
    """There is one way to end and there are many to go on, so END must beat them together, or texts come out short."""
    rows = tf.where(best == END)
    ending = tf.concat([tf.gather(part, rows[:, 0]) for part in logits], 1)
    others = tf.nn.bias_add(ending, tf.one_hot(END, tf.shape(ending)[1], NEVER, 0.0))
    goes_on = tf.nn.softmax(ending)[:, END] < least
    return tf.tensor_scatter_nd_update(best, rows, tf.where(goes_on, tf.argmax(others, 1, output_type=tf.int32), END))
