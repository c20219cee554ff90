"""Takes out the words that tell an attribute. Training learns to fill the gaps; rewriting fills them anew."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.sentences.words import MASK, NUMBER
from apex_tf.data.vocabulary import END, PAD, UNKNOWN
from apex_tf.layers import randomness

_COUNTS = (0.4, 0.7, 0.88)  # The chances of at most 1, 2 and 3 telling words; the rest is for 4.
_NEIGHBOUR_RATE = 0.12
_TRACELESS_RATE = 0.2


class Gapped(NamedTuple):
    words: tf.Tensor  # [row, time]; MASK for a run of words taken out, unless it left no trace
    origin: tf.Tensor  # [row, time]; the place of each in its sentence


def with_gaps(words: tf.Tensor, telling: tf.Tensor, seeds: tf.Tensor, kept: tf.Tensor | bool = False) -> Gapped:
    """A random choice for each of `seeds` [row], which leans to the most `telling` [row, time]. The `kept` stay."""
    time = words.shape[1] or tf.shape(words)[1]
    jitter, spread, trace, count = (randomness.uniforms(randomness.derive(seeds, salt), time) for salt in range(4))
    movable = (words != PAD) & (words != END) & (words != UNKNOWN) & (words != NUMBER) & ~tf.convert_to_tensor(kept)
    # An exponential race, in which a word is first in proportion to the square of what it tells.
    weight = tf.square(tf.maximum(telling, 0) / (tf.reduce_max(telling, 1, keepdims=True) + 1e-6)) + 0.01
    key = tf.where(movable, weight / -tf.math.log(jitter), 0.0)
    rank = tf.reduce_sum(tf.cast(key[:, None] > key[:, :, None], tf.int32), -1)
    chosen = movable & (rank <= tf.reduce_sum(tf.cast(count[:, :1] > _COUNTS, tf.int32), 1, keepdims=True))
    padded = tf.pad(chosen, [[0, 0], [1, 1]])
    chosen |= movable & (padded[:, :-2] | padded[:, 2:]) & (spread < _NEIGHBOUR_RATE)

    opens = chosen & ~tf.pad(chosen[:, :-1], [[0, 0], [1, 0]])
    stays = (words != PAD) & (~chosen | (opens & (trace > _TRACELESS_RATE)))
    moved = tf.where(stays, tf.cumsum(tf.cast(stays, tf.int32), 1) - 1, -1)
    lands = tf.cast(moved[:, None] == tf.range(time)[:, None], tf.int32)  # [row, new place, old place]
    fields = (tf.where(chosen, MASK, words), tf.range(time)[None])
    return Gapped(*(tf.reduce_sum(lands * field[:, None], -1) for field in fields))
