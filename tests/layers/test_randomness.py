import numpy as np
import pytest
import tensorflow as tf

from apex_tf.layers.randomness import Noise, normals, uniforms


def test_a_row_s_numbers_depend_on_its_seed_alone():
    np.testing.assert_array_equal(uniforms(tf.constant([5, 9]), 20)[1, :7], uniforms(tf.constant([9]), 7)[0])


def test_normals_are_standard_and_neighbouring_seeds_unrelated():
    draws = normals(tf.range(4000), 8).numpy()
    assert (draws.mean(), draws.std()) == pytest.approx((0, 1), abs=0.02)
    assert np.abs(np.corrcoef(draws[:-1].T, draws[1:].T) - np.eye(16)).max() < 0.07


def test_dropout_keeps_the_mean_and_draws_anew_each_time():
    noise = Noise(tf.constant(3), dropout=0.25)
    first, second = (noise.dropout(tf.ones([300, 100])).numpy() for _ in range(2))
    assert ((first == 0).mean(), first.mean()) == pytest.approx((0.25, 1), abs=0.015)
    assert ((first == 0) & (second == 0)).mean() == pytest.approx(0.25**2, abs=0.01)
