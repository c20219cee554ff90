"""Picks a token from logits, with each row's own temperature and its own random number."""

import math
from typing import NamedTuple

import tensorflow as tf

from apex_tf.decoding.interface import Logits

# A token less than this share as likely as the best is never sampled: that tail is where broken words come from.
_TAIL = 0.05


class Choice(NamedTuple):
    token: tf.Tensor  # [row]
    log_probability: tf.Tensor  # [row]; at temperature 1, and 0 for a greedy row, which had no choice


def choose(logits: Logits, temperature: tf.Tensor, uniform: tf.Tensor) -> Choice:
    """Greedy where `temperature` is 0; elsewhere by the inverse of the cumulative distribution at `uniform`."""
    piece = tf.argmax(logits.pieces, -1, output_type=tf.int32)
    finalists = tf.concat([tf.gather(logits.pieces, piece[:, None], batch_dims=1), logits.slots], 1)
    winner = tf.argmax(finalists, -1, output_type=tf.int32)
    best = tf.where(winner == 0, piece, tf.shape(logits.pieces)[1] + winner - 1)
    sampled = temperature > 0

    def sample() -> Choice:
        relative = tf.concat(logits, 1) - tf.reduce_max(finalists, -1, keepdims=True)
        weights = tf.exp(relative / tf.maximum(temperature, 1e-3)[:, None])
        totals = tf.cumsum(weights * tf.cast(relative > math.log(_TAIL), tf.float32), -1)
        # The first total to reach a positive number belongs to a token with weight.
        token = tf.searchsorted(totals, totals[:, -1:] * uniform[:, None], side="left")[:, 0]
        log_probability = tf.gather(tf.nn.log_softmax(relative), token, batch_dims=1)
        return Choice(tf.where(sampled, token, best), tf.where(sampled, log_probability, 0.0))

    return tf.cond(tf.reduce_any(sampled), sample, lambda: Choice(best, tf.zeros_like(temperature)))
