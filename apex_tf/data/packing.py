"""Packs texts side by side into rows of one fixed shape: XLA compiles once, and almost nothing is padding."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

_BATCH_TOKENS = 1_400
_FEWEST_TEXTS = 8  # However long they are: the controller needs a mean KL.
_POOL = 48  # Texts waiting for a row. More fill the rows better, and shuffle less.


class Shape(NamedTuple):
    rows: int
    tokens: int  # In a row, as are the next two.
    keywords: int
    texts: int

    @classmethod
    def fit(cls, lengths: np.ndarray, keyword_counts: np.ndarray, batch_size: int | None) -> Self:
        """Short rows make attention cheap; long ones leave smaller gaps."""
        tokens = 8 * math.ceil(max(lengths.max(), 2 * lengths.mean()) / 8)
        texts = tokens / lengths.mean()
        keywords = 4 * math.ceil(max(keyword_counts.max(), 1.2 * texts * keyword_counts.mean()) / 4)
        rows = batch_size / texts if batch_size else max(_BATCH_TOKENS / tokens, _FEWEST_TEXTS / texts)
        return cls(max(1, round(rows)), tokens, keywords, math.ceil(1.5 * texts))


def pack(examples: Iterable[int], lengths: np.ndarray, keyword_counts: np.ndarray, shape: Shape) -> Iterator[list[int]]:
    """Rows of example numbers. Each starts with the one that has waited longest, then takes the longest that fit."""
    waiting = ((example, int(lengths[example]), int(keyword_counts[example])) for example in examples)
    pool = list(itertools.islice(waiting, _POOL))
    while pool:
        row: list[int] = []
        tokens, keywords = shape.tokens, shape.keywords
        fitting = pool[:1]
        while fitting and len(row) < shape.texts:
            chosen = max(fitting, key=lambda entry: entry[1])
            pool.remove(chosen)
            row.append(chosen[0])
            tokens, keywords = tokens - chosen[1], keywords - chosen[2]
            fitting = [entry for entry in pool if entry[1] <= tokens and entry[2] <= keywords]
            if 2 * tokens > shape.tokens:  # Far from full: keep to the shuffled order, so lengths stay mixed.
                fitting = fitting[:1]
        pool.extend(itertools.islice(waiting, len(row)))
        yield row
