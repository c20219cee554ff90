"""Attention whose heads may share keys and values (Shazeer 2019), which shrinks the decoder's cache."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.layers.basic import Built, dense

HIDDEN = -1e9  # Added to a logit, it gives a probability of exactly zero.


class KeysValues(NamedTuple):
    keys: tf.Tensor  # [row, key/value head, source, depth]
    values: tf.Tensor  # [row, key/value head, source, depth]

    def extended(self, later: "KeysValues") -> "KeysValues":
        return KeysValues(*(tf.concat(pair, axis=2) for pair in zip(self, later, strict=True)))


def mask_bias(visible: tf.Tensor) -> tf.Tensor:
    return tf.where(visible, 0.0, HIDDEN)


class Heads(NamedTuple):
    """Activations are [row * time, width] throughout: XLA's CPU backend multiplies 2-D matrices far faster."""

    groups: int  # Key/value heads.
    sharing: int  # Query heads for each of them.
    depth: int

    def remember(self, both: tf.Tensor, length: tf.Tensor | int) -> KeysValues:
        """From each position's keys and values side by side."""
        keys, values = tf.split(self._by_group(both, length, 2 * self.groups, self.depth), 2, axis=1)
        return KeysValues(keys * self.depth**-0.5, values)

    def mix(self, queries: tf.Tensor, length: tf.Tensor | int, source: KeysValues, bias: tf.Tensor | None) -> tf.Tensor:
        """`bias` is [row, 1, time, source]. Heads that share keys go through one product, as extra time steps."""
        groups, sharing, depth = self
        by_group = self._by_group(queries, length, groups, sharing * depth)
        scores = tf.matmul(tf.reshape(by_group, [-1, groups, length * sharing, depth]), source.keys, transpose_b=True)
        scores = tf.cast(scores, tf.float32)
        if bias is not None and bias.shape[2] == 1:
            scores += bias
        elif bias is not None:
            by_head = tf.reshape(scores, [-1, groups, length, sharing, tf.shape(scores)[-1]])
            scores = tf.reshape(by_head + bias[:, :, :, None], tf.shape(scores))
        mixed = tf.matmul(tf.cast(tf.nn.softmax(scores), queries.dtype), source.values)
        mixed = tf.transpose(tf.reshape(mixed, [-1, groups, length, sharing * depth]), [0, 2, 1, 3])
        return tf.reshape(mixed, [-1, groups * sharing * depth])

    @staticmethod
    def _by_group(x: tf.Tensor, length: tf.Tensor | int, groups: int, size: int) -> tf.Tensor:
        return tf.transpose(tf.reshape(x, [-1, length, groups, size]), [0, 2, 1, 3])


class Attention(Built):
    def __init__(self, width: int, heads: int, key_value_heads: int) -> None:
        super().__init__()
        self._heads = Heads(key_value_heads, heads // key_value_heads, width // heads)
        self.query = dense(width, width, bias=False)
        self.key_value = dense(width, 2 * key_value_heads * self._heads.depth, bias=False)
        self.out = dense(width, width, bias=False)

    def remember(self, source: tf.Tensor, length: tf.Tensor | int) -> KeysValues:
        return self._heads.remember(self.key_value(source), length)

    def attend(self, x: tf.Tensor, length: tf.Tensor | int, source: KeysValues, bias: tf.Tensor | None) -> tf.Tensor:
        return self.out(self._heads.mix(self.query(x), length, source, bias))


def attend_to(queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, visible: tf.Tensor | None = None) -> tf.Tensor:
    """One head of plain dot-product attention, for recurrent decoders. All are [row, time or source, size]."""
    scores = tf.cast(tf.matmul(queries, keys, transpose_b=True), tf.float32) * keys.shape[-1] ** -0.5
    return tf.cast(tf.nn.softmax(scores if visible is None else scores + mask_bias(visible)), values.dtype) @ values
