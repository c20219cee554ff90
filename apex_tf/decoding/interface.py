"""What the decode loop asks of a model."""

from typing import Any, NamedTuple, Protocol

import tensorflow as tf

from apex_tf.data.batches import Brief, Keywords
from apex_tf.data.corpus import Language
from apex_tf.decoding.slots import Progress

State = Any  # A nest of tensors, each with the rows on its first axis. The loop only ever drops rows from it.


class Logits(NamedTuple):
    """One distribution in two parts, which spares the loop a copy of the large one at each step."""

    pieces: tf.Tensor  # [row, piece]; the loop overwrites it, so it may not be part of the state
    slots: tf.Tensor  # [row, 2 * keyword]; no columns for a model that spells keywords out


class Decoder(Protocol):
    language: Language
    slots: bool
    latent_size: int

    def start(self, keywords: Keywords, brief: Brief, deviation: tf.Tensor) -> State:
        """One request a row. `deviation` [row, latent] is z's distance from the prior's mean, in deviations."""

    def step(self, state: State, token: tf.Tensor, position: tf.Tensor, progress: Progress) -> tuple[Logits, State]:
        """What may follow `token` [row], which `progress` [row, keyword] already counts."""
