"""The projection discriminator (Miyato and Koyama 2018), on sequences."""

import tensorflow as tf

from apex_tf.data.vocabulary import PAD
from apex_tf.layers.basic import Built, dense
from apex_tf.layers.recurrent import GRU, Bidirectional


class ProjectionDiscriminator(Built):
    """D(h, l) = σ(l·Wφ + v·φ), where φ is what a bidirectional RNN makes of the sequence h."""

    def __init__(self, inputs: int, size: int, labels: int) -> None:
        super().__init__()
        self.reader = Bidirectional(GRU, inputs, size)
        self.head = dense(size, 1 + labels)

    def read(self, states: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
        """v·φ, then each label's row of Wφ: [row, 1 + label]."""
        present = tf.cast(words != PAD, tf.int32)
        _, finals = self.reader.encode(states, present)
        return tf.cast(self.head(tf.reduce_sum(finals * tf.cast(present, states.dtype)[..., None], 1)), tf.float32)

    @staticmethod
    def logit(read: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        return read[:, 0] + tf.reduce_sum(read * tf.reduce_sum(tf.one_hot(labels, read.shape[1]), 1), 1)
