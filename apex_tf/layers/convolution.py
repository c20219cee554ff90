"""A convolutional reader of whole sentences (Kim 2014)."""

from collections.abc import Sequence

import tensorflow as tf

from apex_tf.layers.basic import Built, dense
from apex_tf.layers.recurrent import over_time


class TextCNN(Built):
    """Each window is one 2-D product, which XLA's CPU backend computes far faster than a convolution."""

    def __init__(self, inputs: int, filters: int, windows: Sequence[int]) -> None:
        super().__init__()
        self._windows, self.size = tuple(windows), filters * len(windows)
        self.filters = [dense(window * inputs, filters, "relu") for window in windows]

    def features(self, x: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        """Each filter's strongest answer, [row, size], to `x` [row, time, input] where `present` [row, time]."""
        kept, time = tf.cast(present, x.dtype)[..., None], x.shape[1] or tf.shape(x)[1]
        answers = []
        for window, layer in zip(self._windows, self.filters, strict=True):
            padded = tf.pad(x * kept, [[0, 0], [window // 2, (window - 1) // 2], [0, 0]])
            answers.append(over_time(layer, tf.concat([padded[:, n : n + time] for n in range(window)], -1)))
        return tf.reduce_max(tf.concat(answers, -1) * kept, 1)
