"""Attention whose heads may share keys and values (Shazeer 2019), which shrinks the decoder's cache."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.layers.basic import Built, dense

HIDDEN = -1e9  # Added to a logit, it gives a probability of exactly zero.


class KeysValues(NamedTuple):
    keys: tf.Tensor  # [row, key/value head, source, depth]
    values: tf.Tensor  # [row, key/value head, source, depth]


def mask_bias(visible: tf.Tensor) -> tf.Tensor:
    return tf.where(visible, 0.0, HIDDEN)


class Attention(Built):
    """Activations are [row * time, width] throughout: XLA's CPU backend multiplies 2-D matrices far faster."""

    def __init__(self, width: int, heads: int, key_value_heads: int) -> None:
        super().__init__()
        self._width, self._groups, self._depth = width, key_value_heads, width // heads
        self._sharing = heads // key_value_heads
        self.query = dense(width, width, bias=False)
        self.key_value = dense(width, 2 * key_value_heads * self._depth, bias=False)
        self.out = dense(width, width, bias=False)

    def remember(self, source: tf.Tensor, length: tf.Tensor | int) -> KeysValues:
        both = tf.reshape(self.key_value(source), [-1, length, 2 * self._groups, self._depth])
        keys, values = tf.split(both, 2, axis=2)
        return KeysValues(self._swap(keys) * self._depth**-0.5, self._swap(values))

    def attend(self, x: tf.Tensor, length: tf.Tensor | int, source: KeysValues, bias: tf.Tensor | None) -> tf.Tensor:
        """`bias` is [row, time, source]. Heads that share keys go through one product, as extra time steps."""
        groups, sharing, depth = self._groups, self._sharing, self._depth
        queries = self._swap(tf.reshape(self.query(x), [-1, length, groups, sharing * depth]))
        scores = tf.matmul(tf.reshape(queries, [-1, groups, length * sharing, depth]), source.keys, transpose_b=True)
        scores = tf.cast(scores, tf.float32)
        if bias is not None and bias.shape[1] == 1:
            scores += bias[:, None]
        elif bias is not None:
            by_head = tf.reshape(scores, [-1, groups, length, sharing, tf.shape(scores)[-1]])
            scores = tf.reshape(by_head + bias[:, None, :, None], tf.shape(scores))
        mixed = tf.matmul(tf.cast(tf.nn.softmax(scores), x.dtype), source.values)
        mixed = self._swap(tf.reshape(mixed, [-1, groups, length, sharing * depth]))
        return self.out(tf.reshape(mixed, [-1, self._width]))

    @staticmethod
    def _swap(x: tf.Tensor) -> tf.Tensor:
        return tf.transpose(x, [0, 2, 1, 3])


def attend_to(queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, visible: tf.Tensor | None = None) -> tf.Tensor:
    """One head of plain dot-product attention, for recurrent decoders. All are [row, time or source, size]."""
    scores = tf.cast(tf.matmul(queries, keys, transpose_b=True), tf.float32) * keys.shape[-1] ** -0.5
    return tf.cast(tf.nn.softmax(scores if visible is None else scores + mask_bias(visible)), values.dtype) @ values
