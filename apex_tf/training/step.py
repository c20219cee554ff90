"""One training step as one XLA program: losses, KL weight, gradients, optimizer and running means."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from apex_tf.config import LoopSettings
from apex_tf.errors import UserError
from apex_tf.layers.randomness import derive
from apex_tf.machine import keep_freed_memory
from apex_tf.models.interface import Batch, Losses, Objective, Phase, Trainable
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

    def finite(self, step: int) -> "Means":
        """Checked before any save, so no checkpoint holds such weights."""
        if not math.isfinite(self.bound):
            raise UserError(
                f"The loss became NaN by step {step}: train again in a new folder, with a lower --learning_rate."
            )
        return self

    def __str__(self) -> str:
        """A model without a latent has no KL to speak of."""
        kl = f"KL {self.kl:.2f} at weight {self.kl_weight:.2g}, " if self.kl else ""
        return f"{kl}reconstruction {self.reconstruction:.1f}"


class Totals(NamedTuple):
    """What a gradient has to know of the whole batch, where each replica holds a part of it."""

    kl: tf.Tensor
    texts: tf.Tensor
    weight: tf.Tensor  # Of `Losses.weighted`, as is the next.
    times: tf.Tensor
    replicas: tf.Tensor

    @classmethod
    def of(cls, losses: Losses | Objective) -> "Totals":
        sums = [0] * 4 if isinstance(losses, Objective) else [losses.kl, losses.texts, *losses.weighted[1:]]
        return cls(*(tf.stop_gradient(tf.cast(each, tf.float32)) for each in (*sums, 1)))


class Update(NamedTuple):
    """Those of several replicas add up."""

    gradients: list[tf.Tensor]
    report: tf.Tensor  # The fields of `Means`, or an `Objective`'s reading; then 1, to count the steps.


class Stepper:
    """Takes steps without reading anything back: what there is to report adds up on the device until asked for."""

    def __init__(self, model: Trainable, rule: KLWeight, settings: LoopSettings, loss_scaling: bool = False) -> None:
        keep_freed_memory(everything=True)
        self.model, self.rule, self.schedule = model, rule, Schedule(settings)
        self.seed, self.phases = settings.seed, model.phases()
        self.optimizers = {phase.name: _optimizer(phase, settings, loss_scaling) for phase in self.phases}
        self.compiled = {phase.name: with_xla(self._whole_step, phase) for phase in self.phases}
        self._sums = tf.Variable(tf.zeros(len(Means._fields) + 1), trainable=False)
        self._readings = {phase.name: tf.Variable(tf.zeros(2), trainable=False) for phase in self.phases}

    @property
    def variables(self) -> list[tf.Variable]:
        """All the state of a run."""
        slots = [variable for optimizer in self.optimizers.values() for variable in optimizer.variables]
        held = [variable.value for variable in (*self.model.trainable_variables, *slots)]
        return [*held, *self.rule.variables, *self.schedule.variables, self._sums, *self._readings.values()]

    def take(self, step: int, batch: Batch, stage: float = 0.0) -> None:
        for name in self.due(step, stage):
            self.take_phase(name, step, batch)

    def take_phase(self, name: str, step: int, batch: Batch) -> None:
        self.compiled[name](batch, tf.constant(step, tf.int64))

    def due(self, step: int, stage: float) -> tuple[str, ...]:
        return tuple(
            phase.name for phase in self.phases if phase.begins <= stage < phase.ends and not step % phase.every
        )

    def begun(self, stage: float) -> int:
        return sum(stage >= phase.begins for phase in self.phases)

    def report(self) -> tuple[Means, dict[str, float]]:
        """The means over the steps since the last call, and likewise the reading of each `Objective` that ran."""
        readings = {name: mean for name, sums in self._readings.items() for mean in _drained(sums)}
        return Means(*_drained(self._sums)), readings

    def totals(self, phase: Phase, batch: Batch, step: tf.Tensor) -> Totals:
        return Totals.of(phase.losses(batch, derive(self.seed, step)))

    def update(self, phase: Phase, batch: Batch, step: tf.Tensor, totals: Totals | None = None) -> Update:
        """Also moves the KL weight. Without `totals`, the batch is the whole one."""
        self.schedule.step.assign(step)
        with tf.GradientTape() as tape:
            losses = phase.losses(batch, derive(self.seed, step))
            totals = totals or Totals.of(losses)
            share, texts = 1 / totals.replicas, tf.maximum(totals.texts, 1)
            if isinstance(losses, Objective):
                loss, report = losses.loss * share, [losses.reading * share, share]
            else:
                weight = self.rule(totals.kl / texts, self.schedule.progress())
                weighted = losses.weighted.total * tf.math.divide_no_nan(totals.times, totals.weight)
                loss = (losses.reconstruction + weight * losses.kl + losses.other + weighted) / texts
                report = [losses.reconstruction / texts, losses.kl / texts, weight * share, share]
            loss = self.optimizers[phase.name].scale_loss(loss)
        gradients = tape.gradient(loss, [variable.value for variable in phase.variables])
        return Update(list(map(tf.convert_to_tensor, gradients)), tf.stack(report))

    def apply(self, phase: Phase, update: Update, step: tf.Tensor) -> None:
        optimizer = self.optimizers[phase.name]
        optimizer.learning_rate = phase.rate * self.schedule.learning_rate()
        optimizer.apply(update.gradients, phase.variables)
        (self._sums if update.report.shape == self._sums.shape else self._readings[phase.name]).assign_add(
            update.report
        )
        self.schedule.step.assign(step + 1)

    def _whole_step(self, phase: Phase, batch: Batch, step: tf.Tensor) -> None:
        self.apply(phase, self.update(phase, batch, step), step)


def with_xla(function: Callable[..., Any], phase: Phase) -> Any:
    return tf.function(functools.partial(function, phase), jit_compile=True, autograph=False)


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
