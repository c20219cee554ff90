"""The promise of a slot model: every keyword, in order, whatever the logits say."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.vocabulary import END
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Logits

NEVER = -1e30  # Below any sum of other rules' penalties, so it holds even if they hide every token.
_SURE = 1e4


class Strain(NamedTuple):
    """Where the rules overruled the model, which is where a text may not read well."""

    forced: tf.Tensor  # [row]; the room ran out, so a keyword was put in
    held: tf.Tensor  # [row]; the model would have ended with a keyword still owed


def keep_keywords(logits: Logits, progress: slots.Progress, steps_left: tf.Tensor) -> tuple[Logits, Strain]:
    """Hides keywords out of turn, END while one is owed, and all else once the steps left are needed for them."""
    count = tf.reduce_sum(tf.cast(progress.owed, tf.int32), 1)
    owing = count > 0
    hurry = owing & (count >= steps_left)
    allowed = progress.allowed & (progress.owed | ~hurry[:, None])
    keywords = tf.where(hurry[:, None], tf.maximum(logits.slots, -_SURE / 2) + _SURE, logits.slots)
    keywords = tf.where(slots.per_slot(allowed), keywords, NEVER)

    end = logits.pieces[:, END]
    cells = tf.pad(tf.range(tf.size(end))[:, None], [[0, 0], [0, 1]], constant_values=END)
    pieces = tf.tensor_scatter_nd_update(logits.pieces, cells, tf.where(owing, NEVER, end))
    best = tf.maximum(tf.reduce_max(pieces, 1), tf.reduce_max(keywords, 1))
    return Logits(pieces, keywords), Strain(hurry, end > best)
