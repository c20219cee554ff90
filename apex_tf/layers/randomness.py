"""Random numbers as a hash of a seed and a counter.

TensorFlow's stateless ops take one seed a call; a served batch needs one a row. The hash is also a handful of integer
operations that XLA fuses into whatever uses them, which makes dropout nearly free.
"""

import math

import tensorflow as tf


def mix(bits: tf.Tensor) -> tf.Tensor:
    """Scrambles uint32s, one to one (Chris Wellons's public-domain `lowbias32`)."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        bits = (bits ^ tf.bitwise.right_shift(bits, shift)) * tf.constant(factor, tf.uint32)
    return bits ^ tf.bitwise.right_shift(bits, 16)


def derive(seed: tf.Tensor, salt: tf.Tensor | int) -> tf.Tensor:
    """A seed of its own for each `salt`."""
    return mix(mix(tf.cast(seed, tf.uint32)) + tf.cast(salt, tf.uint32))


def counter(count: tf.Tensor | int) -> tf.Tensor:
    """Numbers the parts of a training batch. Each replica goes on from the last, so together they draw as one would."""
    return tf.range(count) + tf.distribute.get_replica_context().replica_id_in_sync_group * count


def uniforms(seeds: tf.Tensor, count: tf.Tensor | int) -> tf.Tensor:
    """[row] seeds give [row, count] numbers strictly between 0 and 1. A larger count only adds columns."""
    return _as_uniform(derive(seeds[:, None], tf.range(count)))


def _as_uniform(bits: tf.Tensor) -> tf.Tensor:
    return (tf.cast(tf.bitwise.right_shift(bits, 9), tf.float32) + 0.5) / 2**23


def normals(seeds: tf.Tensor, count: int) -> tf.Tensor:
    radius, angle = tf.split(uniforms(seeds, 2 * count), 2, axis=1)
    return tf.sqrt(-2 * tf.math.log(radius)) * tf.cos(2 * math.pi * angle)


class Noise:
    """The randomness of one pass through a model. Each draw takes the next seed, so it lives for one trace."""

    def __init__(self, seed: tf.Tensor, dropout: float = 0.0) -> None:
        self._seed, self._dropout, self._draws = seed, dropout, 0

    def _next_seed(self) -> tf.Tensor:
        self._draws += 1
        return derive(self._seed, self._draws)

    def seeds(self, rows: tf.Tensor | int) -> tf.Tensor:
        return derive(self._next_seed(), counter(rows))

    def normal(self, rows: int, columns: int) -> tf.Tensor:
        return normals(self.seeds(rows), columns)

    def uniform(self, count: int) -> tf.Tensor:
        return _as_uniform(self.seeds(count))

    def dropout(self, x: tf.Tensor) -> tf.Tensor:
        if not self._dropout:
            return x
        bits = derive(self._next_seed(), tf.reshape(counter(tf.size(x)), tf.shape(x)))
        keep = bits >= tf.constant(int(self._dropout * 2**32), tf.uint32)
        return x * (tf.cast(keep, x.dtype) * (1 / (1 - self._dropout)))


def dropout(x: tf.Tensor, noise: Noise | None) -> tf.Tensor:
    return noise.dropout(x) if noise else x
