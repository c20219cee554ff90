"""Finds phrases in strings, inside the graph, in time and memory that grow only with the strings' length.

A string is a run of units: words, characters of scripts without spaces, and symbols. A phrase is one number, its key.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from apex_tf.data.scripts import UNSPACED

LONGEST_PHRASE = 12  # Units.
_WEIGHTS = np.random.RandomState(0).randint(1, 2**17, 32).astype(np.int64)  # Of a unit, by its place in a phrase.
_ROW_WEIGHT = 2**40 + 15


def spaced(strings: tf.Tensor) -> tf.Tensor:
    """In lower case, with spaces between the units. Hyphens and apostrophes are spaces."""
    strings = tf.strings.regex_replace(tf.strings.lower(strings, "utf-8"), "[-‐‑'’_\\pZ]", " ")
    return tf.strings.regex_replace(strings, f"([{UNSPACED}]|[^\\pL\\pN\\pM ])", r" \1 ")


def per_distinct(function: Callable[[tf.Tensor], tf.Tensor], strings: tf.Tensor) -> tf.Tensor:
    """The same few words fill a catalogue, and string ops are slow, so each is read once."""
    distinct, which = tf.unique(strings)
    return tf.gather(function(distinct), which)


class Units(NamedTuple):
    words: tf.Tensor  # [unit]
    hashes: tf.Tensor  # [unit]
    source: tf.Tensor  # [unit]; the index of its string
    place: tf.Tensor  # [unit]; within its string
    counts: tf.Tensor  # [string]

    @classmethod
    def of(cls, strings: tf.Tensor) -> "Units":
        """Of `spaced` strings."""
        cells, words, _ = tf.raw_ops.StringSplitV2(input=strings, sep="")
        source, place = tf.unstack(tf.cast(cells, tf.int32), num=2, axis=1)
        counts = tf.math.unsorted_segment_sum(tf.ones_like(source), source, tf.size(strings))
        return cls(words, tf.strings.to_hash_bucket_fast(words, 2**40), source, place, counts)

    def keys(self) -> tf.Tensor:
        """[string]; each as one phrase, and 0 for an empty one."""
        weighted = self.hashes * tf.gather(_WEIGHTS, self.place % len(_WEIGHTS))
        return tf.math.unsorted_segment_sum(weighted, self.source, tf.size(self.counts))

    def phrases(self, longest: tf.Tensor | int) -> tf.Tensor:
        """[unit, longest]; the keys of the phrases of 1, 2, ... units that begin there, and -1 past a string's end."""
        steps = tf.range(longest)
        following = tf.gather(tf.pad(self.hashes, [[0, longest]]), tf.range(tf.size(self.hashes))[:, None] + steps)
        inside = steps < (tf.gather(self.counts, self.source) - self.place)[:, None]
        return tf.where(inside, tf.cumsum(following * tf.gather(_WEIGHTS, steps), 1), -1)


def in_row(keys: tf.Tensor, row: tf.Tensor) -> tf.Tensor:
    """Keys that match only those of the same row."""
    return keys + tf.cast(row, tf.int64) * _ROW_WEIGHT


def is_among(keys: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    others = tf.reshape(others, [-1])
    _, which = tf.unique(tf.concat([others, tf.reshape(keys, [-1])], 0))
    return tf.reshape(which[tf.size(others) :] <= tf.reduce_max(which[: tf.size(others)]), tf.shape(keys))


def longest_of(counts: tf.Tensor) -> tf.Tensor:
    return tf.clip_by_value(tf.reduce_max(counts), 1, LONGEST_PHRASE)
