"""Keeps a text from looping."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.layers.attention import HIDDEN


class History(NamedTuple):
    tokens: tf.Tensor  # [row, distance]; the newest first
    echo: tf.Tensor  # [row, distance]; how many of the last tokens equal those `distance + 1` before them

    @classmethod
    def empty(cls, rows: tf.Tensor) -> "History":
        return cls(tf.zeros([rows, 0], tf.int32), tf.zeros([rows, 0], tf.int32))

    def extended(self, token: tf.Tensor) -> "History":
        echo = (self.echo + 1) * tf.cast(self.tokens == token[:, None], tf.int32)
        return History(tf.concat([token[:, None], self.tokens], 1), tf.pad(echo, [[0, 0], [0, 1]]))


def block_repeats(logits: tf.Tensor, history: History, phrase: int) -> tf.Tensor:
    """Hides each token that would repeat `phrase` tokens from anywhere, or a shorter phrase straight after itself.

    A single token may stand twice, as in 满满, but not three times.
    """
    period = tf.range(1, tf.shape(history.tokens)[1] + 1)
    looping = tf.cast(tf.where(history.echo + 1 >= tf.minimum(tf.maximum(period, 2), phrase)), tf.int32)
    cells = tf.stack([looping[:, 0], tf.gather_nd(history.tokens, looping)], 1)
    return tf.tensor_scatter_nd_update(logits, cells, tf.fill(tf.shape(cells)[:1], HIDDEN))
