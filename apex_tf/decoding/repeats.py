"""Keeps a text from looping."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import DecodeSettings
from apex_tf.decoding.interface import Language
from apex_tf.decoding.penalties import Penalties
from apex_tf.layers.attention import HIDDEN

_SHORT_TEXT = 100  # Tokens.


class History(NamedTuple):
    tokens: tf.Tensor  # [row, distance]; the newest first, and a keyword's two slots as one
    echo: tf.Tensor  # [row, distance]; how many of the last tokens equal those `distance + 1` before them

    @classmethod
    def empty(cls, rows: tf.Tensor) -> "History":
        return cls(tf.zeros([rows, 0], tf.int32), tf.zeros([rows, 0], tf.int32))

    def extended(self, token: tf.Tensor, size: int) -> "History":
        token = tf.where(token < size, token, token - (token - size) % 2)[:, None]
        echo = (self.echo + 1) * tf.cast(self.tokens == token, tf.int32)
        return History(tf.concat([token, self.tokens], 1), tf.pad(echo, [[0, 0], [0, 1]]))


def curb_repeats(history: History, settings: DecodeSettings, language: Language) -> Penalties:
    """Hides a token that would say `no_repeat` tokens again, or a shorter phrase straight after itself.

    Single characters, as in 满满 or 100, can stand twice but not three times. Any other token that would
    repeat a pair loses `repeat_penalty` for each time that the pair was written.
    """
    size, may_double = language.vocabulary.size, [len(piece) == 1 for piece in language.vocabulary.spellings()]
    pair_penalty = settings.repeat_penalty
    if pair_penalty is None:
        # Long texts drift into saying things twice. Short ones repeat "It is" on purpose.
        pair_penalty = 1.5 if language.max_length > _SHORT_TEXT else 0.0
    period = tf.range(1, tf.shape(history.tokens)[1] + 1)
    cells = tf.cast(tf.where((history.echo > 0) | (period == 1)), tf.int32)
    row, period = cells[:, 0], cells[:, 1] + 1
    token, length = tf.gather_nd(history.tokens, cells), tf.gather_nd(history.echo, cells) + 1
    doubling = (length == 1) & tf.gather([*may_double, False], tf.minimum(token, size))
    penalty = tf.where(length >= tf.minimum(period, settings.no_repeat), HIDDEN, -pair_penalty)
    return Penalties(row, token, tf.where(doubling, 0.0, penalty))
