"""What the decode loop asks of a model."""

from typing import Any, Protocol

import tensorflow as tf

from apex_tf.data.batches import Keywords
from apex_tf.data.corpus import Language

State = Any  # A nest of tensors, each with the rows on its first axis. The loop only ever drops rows from it.


class Decoder(Protocol):
    language: Language
    slots: bool  # The logits go on past the vocabulary, with two for each keyword.
    latent_size: int

    def start(self, keywords: Keywords, deviation: tf.Tensor) -> State:
        """One request a row. `deviation` [row, latent] is z's distance from the prior's mean, in deviations."""

    def step(self, state: State, token: tf.Tensor, position: tf.Tensor, placed: tf.Tensor) -> tuple[tf.Tensor, State]:
        """The logits [row, token] that follow `token` [row], when the keywords `placed` [row, keyword] are written."""
