import keras
import numpy as np
import pytest
import tensorflow as tf

from apex_tf.layers.recurrent import GRU, LSTM


@pytest.mark.parametrize("kind", [GRU, LSTM])
def test_two_texts_in_a_row_come_out_as_each_does_from_keras(kind):
    x = np.random.default_rng(0).normal(size=(2, 7, 3)).astype(np.float32)
    ours, theirs = kind(3, 4), getattr(keras.layers, kind.__name__)(4, return_sequences=True)
    theirs.build(x.shape)
    # Both biases are as they start: zero, but 1 on an LSTM's forget gate.
    theirs.set_weights([ours.from_input.kernel, ours.from_state, theirs.get_weights()[-1]])
    packed = ours.whole(tf.constant(x), tf.constant([[place in (0, 4) for place in range(7)]] * 2))
    np.testing.assert_allclose(packed, np.concatenate([theirs(x[:, :4]), theirs(x[:, 4:])], 1), atol=1e-5)
