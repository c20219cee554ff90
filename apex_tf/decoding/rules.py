"""The promise of a slot model: every keyword, in order, whatever the logits say."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.vocabulary import END, PAD
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Logits
from apex_tf.decoding.penalties import NEVER, Penalties
from apex_tf.layers.attention import HIDDEN

_SURE = 1e4


class Strain(NamedTuple):
    """Where the rules overruled the model, which is where a text may not read well."""

    forced: tf.Tensor  # [row]; the room ran out, so a keyword was put in
    held: tf.Tensor  # [row]; the model would have ended with a keyword still owed


def hold_end(progress: slots.Progress) -> Penalties:
    """No text ends while it owes a keyword."""
    row = tf.cast(tf.where(tf.reduce_any(progress.owed, 1))[:, 0], tf.int32)
    return Penalties(row, tf.fill(tf.shape(row), END), tf.fill(tf.shape(row), NEVER))


def ban(tokens: tf.Tensor) -> Penalties:
    """Hides each row's `tokens` [row, any]."""
    cells = tf.cast(tf.where(tokens != PAD), tf.int32)
    return Penalties(cells[:, 0], tf.gather_nd(tokens, cells), tf.fill(tf.shape(cells)[:1], HIDDEN))


def keep_turns(logits: Logits, progress: slots.Progress, steps_left: tf.Tensor) -> tuple[Logits, tf.Tensor]:
    """Hides keywords out of turn. Rows that need all their steps for keywords get one now, and are marked."""
    hurry = tf.reduce_sum(tf.cast(progress.owed, tf.int32), 1, keepdims=True) >= steps_left[:, None]
    allowed = progress.allowed & (progress.owed | ~hurry)
    keywords = tf.where(hurry, tf.maximum(logits.slots, -_SURE / 2) + _SURE, logits.slots)
    return Logits(logits.pieces, tf.where(slots.per_slot(allowed), keywords, NEVER)), hurry[:, 0]
