"""Looks along the words of sentences, each [row, time]."""

import tensorflow as tf


def is_first(flags: tf.Tensor) -> tf.Tensor:
    return flags & (tf.cumsum(tf.cast(flags, tf.int32), 1) == 1)


def before(values: tf.Tensor, otherwise: object) -> tf.Tensor:
    return tf.pad(values[:, :-1], [[0, 0], [1, 0]], constant_values=otherwise)


def after(values: tf.Tensor, otherwise: object) -> tf.Tensor:
    return tf.pad(values[:, 1:], [[0, 0], [0, 1]], constant_values=otherwise)
