"""What the training loop asks of a model."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import keras
import tensorflow as tf

Batch = Any  # A nest of arrays, of one of a few shapes. Only the model looks inside.


class Weighted(NamedTuple):
    """A weighted mean that counts so many `times`. These are sums, as the weights share it out over all replicas."""

    total: tf.Tensor | float = 0.0
    weight: tf.Tensor | float = 0.0
    times: tf.Tensor | float = 0.0


class Losses(NamedTuple):
    """Sums over a batch's texts, so that those of several batches add up."""

    reconstruction: tf.Tensor
    kl: tf.Tensor  # The loop weighs it.
    texts: tf.Tensor
    other: tf.Tensor | float = 0.0  # Trained on too, but no part of the bound: an adversarial term.
    weighted: Weighted = Weighted()  # Likewise.


class Objective(NamedTuple):
    """A loss that is no part of the bound, such as an adversary's."""

    loss: tf.Tensor
    reading: tf.Tensor  # What TensorBoard shows under the phase's name.


class Phase(NamedTuple):
    """One loss, with its own optimizer. When it runs follows from the step, so a checkpoint fixes the phase."""

    name: str
    losses: Callable[[Batch, tf.Tensor], Losses | Objective]  # Of a batch and the step's seed.
    variables: Sequence[keras.Variable]
    begins: float = 0.0  # After this share of the run.
    ends: float = math.inf
    every: int = 1  # Steps.
    rate: float = 1.0  # Of the run's learning rate.


class Trainable(Protocol):
    trainable_variables: Sequence[keras.Variable]  # The others never change.

    def phases(self) -> Sequence[Phase]: ...

    def validation_losses(self, batch: Batch, seed: tf.Tensor) -> Losses: ...
