"""The Gaussian latent variable of a conditional VAE."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from apex_tf.layers.basic import Built, dense


class Gaussian(NamedTuple):
    mean: tf.Tensor  # [text, latent], float32
    log_variance: tf.Tensor  # [text, latent], float32

    def sample(self, standard_normal: tf.Tensor) -> tf.Tensor:
        return self.mean + tf.exp(self.log_variance / 2) * standard_normal

    def kl_from(self, prior: "Gaussian") -> tf.Tensor:
        """KL(self ‖ prior) of each text, in nats, summed over the dimensions."""
        log_ratio = self.log_variance - prior.log_variance
        distance = tf.square(self.mean - prior.mean) * tf.exp(-prior.log_variance)
        return tf.reduce_sum(tf.exp(log_ratio) + distance - 1 - log_ratio, -1) / 2


class GaussianNetwork(Built):
    def __init__(self, inputs: int, hidden: Sequence[int], latent: int) -> None:
        super().__init__()
        sizes = [inputs, *hidden]
        self.hidden = [dense(before, after, "tanh") for before, after in itertools.pairwise(sizes)]
        self.out = dense(sizes[-1], 2 * latent)
        # Prior and posterior start close, so the controller meets a small KL and not an arbitrary one.
        self.out.kernel.assign(self.out.kernel * 0.1)

    def gaussian(self, x: tf.Tensor) -> Gaussian:
        for layer in self.hidden:
            x = layer(x)
        return Gaussian(*tf.split(tf.cast(self.out(x), tf.float32), 2, axis=-1))
