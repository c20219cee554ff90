"""Keywords as tokens of their request's own vocabulary: how the decoder reads them, and how it picks one."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.layers.attention import mask_bias
from apex_tf.layers.basic import Built, Embedding, dense

_MOST_COUNTED = 4


class SlotTables(NamedTuple):
    inputs: tf.Tensor  # [row, 2 * keyword, width]; each keyword as just written, then each as still to come
    outputs: tf.Tensor  # [row, keyword, width]


class KeywordPointer(Built):
    def __init__(self, width: int, counts_unordered: bool = False) -> None:
        super().__init__()
        self._width = width
        self.project = dense(width, 2 * width, bias=False)
        self.owed = Embedding(_MOST_COUNTED + 1, width)
        self.left = Embedding(_MOST_COUNTED + 1, width) if counts_unordered else None
        self.spacing = dense(width, 2)

    def tables(self, states: tf.Tensor) -> SlotTables:
        """From the keyword encoder's states, [row, keyword, width]."""
        both = self.project(tf.reshape(states, [-1, self._width]))
        to_come, outputs = tf.split(tf.reshape(both, [-1, tf.shape(states)[1], 2 * self._width]), 2, axis=-1)
        return SlotTables(tf.concat([states, to_come], 1), outputs * self._width**-0.5)

    def guidance(
        self, tables: SlotTables, mention: tf.Tensor, due: tf.Tensor, unordered: tf.Tensor, owed: tf.Tensor
    ) -> tf.Tensor:
        """What each position's input gains: the keyword that it is, those still to come, and how many are owed.

        Without that count the model tries to end early on an unusual order. The masks are [row, time, keyword]; the
        result is [row * time, width].
        """
        left = tf.cast(unordered, mention.dtype)
        to_come = tf.cast(due, mention.dtype) + left * tf.math.rsqrt(tf.reduce_sum(left, -1, keepdims=True) + 1)
        keywords = tf.reshape(tf.matmul(tf.concat([mention, to_come], -1), tables.inputs), [-1, self._width])
        keywords += self.owed(_counted(owed))
        return keywords + self.left(_counted(unordered)) if self.left else keywords

    def logits(self, tables: SlotTables, x: tf.Tensor, allowed: tf.Tensor | None) -> tf.Tensor:
        """[row * time, 2 * keyword]: each keyword without a space before it, and with one."""
        rows, keywords = tf.shape(tables.outputs)[0], tf.shape(tables.outputs)[1]
        scores = tf.matmul(tf.reshape(x, [rows, -1, self._width]), tables.outputs, transpose_b=True)
        scores = tf.cast(tf.reshape(scores, [-1, keywords]), tf.float32)
        if allowed is not None:
            scores += mask_bias(allowed)
        spacing = tf.cast(self.spacing(x), tf.float32)
        return tf.reshape(scores[:, :, None] + spacing[:, None], [-1, 2 * keywords])


def _counted(mask: tf.Tensor) -> tf.Tensor:
    return tf.minimum(tf.reshape(tf.reduce_sum(tf.cast(mask, tf.int32), -1), [-1]), _MOST_COUNTED)
