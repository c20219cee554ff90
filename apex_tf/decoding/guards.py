"""Checks of a finished text: for facts that its request lacks, for words to avoid, and for where it may end."""

from collections.abc import Iterable
from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.claims.facts import LONGEST_TERM, Facts
from apex_tf.data.claims.lexicon import ORDINARY
from apex_tf.data.scripts import UNSPACED
from apex_tf.decoding.phrases import Units, in_row, is_among, longest_of, per_distinct


class Avoided(NamedTuple):
    keys: tf.Tensor  # [row, phrase]; 0 for none
    longest: tf.Tensor  # [row]; units


class Text(NamedTuple):
    """A batch of texts as units."""

    units: Units  # One string a row.
    position: tf.Tensor  # [unit]; of the token in which it begins
    is_own: tf.Tensor  # [unit]; the model's word, and no keyword's


class Faults(NamedTuple):
    first: tf.Tensor  # [fault]; its first unit
    length: tf.Tensor  # [fault]; in units

    @classmethod
    def at(cls, phrases: tf.Tensor) -> "Faults":
        """From a mask shaped like `Units.phrases`."""
        cells = tf.cast(tf.where(phrases), tf.int32)
        return cls(cells[:, 0], cells[:, 1] + 1)


class FactGuard(tf.Module):
    """`Facts`, in the graph."""

    def __init__(self, facts: Facts) -> None:
        super().__init__()
        self._strict = facts.strict
        self._terms, self._ordinary = _key_set(facts.terms), _key_set(ORDINARY)

    def invented(self, text: Text, request: tf.Tensor, guarded: tf.Tensor) -> Faults:
        """The facts that are not in their row's `request` [row], a `spaced` string. `guarded` [row] is on or off."""
        units = text.units
        phrases = units.phrases(LONGEST_TERM)
        is_number = per_distinct(lambda words: tf.strings.regex_full_match(words, r".*\pN.*"), units.words)
        alone = is_number
        if self._strict:
            is_word = per_distinct(
                lambda words: tf.strings.regex_full_match(words, f"[^\\PL{UNSPACED}].*"), units.words
            )
            alone |= is_word & (self._ordinary.lookup(phrases[:, 0]) == 0)
        is_fact = (self._terms.lookup(phrases) > 0) | (alone[:, None] & (tf.range(LONGEST_TERM) == 0))
        following = tf.range(tf.size(text.is_own))[:, None] + tf.range(LONGEST_TERM)
        has_own = tf.cumsum(tf.gather(tf.pad(tf.cast(text.is_own, tf.int32), [[0, LONGEST_TERM]]), following), 1) > 0
        claims = Faults.at(is_fact & has_own & tf.gather(guarded, units.source)[:, None])

        # Few rows get this far, so only their requests are read.
        rows, which = tf.unique(tf.gather(units.source, claims.first))
        given = Units.of(tf.gather(request, rows))
        claimed = in_row(tf.gather_nd(phrases, tf.stack([claims.first, claims.length - 1], 1)), which)
        unbacked = tf.where(~is_among(claimed, in_row(given.phrases(LONGEST_TERM), given.source[:, None])))[:, 0]
        return Faults(tf.gather(claims.first, unbacked), tf.gather(claims.length, unbacked))


def avoided_in(units: Units, row: tf.Tensor, avoided: Avoided) -> Faults:
    """`row` [unit] says whose list applies."""
    cells = tf.where(avoided.keys != 0)
    unwanted = in_row(tf.gather_nd(avoided.keys, cells), cells[:, 0])

    def search() -> Faults:
        phrases = units.phrases(longest_of(avoided.longest))
        return Faults.at(is_among(in_row(phrases, row[:, None]), unwanted))

    return tf.cond(tf.size(unwanted) > 0, search, lambda: Faults(row[:0], row[:0]))


def first_fault(text: Text, faults: Faults) -> tf.Tensor:
    """[row]; the position of the first token at fault, or a very large number."""
    row, position = (tf.gather(field, faults.first) for field in (text.units.source, text.position))
    return tf.math.unsorted_segment_min(position, row, tf.size(text.units.counts))


def to_ban(text: Text, faults: Faults, may_ban: tf.Tensor) -> tf.Tensor:
    """[row, time]; of each fault, the last token that `may_ban` [row, time] allows."""
    steps = tf.minimum(tf.range(longest_of(faults.length)), faults.length[:, None] - 1)
    row, positions = tf.gather(text.units.source, faults.first), tf.gather(text.position, faults.first[:, None] + steps)
    allowed = tf.gather(tf.reshape(may_ban, [-1]), row[:, None] * tf.shape(may_ban)[1] + positions)
    last = tf.reduce_max(tf.where(allowed, positions, 0), 1)
    hits = tf.scatter_nd(tf.stack([row, last], 1), tf.cast(tf.reduce_any(allowed, 1), tf.int32), tf.shape(may_ban))
    return hits > 0


def _key_set(terms: Iterable[str]) -> tf.lookup.StaticHashTable:
    keys, _ = tf.unique(Units.of(tf.constant(sorted(terms))).keys())
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, tf.ones_like(keys)), 0)
