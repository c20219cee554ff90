"""The serving decode loop: one token a step for the rows that are still writing."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from apex_tf.data.batches import CONTEXT, Keywords
from apex_tf.data.vocabulary import END, START
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Decoder, State
from apex_tf.decoding.repeats import History, block_repeats
from apex_tf.decoding.rules import keep_keywords
from apex_tf.decoding.sampler import choose
from apex_tf.layers import randomness
from apex_tf.layers.attention import HIDDEN

_STEPS_PER_KEYWORD = 3  # On top of the longest training text, for requests with more keywords than any in training.


class Decoded(NamedTuple):
    tokens: tf.Tensor  # [row, time]; PAD after the text, which has END unless the limit cut it
    forced: tf.Tensor  # [row]; a keyword was placed against the model's wish
    log_probability: tf.Tensor  # [row]; of the sampled tokens


class _Writing(NamedTuple):
    """All that belongs to the unfinished rows."""

    row: tf.Tensor  # [row]; its place in the batch
    state: State
    token: tf.Tensor  # [row]
    history: History
    placed: tf.Tensor  # [row, keyword]
    order: tf.Tensor  # [row, keyword]
    own: tf.Tensor  # [row, keyword]
    limit: tf.Tensor  # [row]
    diversity: tf.Tensor  # [row]


def decode(decoder: Decoder, keywords: Keywords, diversity: tf.Tensor, seeds: tf.Tensor, no_repeat: int) -> Decoded:
    """Writes one text a row. A row's tokens depend only on its own keywords, `diversity` and seed."""
    rows, size = tf.shape(seeds)[0], decoder.language.vocabulary.size
    own = keywords.owner > 0
    required = tf.reduce_sum(tf.cast(keywords.order != CONTEXT, tf.int32), 1)
    limit = decoder.language.max_length + _STEPS_PER_KEYWORD * required
    longest = tf.maximum(tf.reduce_max(limit), 1)
    uniforms = tf.transpose(randomness.uniforms(randomness.derive(seeds, 0), longest))
    deviation = diversity[:, None] * randomness.normals(randomness.derive(seeds, 1), decoder.latent_size)
    unwritten = np.zeros(size, np.float32)
    unwritten[list(decoder.language.unwritten)] = 2 * HIDDEN
    never = tf.pad(unwritten, [[0, 2 * tf.shape(own)[1] if decoder.slots else 0]])

    def step(position: tf.Tensor, now: _Writing, out: Decoded) -> tuple[tf.Tensor, _Writing, Decoded]:
        logits, state = decoder.step(now.state, now.token, position, now.placed)
        if no_repeat:
            logits = block_repeats(logits, now.history, no_repeat)
        logits = tf.nn.bias_add(logits, never)
        forced = tf.zeros_like(now.row, tf.bool)
        if decoder.slots:
            logits, forced = keep_keywords(logits, now.order, now.own, now.placed, now.limit - position)
        token, log_probability = choose(logits, now.diversity, tf.gather(uniforms[position], now.row))

        where = now.row[:, None]
        out = Decoded(
            tf.tensor_scatter_nd_update(out.tokens, tf.pad(where, [[0, 0], [0, 1]], constant_values=position), token),
            tf.tensor_scatter_nd_add(out.forced, where, tf.cast(forced, tf.int32)),
            tf.tensor_scatter_nd_add(out.log_probability, where, log_probability),
        )
        placed = now.placed | (slots.keyword_of(token, size)[:, None] == tf.range(tf.shape(own)[1]))
        now = now._replace(state=state, token=token, history=now.history.extended(token), placed=placed)
        return position + 1, _only(now, (token != END) & (position + 1 < now.limit)), out

    writing = _Writing(
        row=tf.range(rows),
        state=decoder.start(keywords, deviation),
        token=tf.fill([rows], START),
        history=History.empty(rows),
        placed=tf.zeros_like(own),
        order=keywords.order,
        own=own,
        limit=limit,
        diversity=diversity,
    )
    first = (
        tf.constant(0),
        _only(writing, tf.reduce_any(own, 1)),
        Decoded(tf.zeros([rows, longest], tf.int32), tf.zeros([rows], tf.int32), tf.zeros([rows])),
    )
    steps, _, out = tf.while_loop(
        lambda position, now, out: tf.size(now.row) > 0,
        step,
        first,
        shape_invariants=tf.nest.map_structure(_growable, first),
        parallel_iterations=1,
    )
    return Decoded(out.tokens[:, : tf.maximum(steps, 1)], out.forced > 0, out.log_probability)


def _only(writing: _Writing, keep: tf.Tensor) -> _Writing:
    rows = tf.where(keep)[:, 0]
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), writing)


def _growable(tensor: tf.Tensor) -> tf.TensorShape:
    """Rows come and go, and an axis that starts empty, as a cache's does, grows."""
    return tf.TensorShape([size or None if axis else None for axis, size in enumerate(tensor.shape)])
