"""Which keywords may come next. Training and decoding share this, so a model learns under the rule that it obeys."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.batches import ANY_ORDER, CONTEXT


class Progress(NamedTuple):
    due: tf.Tensor  # [..., keyword]; the first ordered keyword not yet placed
    unordered: tf.Tensor  # [..., keyword]; context and any-order keywords not yet placed
    allowed: tf.Tensor  # [..., keyword]; those, and the placed ones, which a text may mention again
    owed: tf.Tensor  # [..., keyword]; all that must still come


def progress(order: tf.Tensor, own: tf.Tensor, placed: tf.Tensor) -> Progress:
    """`own` marks the keywords of the text in question, and `placed` those of them that it has mentioned."""
    ordered = (order != CONTEXT) & (order != ANY_ORDER)
    done = tf.reduce_sum(tf.cast(placed & ordered, tf.int32), -1, keepdims=True)
    due = own & ordered & (order == done + 1)
    unordered = own & ~ordered & ~placed
    return Progress(due, unordered, due | unordered | placed, own & (order != CONTEXT) & ~placed)


def keyword_of(token: tf.Tensor, vocabulary_size: int) -> tf.Tensor:
    """The keyword whose slot `token` is; negative for a piece."""
    return (token - vocabulary_size) // 2


def per_slot(values: tf.Tensor) -> tf.Tensor:
    """[row, keyword] to [row, slot token]."""
    return tf.reshape(tf.stack([values, values], -1), [tf.shape(values)[0], 2 * tf.shape(values)[1]])
