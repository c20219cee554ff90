"""What the training loop asks of a model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import keras
import tensorflow as tf

from apex_tf.data.batches import Batch


class Losses(NamedTuple):
    """Sums over a batch's texts, so that those of several batches add up."""

    reconstruction: tf.Tensor
    kl: tf.Tensor  # The loop weighs it.
    texts: tf.Tensor


class Phase(NamedTuple):
    """One objective, with its own optimizer. `runs_at` sees only the step, so a checkpoint fixes the phase."""

    name: str
    losses: Callable[[Batch, tf.Tensor], Losses]  # Of a batch and the step's seed.
    variables: Sequence[keras.Variable]
    runs_at: Callable[[int], bool] = lambda step: True


class Trainable(Protocol):
    variables: Sequence[keras.Variable]

    def phases(self) -> Sequence[Phase]: ...

    def validation_losses(self, batch: Batch, seed: tf.Tensor) -> Losses: ...
