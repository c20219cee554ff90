"""What the rules take off single logits. They are applied together, and in place."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from apex_tf.data.vocabulary import PAD
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Language, Logits

NEVER = -1e30  # Below any sum of lesser penalties, so it holds even if those hide every token.


class Penalties(NamedTuple):
    row: tf.Tensor  # [entry]
    token: tf.Tensor  # [entry]; either slot of a keyword stands for both
    amount: tf.Tensor  # [entry]; added to the logit


def unwritten_bias(language: Language) -> np.ndarray:
    """[piece]; hides those that no training text has."""
    bias = np.zeros(language.vocabulary.size, np.float32)
    bias[list(language.unwritten)] = NEVER
    return bias


def penalised(logits: Logits, penalties: Sequence[Penalties]) -> Logits:
    """Overwrites `logits.pieces`: on a CPU, the scatter ops would copy all of it at every step."""
    row, token, amount = (tf.concat(field, 0) for field in zip(*penalties, strict=True))
    size = tf.shape(logits.pieces)[1]
    keyword = slots.keyword_of(token, size)
    # Each part has a cell that takes the other part's entries: PAD, which is never written, and a spare column.
    cells = row * size + tf.where(keyword < 0, token, PAD)
    pieces = tf.raw_ops.InplaceAdd(x=tf.reshape(logits.pieces, [-1]), i=cells, v=amount)
    pieces = tf.reshape(pieces, [-1, size])
    shape = tf.shape(logits.slots) // [1, 2] + [0, 1]
    keywords = tf.scatter_nd(tf.stack([row, tf.maximum(keyword + 1, 0)], 1), amount, shape)[:, 1:]
    return Logits(pieces, logits.slots + slots.per_slot(keywords))
