"""Examples as the arrays of one training step. A step's batch depends only on the seed and the step's number."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from apex_tf.config import DataSettings
from apex_tf.data.examples import Examples
from apex_tf.data.items import MAX_KEYWORDS
from apex_tf.data.packing import Shape, pack
from apex_tf.data.vocabulary import START, UNKNOWN

Array = Any  # Of int32: NumPy's here, TensorFlow's inside a graph.

CONTEXT = 0  # The order of an entry that need not appear.
ANY_ORDER = 2 * MAX_KEYWORDS + 1  # The order of a keyword that the model places where it likes.
_MEAN_SLACK = 0.45


class Keywords(NamedTuple):
    pieces: Array  # [row, keyword, piece]
    label: Array  # [row, keyword]; 0 = none
    order: Array  # [row, keyword]; from 1, or CONTEXT, or ANY_ORDER
    owner: Array  # [row, keyword]; which of the row's texts, from 1; 0 = padding
    chars: Array  # [row, keyword]


class Brief(NamedTuple):
    """What kind of text is wanted."""

    is_reason: Array  # [row, text]; 1 for a one-sentence reason, 0 for a description
    max_chars: Array  # [row, text]; 0 = no limit


class Batch(NamedTuple):
    keywords: Keywords
    brief: Brief
    inputs: Array  # [row, time]; each text begins with START
    targets: Array  # [row, time]
    position: Array  # [row, time]; within its own text
    owner: Array  # [row, time]; as for keywords
    texts: Array  # [row, text]; 1, 2, ... for the row's texts, then 0


class Batches:
    def __init__(self, examples: Examples, settings: DataSettings, max_length: int, labels_context: bool) -> None:
        """With `labels_context`, context never loses its label, so that nothing else is ever taken for a brand."""
        self.examples, self._settings = examples, settings
        self._may_lose_label = examples.found & (examples.required | (not labels_context))
        self._lengths = np.minimum(examples.lengths, max_length)
        self._counts = examples.keyword_counts
        self.shape = Shape.fit(self._lengths, self._counts, settings.batch_size)
        self.steps_per_epoch = max(1, round(self._lengths.sum() / (self.shape.rows * self.shape.tokens)))

    def shuffled(self, seed: int, first_step: int = 0) -> Iterator[Batch]:
        """Batches without end, epoch after epoch."""
        epochs = (
            np.random.default_rng([seed, 0, epoch]).permutation(len(self.examples)) for epoch in itertools.count()
        )
        plans = enumerate(self._plans(itertools.chain.from_iterable(epochs)))
        for step, rows in itertools.islice(plans, first_step, None):
            yield self._assemble(rows, np.random.default_rng([seed, 1, step]), self._settings.keyword_dropout)

    def once(self) -> Iterator[Batch]:
        """Each example once, the same way every time."""
        random = np.random.default_rng(0)
        for rows in self._plans(range(len(self.examples))):
            yield self._assemble(rows, random, keyword_dropout=0)

    def _plans(self, examples: Iterable[int]) -> Iterator[list[list[int]]]:
        rows = pack(examples, self._lengths, self._counts, self.shape)
        while plan := list(itertools.islice(rows, self.shape.rows)):
            yield plan

    def _assemble(self, rows: list[list[int]], random: np.random.Generator, keyword_dropout: float) -> Batch:
        data, shape = self.examples, self.shape
        chosen = np.concatenate(rows)
        row = np.repeat(np.arange(len(rows)), [len(examples) for examples in rows])
        texts = _Runs(np.ones_like(chosen), row, (shape.rows, shape.texts))
        tokens = _Runs(self._lengths[chosen], row, (shape.rows, shape.tokens))
        keywords = _Runs(self._counts[chosen], row, (shape.rows, shape.keywords))
        owner = texts.offset + 1

        targets = data.tokens[data.token_starts[chosen][tokens.run] + tokens.within]
        targets = targets + (targets >= data.vocabulary_size) * 2 * keywords.offset[tokens.run]
        inputs = np.where(tokens.within == 0, START, np.roll(targets, 1))

        source = data.keyword_starts[chosen][keywords.run] + keywords.within
        pieces, label = data.pieces[source], data.labels[source]
        # Users leave labels out and bring names that the model never saw.
        hidden = random.random(len(source))
        pieces[(hidden < keyword_dropout / 2) & (label > 0) & data.found[source]] = UNKNOWN
        label[(hidden > 1 - keyword_dropout) & self._may_lose_label[source]] = 0
        order = self._orders(data.found[source], data.required[source], keywords, random)

        # A limit that the text would have met: most often a tight one, since those have to be learnt.
        limit = data.chars[chosen] * (1 + random.exponential(_MEAN_SLACK, len(chosen)) ** 1.5)
        limit *= (random.random(len(chosen)) < self._settings.length_rate) | data.is_terse[chosen]

        return Batch(
            Keywords(*map(keywords.place, (pieces, label, order, owner[keywords.run], data.keyword_chars[source]))),
            Brief(texts.place(data.is_reason[chosen]), texts.place(limit)),
            inputs=tokens.place(inputs),
            targets=tokens.place(targets),
            position=tokens.place(tokens.within),
            owner=tokens.place(owner[tokens.run]),
            texts=texts.place(owner),
        )

    def _orders(
        self, found: np.ndarray, required: np.ndarray, runs: "_Runs", random: np.random.Generator
    ) -> np.ndarray:
        """Poses each example as one of the requests that it would answer.

        Whatever occurs in the text may be asked for as a keyword. So some examples ask for all of that, some for a
        random part, and some for just what their item did.
        """
        kind, share, free = random.random((3, len(runs.offset)))[:, runs.run]
        rate = self._settings.context_rate
        asked = found & np.select(
            [kind >= rate, kind < rate * 2 / 3], [True, required], random.random(len(found)) < share
        )
        total = np.cumsum(asked)
        rank = total - (total - asked)[np.flatnonzero(runs.within == 0)][runs.run]
        return np.where(asked, np.where(free < self._settings.free_order_rate, ANY_ORDER, rank), CONTEXT)


class _Runs:
    """Lays one run of entries for each example end to end in that example's row."""

    def __init__(self, lengths: np.ndarray, row: np.ndarray, shape: tuple[int, int]) -> None:
        starts = np.cumsum(lengths) - lengths
        self.offset = starts - starts[np.searchsorted(row, row)]  # [example]; where its run starts in its row
        self.run = np.repeat(np.arange(len(lengths)), lengths)  # [entry]; its example
        self.within = np.arange(len(self.run)) - starts[self.run]  # [entry]; its place in its run
        self._cells, self._shape = (row[self.run], self.offset[self.run] + self.within), shape

    def place(self, values: np.ndarray) -> np.ndarray:
        grid = np.zeros(self._shape + values.shape[1:], np.int32)
        grid[self._cells] = values
        return grid
