"""The decode loop for models that sample while they train: a fixed length and fixed shapes, so XLA compiles it."""

import tensorflow as tf
from tensorflow.python.eager import record

from apex_tf.data.batches import Batch, Brief
from apex_tf.data.vocabulary import END, PAD, START
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Decoder, State
from apex_tf.decoding.penalties import unwritten_bias
from apex_tf.layers import randomness


def rollout(decoder: Decoder, batch: Batch, seed: tf.Tensor) -> Batch:
    """A text for the first request of each row, sampled from the whole distribution, as a batch of one text a row.

    The decoder spells keywords out, and its state keeps its shape. No gradient passes.
    """
    rows, steps = batch.inputs.shape[0], decoder.language.max_length
    is_first = batch.keywords.owner == 1
    keywords = batch.keywords._replace(owner=tf.cast(is_first, tf.int32))
    brief = Brief(*(field[:, :1] for field in batch.brief))
    seeds, never = randomness.derive(seed, tf.range(rows)), unwritten_bias(decoder.language)
    progress = slots.progress(keywords.order, is_first, tf.zeros_like(is_first))

    def step(position: tf.Tensor, state: State, token: tf.Tensor, out: tf.TensorArray) -> tuple[object, ...]:
        logits, state = decoder.step(state, token, position, progress)
        cumulative = tf.cumsum(tf.nn.softmax(logits.pieces + never), 1)
        sampled = tf.reduce_sum(tf.cast(cumulative < uniforms[position][:, None] * cumulative[:, -1:], tf.int32), 1)
        token = tf.where((token == END) | (token == PAD), PAD, sampled)
        return position + 1, state, token, out.write(position, token)

    uniforms, texts = tf.transpose(randomness.uniforms(randomness.derive(seeds, 0), steps)), batch.texts[:, :1]
    with record.stop_recording():  # Or the loop would keep every step's activations for a gradient.
        state = decoder.start(keywords, brief, randomness.normals(randomness.derive(seeds, 1), decoder.latent_size))
        first = (tf.constant(0), state, START * texts[:, 0], tf.TensorArray(tf.int32, steps))
        *_, out = tf.while_loop(lambda position, *_: position < steps, step, first, maximum_iterations=steps)
    targets = tf.ensure_shape(tf.transpose(out.stack()), [rows, steps])
    inputs = tf.concat([tf.fill([rows, 1], START), targets[:, :-1]], 1)
    position = tf.tile(tf.range(steps)[None], [rows, 1])
    return Batch(keywords, brief, inputs, targets, position, tf.cast(targets != PAD, tf.int32), texts)
