"""Sentences as the arrays of one training step. A step's batch depends only on the seed and the step's number.

A model that samples needs one sentence a row, so nothing is packed. Sentences of like length share a batch.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from apex_tf.data.batches import Array

_ROWS = 64
_WORTH_A_SHAPE = 0.85  # XLA compiles each batch shape anew, so a further one must shrink the work to this share.
_MOST_SHAPES = 3
_MOST_REPEATS = 20
_DRAWS = 4


class Sentences(NamedTuple):
    words: Array  # [row, time]; each ends with END, and a row may be empty
    labels: Array  # [row, attribute]; 0 = unknown


class SentenceBatch(NamedTuple):
    unpaired: Sentences
    others: Array  # [row, attribute]; for each of those, a combination of labels that it does not have
    pair: tuple[Sentences, Sentences] | tuple[()]  # Sources and targets, if the corpus has any.


class SentenceBatches:
    def __init__(
        self,
        sentences: Sequence[Sequence[int]],
        labels: np.ndarray,
        pairs: np.ndarray | None,
        rows: int | None,
        balance: float = 0.0,
    ) -> None:
        """`pairs` [pair, 2] number a source and its target. `balance` repeats the sentences with rare labels."""
        lengths = np.array(list(map(len, sentences)))
        self._rows, self._widths = rows or _ROWS, _widths(lengths)
        # A last, empty sentence fills what is left of a batch.
        self._words = np.zeros([len(lengths) + 1, lengths.max()], np.int32)
        self._words[:-1][np.arange(lengths.max()) < lengths[:, None]] = list(itertools.chain.from_iterable(sentences))
        self._labels = np.pad(labels, [[0, 1], [0, 0]]).astype(np.int32)
        self._pairs = None if pairs is None else np.concatenate([pairs.reshape(-1, 2), [[-1, -1]]]).astype(int)

        combinations, which, counts = np.unique(labels, axis=0, return_inverse=True, return_counts=True)
        self._combinations = combinations[combinations.any(1)] if combinations.any() else combinations
        self._repeats = np.where(labels.any(1), np.minimum((counts.max() / counts) ** balance, _MOST_REPEATS)[which], 1)
        shape = np.searchsorted(self._widths, lengths)
        pair_shape = shape[self._pairs[:-1]].max(1) if self._pairs is not None else shape[:0]
        self._members = [[np.flatnonzero(each == n) for each in (shape, pair_shape)] for n in range(len(self._widths))]
        self.steps_per_epoch = max(1, round(len(lengths) / self._rows))

    def shuffled(self, seed: int, first_step: int = 0) -> Iterator[SentenceBatch]:
        """Batches without end. Each shape goes through its own sentences, epoch after epoch."""
        random = np.random.default_rng([seed, 0])
        streams = [
            (self._endless(alone, self._repeats[alone], random), self._endless(pairs, np.ones(len(pairs)), random))
            for alone, pairs in self._members
        ]
        sizes = np.array([(self._repeats[alone].sum(), len(pairs)) for alone, pairs in self._members])
        shares = (sizes / np.maximum(sizes.sum(0), 1)).sum(1)
        for step in itertools.count():
            shape = random.choice(len(streams), p=shares / shares.sum())
            alone, pairs = map(next, streams[shape])
            if step >= first_step:
                yield self._assemble(alone, pairs, self._widths[shape], np.random.default_rng([seed, 1, step]))

    def once(self) -> Iterator[SentenceBatch]:
        """Each sentence and each pair once, the same way every time."""
        random = np.random.default_rng(0)
        for width, members in zip(self._widths, self._members, strict=True):
            for start in range(0, max(map(len, members)), self._rows):
                chosen = (each[start : start + self._rows] for each in members)
                alone, pairs = (np.pad(each, (0, self._rows - len(each)), constant_values=-1) for each in chosen)
                yield self._assemble(alone, pairs, width, random)

    def _endless(self, members: np.ndarray, repeats: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
        waiting = members[:0]
        while True:
            while len(waiting) < self._rows:
                epoch = np.repeat(members, (repeats + random.random(len(members))).astype(int))
                waiting = np.concatenate([waiting, random.permutation(epoch) if len(members) else [-1] * self._rows])
            yield waiting[: self._rows]
            waiting = waiting[self._rows :]

    def _assemble(self, alone: np.ndarray, pairs: np.ndarray, width: int, random: np.random.Generator) -> SentenceBatch:
        def sentences(chosen: np.ndarray) -> Sentences:
            return Sentences(self._words[chosen, :width], self._labels[chosen])

        own = self._labels[alone]
        others = own
        for drawn in random.choice(self._combinations, [_DRAWS * self._labels.shape[1] + _DRAWS, len(own)]):
            differs = ((drawn != own) & (drawn > 0)).any(1, keepdims=True)
            others = np.where(differs, np.where(drawn > 0, drawn, own), others)
        if self._pairs is None:
            return SentenceBatch(sentences(alone), others.astype(np.int32), ())
        source, target = map(sentences, self._pairs[pairs].T)
        return SentenceBatch(sentences(alone), others.astype(np.int32), (source, target))


def _widths(lengths: np.ndarray) -> list[int]:
    """The few batch widths that leave the least padding."""
    counts, longest = np.bincount(lengths), int(lengths.max())

    def cells(widths: Sequence[int]) -> float:
        return float(counts @ np.array(widths)[np.searchsorted(widths, np.arange(longest + 1))])

    best = [longest]
    for count in range(1, _MOST_SHAPES):
        cuts = itertools.combinations(range(int(lengths.min()), longest, math.ceil(longest / 48)), count)
        more = min(([*each, longest] for each in cuts), key=cells, default=best)
        if cells(more) > _WORTH_A_SHAPE * cells(best):
            break
        best = more
    return best
