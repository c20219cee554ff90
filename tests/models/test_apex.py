import numpy as np
import pytest
import tensorflow as tf

from apex_tf.layers.latent import Gaussian
from apex_tf.models.apex import _favour_typical


def test_the_kl_of_two_gaussians():
    posterior = Gaussian(tf.constant([[1.0, 0.0]]), tf.math.log([[1.0, 4.0]]))
    prior = Gaussian(tf.zeros([1, 2]), tf.zeros([1, 2]))
    assert float(posterior.kl_from(prior)[0]) == pytest.approx(0.5 + (4 - 1 - np.log(4)) / 2)


def test_typical_texts_weigh_more_at_the_prior_s_mean():
    surprise, length = tf.constant([10.0, 20.0, 30.0]), tf.constant([10.0, 10.0, 10.0])
    with tf.GradientTape() as tape:
        tape.watch(surprise)
        total, weight, times = _favour_typical(surprise, length, tf.constant([True, True, False]))
        loss = total * times / weight
    usual, odd, other = tape.gradient(loss, surprise).numpy()
    assert (usual / odd, usual + odd, other) == pytest.approx((np.exp(3), 2, 0), rel=1e-4)
