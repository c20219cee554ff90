"""The serving decode loop: one token a step for the rows that are still writing."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import DecodeSettings
from apex_tf.data.batches import CONTEXT, Keywords
from apex_tf.data.vocabulary import END, PAD, START
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Brief, Decoder, State
from apex_tf.decoding.penalties import penalised, unwritten_bias
from apex_tf.decoding.repeats import History, curb_repeats
from apex_tf.decoding.rules import Strain, ban, hold_end, keep_turns
from apex_tf.decoding.sampler import choose
from apex_tf.layers import randomness

_STEPS_PER_KEYWORD = 3  # On top of the longest training text, for requests with more keywords than any in training.
_BUSY_SHARE = 0.88  # Dropping finished rows copies the state, so it waits until no more than this share is writing.


class Job(NamedTuple):
    """One request a row. A row's tokens depend on nothing else."""

    keywords: Keywords
    brief: Brief
    diversity: tf.Tensor  # [row]; scales the prior's deviation
    temperature: tf.Tensor  # [row]
    seed: tf.Tensor  # [row]
    banned: tf.Tensor  # [row, any]; tokens that the text may not have, and PAD


class Decoded(NamedTuple):
    tokens: tf.Tensor  # [row, time]; PAD after the text, which has END unless the limit cut it
    strain: tf.Tensor  # [row, field of Strain]; at how many steps
    log_probability: tf.Tensor  # [row]; of the sampled tokens


class _Writing(NamedTuple):
    """All that belongs to the rows still in the loop."""

    row: tf.Tensor  # [row]; its place in the batch
    active: tf.Tensor  # [row]; false once it has finished
    state: State
    token: tf.Tensor  # [row]
    history: History
    placed: tf.Tensor  # [row, keyword]
    order: tf.Tensor  # [row, keyword]
    own: tf.Tensor  # [row, keyword]
    limit: tf.Tensor  # [row]
    temperature: tf.Tensor  # [row]
    banned: tf.Tensor  # [row, any]


def decode(decoder: Decoder, job: Job, settings: DecodeSettings, limit: tf.Tensor | None = None) -> Decoded:
    """`limit` [row] is the most tokens. Unset, it follows from the training texts."""
    keywords, brief, diversity, temperature, seeds, banned = job
    rows, size = tf.shape(seeds)[0], decoder.language.vocabulary.size
    own = keywords.owner > 0
    if limit is None:
        required = tf.reduce_sum(tf.cast(keywords.order != CONTEXT, tf.int32), 1)
        limit = decoder.language.max_length + _STEPS_PER_KEYWORD * required
    longest = tf.maximum(tf.reduce_max(limit), 1)
    uniforms = tf.transpose(randomness.uniforms(randomness.derive(seeds, 0), longest))
    deviation = diversity[:, None] * randomness.normals(randomness.derive(seeds, 1), decoder.latent_size)
    never = unwritten_bias(decoder.language)

    def step(position: tf.Tensor, now: _Writing, out: Decoded) -> tuple[tf.Tensor, _Writing, Decoded]:
        progress = slots.progress(now.order, now.own, now.placed)
        logits, state = decoder.step(now.state, now.token, position, progress)
        logits = logits._replace(pieces=tf.nn.bias_add(logits.pieces, never))  # Here it fuses with the model's product.
        wish_to_end = logits.pieces[:, END]
        penalties = [curb_repeats(now.history, settings, decoder.language)] if settings.no_repeat else []
        penalties.append(ban(now.banned))
        with tf.control_dependencies([wish_to_end]):
            logits = penalised(logits, [*penalties, hold_end(progress)] if decoder.slots else penalties)
        forced = tf.zeros_like(now.active)
        if decoder.slots:
            if not decoder.language.mentions_again:
                progress = progress._replace(allowed=progress.allowed & ~now.placed)
            logits, forced = keep_turns(logits, progress, now.limit - position)
        uniform = tf.gather(uniforms[position], now.row)
        token, log_probability, best_logit = choose(logits, now.temperature, uniform, settings.cautious_end)
        strain = Strain(forced, held=wish_to_end > best_logit)

        token, where = tf.where(now.active, token, PAD), now.row[:, None]
        out = Decoded(
            tf.tensor_scatter_nd_update(out.tokens, tf.pad(where, [[0, 0], [0, 1]], constant_values=position), token),
            tf.tensor_scatter_nd_add(out.strain, where, tf.cast(tf.stack(strain, 1) & now.active[:, None], tf.int32)),
            tf.tensor_scatter_nd_add(out.log_probability, where, tf.where(now.active, log_probability, 0.0)),
        )
        now = now._replace(
            active=now.active & (token != END) & (position + 1 < now.limit),
            state=state,
            token=token,
            history=now.history.extended(token, size),
            placed=now.placed | (slots.keyword_of(token, size)[:, None] == tf.range(tf.shape(own)[1])),
        )
        busy = tf.reduce_mean(tf.cast(now.active, tf.float32)) > _BUSY_SHARE
        return position + 1, tf.cond(busy, lambda: now, lambda: _active_rows(now)), out

    writing = _Writing(
        row=tf.range(rows),
        active=tf.reduce_any(own, 1),
        state=decoder.start(keywords, brief, deviation),
        token=tf.fill([rows], START),
        history=History.empty(rows),
        placed=tf.zeros_like(own),
        order=keywords.order,
        own=own,
        limit=limit,
        temperature=temperature,
        banned=banned,
    )
    first = (
        tf.constant(0),
        _active_rows(writing),
        Decoded(tf.zeros([rows, longest], tf.int32), tf.zeros([rows, len(Strain._fields)], tf.int32), tf.zeros([rows])),
    )
    steps, _, out = tf.while_loop(
        lambda position, now, out: tf.size(now.row) > 0,
        step,
        first,
        shape_invariants=tf.nest.map_structure(growable, first),
        parallel_iterations=1,
    )
    return out._replace(tokens=out.tokens[:, : tf.maximum(steps, 1)])


def _active_rows(writing: _Writing) -> _Writing:
    rows = tf.where(writing.active)[:, 0]
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), writing)


def growable(tensor: tf.Tensor) -> tf.TensorShape:
    """Rows come and go, and an axis that starts empty, as a cache's does, grows."""
    return tf.TensorShape([size or None if axis else None for axis, size in enumerate(tensor.shape)])
