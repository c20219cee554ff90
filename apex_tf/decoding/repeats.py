"""Keeps a text from looping."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import RepeatSettings
from apex_tf.data.vocabulary import PAD
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Logits
from apex_tf.layers.attention import HIDDEN


class History(NamedTuple):
    tokens: tf.Tensor  # [row, distance]; the newest first, and a keyword's two slots as one
    echo: tf.Tensor  # [row, distance]; how many of the last tokens equal those `distance + 1` before them

    @classmethod
    def empty(cls, rows: tf.Tensor) -> "History":
        return cls(tf.zeros([rows, 0], tf.int32), tf.zeros([rows, 0], tf.int32))

    def extended(self, token: tf.Tensor, size: int) -> "History":
        token = tf.where(token < size, token, size + slots.keyword_of(token, size))[:, None]
        echo = (self.echo + 1) * tf.cast(self.tokens == token, tf.int32)
        return History(tf.concat([token, self.tokens], 1), tf.pad(echo, [[0, 0], [0, 1]]))


def curb_repeats(logits: Logits, history: History, settings: RepeatSettings, may_double: list[bool]) -> Logits:
    """Hides a token that would say `no_repeat` tokens again, or a shorter phrase straight after itself.

    Pieces that `may_double`, as in 满满 or 100, can stand twice but not three times. Any other token that would
    repeat a pair loses `repeat_penalty` for each time that the pair was written.
    """
    size = len(may_double)
    period = tf.range(1, tf.shape(history.tokens)[1] + 1)
    cells = tf.cast(tf.where((history.echo > 0) | (period == 1)), tf.int32)
    row, period = cells[:, 0], cells[:, 1] + 1
    token, length = tf.gather_nd(history.tokens, cells), tf.gather_nd(history.echo, cells) + 1
    doubling = (length == 1) & tf.gather([*may_double, False], tf.minimum(token, size))
    penalty = tf.where(length >= tf.minimum(period, settings.no_repeat), HIDDEN, -settings.repeat_penalty)
    penalty = tf.where(doubling, 0.0, penalty)

    is_piece = token < size
    pieces = tf.tensor_scatter_nd_add(logits.pieces, tf.stack([row, tf.where(is_piece, token, PAD)], 1), penalty)
    # Column 0 takes the pieces' entries, and is dropped.
    shape = tf.shape(logits.slots) // [1, 2] + [0, 1]
    keywords = tf.scatter_nd(tf.stack([row, tf.maximum(token - size + 1, 0)], 1), penalty, shape)[:, 1:]
    return Logits(pieces, logits.slots + slots.per_slot(keywords))
