"""Picks a token from logits, with each row's own temperature and its own random number."""

import math
from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.vocabulary import END
from apex_tf.decoding.interface import Logits
from apex_tf.decoding.penalties import NEVER

# A token less than this share as likely as the best is never sampled: that tail is where broken words come from.
_TAIL = 0.05


class Choice(NamedTuple):
    token: tf.Tensor  # [row]
    log_probability: tf.Tensor  # [row]; at temperature 1, and 0 for a greedy row, which had no choice
    best_logit: tf.Tensor  # [row]


def choose(logits: Logits, temperature: tf.Tensor, uniform: tf.Tensor) -> Choice:
    """Greedy where `temperature` is 0; elsewhere by the inverse of the cumulative distribution at `uniform`."""
    piece = tf.argmax(logits.pieces, -1, output_type=tf.int32)
    finalists = tf.concat([tf.gather(logits.pieces, piece[:, None], batch_dims=1), logits.slots], 1)
    winner = tf.argmax(finalists, -1, output_type=tf.int32)
    best = tf.where(winner == 0, piece, tf.shape(logits.pieces)[1] + winner - 1)
    best = _end_only_if_likely(best, logits)
    best_logit = tf.reduce_max(finalists, -1)
    sampled = temperature > 0

    def sample() -> Choice:
        relative = tf.concat(logits, 1) - best_logit[:, None]
        weights = tf.exp(relative / tf.maximum(temperature, 1e-3)[:, None])
        totals = tf.cumsum(weights * tf.cast(relative > math.log(_TAIL), tf.float32), -1)
        # The first total to reach a positive number belongs to a token with weight.
        token = tf.searchsorted(totals, totals[:, -1:] * uniform[:, None], side="left")[:, 0]
        log_probability = tf.gather(tf.nn.log_softmax(relative), token, batch_dims=1)
        return Choice(tf.where(sampled, token, best), tf.where(sampled, log_probability, 0.0), best_logit)

    return tf.cond(tf.reduce_any(sampled), sample, lambda: Choice(best, tf.zeros_like(temperature), best_logit))


def _end_only_if_likely(best: tf.Tensor, logits: Logits) -> tf.Tensor:
    """There is one way to end and there are many to go on, so END must beat them together, or texts come out short."""
    rows = tf.where(best == END)
    ending = tf.concat([tf.gather(part, rows[:, 0]) for part in logits], 1)
    others = tf.nn.bias_add(ending, tf.one_hot(END, tf.shape(ending)[1], NEVER, 0.0))
    goes_on = tf.nn.softmax(ending)[:, END] < 0.5
    return tf.tensor_scatter_nd_update(best, rows, tf.where(goes_on, tf.argmax(others, 1, output_type=tf.int32), END))
