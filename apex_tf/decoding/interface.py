"""What the decode loop asks of a model."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import tensorflow as tf

from apex_tf.data import corpus
from apex_tf.data.batches import Keywords
from apex_tf.decoding.slots import Progress

State = Any  # A nest of tensors, each with the rows on its first axis. The loop only ever drops rows from it.
Brief = Any  # Likewise. What is asked of a text besides its keywords: a writer's `Brief`, a rewriter's labels.


class Tokens(Protocol):
    @property
    def size(self) -> int: ...

    def spellings(self) -> list[str]: ...


class Language(Protocol):
    """What decoding needs of a model's training data."""

    @property
    def vocabulary(self) -> Tokens: ...

    @property
    def max_length(self) -> int: ...

    @property
    def unwritten(self) -> Sequence[int]: ...

    @property
    def mentions_again(self) -> bool: ...


class Logits(NamedTuple):
    """One distribution in two parts, which spares the loop a copy of the large one at each step."""

    pieces: tf.Tensor  # [row, piece]; the loop overwrites it, so it may not be part of the state
    slots: tf.Tensor  # [row, 2 * keyword]; no columns for a model that spells keywords out


class Decoder(Protocol):
    slots: bool
    latent_size: int

    @property
    def language(self) -> Language: ...

    def start(self, keywords: Keywords, brief: Brief, deviation: tf.Tensor) -> State:
        """One request a row. `deviation` [row, latent] is z's distance from the prior's mean, in deviations."""

    def step(self, state: State, token: tf.Tensor, position: tf.Tensor, progress: Progress) -> tuple[Logits, State]:
        """What may follow `token` [row], which `progress` [row, keyword] already counts."""


class WritingDecoder(Decoder, Protocol):
    @property
    def most_rows(self) -> int | None:
        """That are decoded together, for a model whose state is large."""

    @property
    def language(self) -> corpus.Language: ...
