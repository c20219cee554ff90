"""One training step as one XLA program: losses, KL weight, gradients, optimizer and running means."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import keras
import tensorflow as tf

from apex_tf.config import LoopSettings
from apex_tf.layers.randomness import derive
from apex_tf.models.interface import Batch, Objective, Phase, Trainable
from apex_tf.training.allocator import keep_freed_memory
from apex_tf.training.kl_weight import KLWeight
from apex_tf.training.schedule import Schedule


class Means(NamedTuple):
    """The losses are in nats a text."""

    reconstruction: float
    kl: float
    kl_weight: float = 1.0

    @property
    def bound(self) -> float:
        """The negative evidence lower bound, whatever the weight."""
        return self.reconstruction + self.kl


class Stepper:
    """Takes steps without reading anything back: what there is to report adds up on the device until asked for."""

    def __init__(self, model: Trainable, rule: KLWeight, settings: LoopSettings, loss_scaling: bool = False) -> None:
        keep_freed_memory()
        self.model, self.rule, self.schedule = model, rule, Schedule(settings)
        self.seed, self._phases = settings.seed, model.phases()
        self.optimizers = {phase.name: _optimizer(phase, settings, loss_scaling) for phase in self._phases}
        self.compiled = {
            phase.name: tf.function(functools.partial(self._update, phase), jit_compile=True, autograph=False)
            for phase in self._phases
        }
        # Each ends with a count of steps.
        self._sums = tf.Variable(tf.zeros(len(Means._fields) + 1), trainable=False)
        self._readings = {phase.name: tf.Variable(tf.zeros(2), trainable=False) for phase in self._phases}

    @property
    def variables(self) -> list[tf.Variable]:
        """All the state of a run."""
        owners = [self.model, *self.optimizers.values()]
        held = [variable.value for owner in owners for variable in owner.variables]
        return [*held, *self.rule.variables, *self.schedule.variables, self._sums, *self._readings.values()]

    def take(self, step: int, batch: Batch, stage: float = 0.0) -> None:
        for name in self.due(step, stage):
            self.compiled[name](batch, tf.constant(step, tf.int64))

    def due(self, step: int, stage: float) -> tuple[str, ...]:
        return tuple(
            phase.name for phase in self._phases if phase.begins <= stage < phase.ends and not step % phase.every
        )

    def begun(self, stage: float) -> int:
        return sum(stage >= phase.begins for phase in self._phases)

    def means(self) -> Means:
        """Over the steps since the last call."""
        return Means(*_drained(self._sums))

    def readings(self) -> dict[str, float]:
        """Likewise, of each `Objective` that ran."""
        return {name: mean for name, sums in self._readings.items() for mean in _drained(sums)}

    def _update(self, phase: Phase, batch: Batch, step: tf.Tensor) -> None:
        optimizer, variables = self.optimizers[phase.name], [variable.value for variable in phase.variables]
        self.schedule.step.assign(step)
        with tf.GradientTape() as tape:
            losses = phase.losses(batch, derive(self.seed, step))
            if isinstance(losses, Objective):
                loss = losses.loss
                self._readings[phase.name].assign_add(tf.stack([losses.reading, 1.0]))
            else:
                reconstruction, kl, _, other = (each / tf.maximum(losses.texts, 1) for each in losses)
                weight = self.rule(tf.stop_gradient(kl), self.schedule.progress())
                loss = reconstruction + weight * kl + other
                self._sums.assign_add(tf.stack([reconstruction, kl, weight, 1.0]))
            loss = optimizer.scale_loss(loss)
        gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, variables)]
        optimizer.learning_rate = phase.rate * self.schedule.learning_rate()
        optimizer.apply(gradients, phase.variables)
        self.schedule.step.assign(step + 1)


def _drained(sums: tf.Variable) -> list[float]:
    *totals, steps = sums.numpy().tolist()
    sums.assign(tf.zeros_like(sums))
    return [total / steps for total in totals if steps]


class Validator:
    """A model's mean losses on held-out texts, with the same noise every time."""

    def __init__(self, model: Trainable) -> None:
        self._losses = tf.function(
            lambda batch, seed: tf.stack(model.validation_losses(batch, seed)[:3]), autograph=False
        )

    def __call__(self, batches: Iterable[Batch]) -> Means:
        sums = sum(self._losses(batch, tf.constant(index)) for index, batch in enumerate(batches))
        reconstruction, kl, texts = map(float, tf.unstack(sums))
        return Means(reconstruction / max(texts, 1), kl / max(texts, 1))


def _optimizer(phase: Phase, settings: LoopSettings, loss_scaling: bool) -> keras.Optimizer:
    shared = {"weight_decay": settings.weight_decay, "global_clipnorm": 1.0}
    if settings.optimizer == "muon":
        optimizer = keras.optimizers.Muon(
            adam_beta_2=0.98, adam_weight_decay=settings.weight_decay, ns_steps=3, **shared
        )
    else:
        optimizer = keras.optimizers.AdamW(beta_2=0.98, **shared)
    optimizer.exclude_from_weight_decay([variable for variable in phase.variables if variable.ndim < 2])
    if loss_scaling:
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer, initial_scale=2.0**10)
    optimizer.build(phase.variables)
    return optimizer
