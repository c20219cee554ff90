"""Layers that have their weights from the start, so a model can be restored or exported without a first call."""

import keras
import tensorflow as tf


class Built(keras.layers.Layer):
    """A layer that makes all its weights in `__init__`."""

    def build(self, input_shape: object) -> None:
        pass


def dense(inputs: int, outputs: int, activation: str | None = None, bias: bool = True) -> keras.layers.Dense:
    layer = keras.layers.Dense(outputs, activation, use_bias=bias)
    layer.build((None, inputs))
    return layer


def normed(x: tf.Tensor, centred: bool = False, epsilon: float = 1e-6) -> tf.Tensor:
    """In float32."""
    x = tf.cast(x, tf.float32)
    x = x - tf.reduce_mean(x, -1, keepdims=True) if centred else x
    return x * tf.math.rsqrt(tf.reduce_mean(x * x, -1, keepdims=True) + epsilon)


class LayerNorm(Built):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = self.add_weight((width,), "ones", name="scale", autocast=False)
        self.offset = self.add_weight((width,), "zeros", name="offset", autocast=False)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.nn.bias_add(normed(x, centred=True) * self.scale, self.offset), self.compute_dtype)


class RMSNorm(Built):
    """Has no weights, as the product that follows can learn any scale, and needs half of LayerNorm's passes."""

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return tf.cast(normed(x), self.compute_dtype)


class Embedding(Built):
    """A table scaled by the root of its width, which can also give the output's logits."""

    def __init__(self, size: int, width: int, blank: bool = False) -> None:
        """A `blank` table starts at zero, so an entry that training never met says nothing."""
        super().__init__()
        start = "zeros" if blank else keras.initializers.RandomNormal(stddev=width**-0.5)
        self.table = self.add_weight((size, width), start, name="table", autocast=False)
        self._scale = width**0.5

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        # Gathering from the variable itself would make every other read of it a copy.
        return tf.cast(tf.gather(self.table.value.value(), ids) * self._scale, self.compute_dtype)

    def pooled(self, ids: tf.Tensor) -> tf.Tensor:
        return pooled(self(ids), ids)

    def logits(self, x: tf.Tensor) -> tf.Tensor:
        return tf.matmul(x, tf.cast(self.table.value, x.dtype), transpose_b=True)


def pooled(embedded: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """One vector for each run of `ids` [..., piece], about as long as a single one. 0 is padding."""
    present = tf.cast(ids != 0, embedded.dtype)[..., None]
    return tf.reduce_sum(embedded * present, -2) * tf.math.rsqrt(tf.maximum(tf.reduce_sum(present, -2), 1))


def sinusoids(positions: tf.Tensor, limit: int, width: int, dtype: str) -> tf.Tensor:
    """Position encodings. The table is a constant of the graph; positions past `limit` share its last row."""
    with tf.init_scope():
        angles = tf.range(limit, dtype=tf.float32)[:, None] * 1e-4 ** tf.linspace(0.0, 1.0, width // 2)
        table = tf.concat([tf.sin(angles), tf.cos(angles)], -1).numpy()
    return tf.cast(tf.gather(table, tf.minimum(positions, limit - 1)), dtype)
