"""The decode loop for models that sample while they train: a fixed length and fixed shapes, so XLA compiles it."""

import tensorflow as tf
from tensorflow.python.eager import record

from apex_tf.data import batches
from apex_tf.data.batches import Batch, Keywords
from apex_tf.data.vocabulary import END, PAD, START
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Brief, Decoder, State
from apex_tf.decoding.penalties import unwritten_bias
from apex_tf.layers import randomness


def sample_tokens(
    decoder: Decoder, keywords: Keywords, brief: Brief, seed: tf.Tensor, steps: int, temperature: float = 1.0
) -> tf.Tensor:
    """[row, steps], for one request a row; PAD after END, and throughout for a row without keywords.

    No rule of the serving loop applies, and the decoder's state must keep its shape. No gradient passes.
    """
    rows, own = keywords.owner.shape[0], keywords.owner > 0
    seeds, never = randomness.derive(seed, randomness.counter(rows)), unwritten_bias(decoder.language)
    progress = slots.progress(keywords.order, own, tf.zeros_like(own))

    def step(position: tf.Tensor, state: State, token: tf.Tensor, out: tf.TensorArray) -> tuple[object, ...]:
        logits, state = decoder.step(state, token, position, progress)
        cumulative = tf.cumsum(tf.nn.softmax(tf.concat([logits.pieces + never, logits.slots], 1) / temperature), 1)
        sampled = tf.reduce_sum(tf.cast(cumulative < uniforms[position][:, None] * cumulative[:, -1:], tf.int32), 1)
        token = tf.where((token == END) | (token == PAD), PAD, sampled)
        return position + 1, state, token, out.write(position, token)

    uniforms = tf.transpose(randomness.uniforms(randomness.derive(seeds, 0), steps))
    with record.stop_recording():  # Or the loop would keep every step's activations for a gradient.
        state = decoder.start(keywords, brief, randomness.normals(randomness.derive(seeds, 1), decoder.latent_size))
        first = (tf.constant(0), state, tf.where(tf.reduce_any(own, 1), START, PAD), tf.TensorArray(tf.int32, steps))
        *_, out = tf.while_loop(lambda position, *_: position < steps, step, first, maximum_iterations=steps)
    return tf.ensure_shape(tf.transpose(out.stack()), [rows, steps])


def rollout(decoder: Decoder, batch: Batch, seed: tf.Tensor) -> Batch:
    """A text for the first request of each of a writer's packed rows, as a batch of one text a row."""
    rows, steps = batch.inputs.shape[0], decoder.language.max_length
    keywords = batch.keywords._replace(owner=tf.cast(batch.keywords.owner == 1, tf.int32))
    brief = batches.Brief(*(field[:, :1] for field in batch.brief))
    targets = sample_tokens(decoder, keywords, brief, seed, steps)
    position = tf.tile(tf.range(steps)[None], [rows, 1])
    owner = tf.cast(targets != PAD, tf.int32)
    return Batch(keywords, brief, shifted(targets), targets, position, owner, batch.texts[:, :1])


def shifted(targets: tf.Tensor) -> tf.Tensor:
    """The decoder's inputs for `targets` [row, time]."""
    return tf.pad(targets[:, :-1], [[0, 0], [1, 0]], constant_values=START)
