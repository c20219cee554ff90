"""What the rules take off single logits. They are applied together, since each change copies all the logits."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.vocabulary import PAD
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Logits

NEVER = -1e30  # Below any sum of lesser penalties, so it holds even if those hide every token.


class Penalties(NamedTuple):
    row: tf.Tensor  # [entry]
    token: tf.Tensor  # [entry]; either slot of a keyword stands for both
    amount: tf.Tensor  # [entry]; added to the logit


def penalised(logits: Logits, penalties: Sequence[Penalties]) -> Logits:
    if not penalties:
        return logits
    row, token, amount = (tf.concat(field, 0) for field in zip(*penalties, strict=True))
    keyword = slots.keyword_of(token, tf.shape(logits.pieces)[1])
    # Each part has a cell that takes the other part's entries: PAD, which is never written, and a spare column.
    pieces = tf.tensor_scatter_nd_add(logits.pieces, tf.stack([row, tf.where(keyword < 0, token, PAD)], 1), amount)
    shape = tf.shape(logits.slots) // [1, 2] + [0, 1]
    keywords = tf.scatter_nd(tf.stack([row, tf.maximum(keyword + 1, 0)], 1), amount, shape)[:, 1:]
    return Logits(pieces, logits.slots + slots.per_slot(keywords))
