"""Where a run stands, its learning rate, and when it ends."""

import math
from collections.abc import Callable

import tensorflow as tf

from apex_tf.config import LoopSettings

_STALLS = 4  # A run of open length ends at this many validations without a gain; each one halves the learning rate.
_GAIN = 0.002  # The smallest fall of the validation bound, as a share of it, that counts.


class Schedule(tf.Module):
    def __init__(self, settings: LoopSettings) -> None:
        super().__init__()
        self._settings = settings
        # int64, because TensorFlow keeps int32 variables on the host.
        self.step = tf.Variable(0, dtype=tf.int64, trainable=False)
        self.total = tf.Variable(0, dtype=tf.int64, trainable=False)  # 0 for a run of open length.
        self.stalls = tf.Variable(0.0, trainable=False)
        self.best_bound = tf.Variable(math.inf, trainable=False)

    def progress(self) -> tf.Tensor:
        return tf.math.divide_no_nan(tf.cast(self.step, tf.float32), tf.cast(self.total, tf.float32))

    def stage(self) -> Callable[[int], float]:
        """How far through the run a step is, from 0 to 1, until the next validation. It reads nothing from the device.

        A run of open length counts its stalls.
        """
        total, stalls = int(self.total), float(self.stalls)
        return lambda step: step / total if total else stalls / _STALLS

    def learning_rate(self) -> tf.Tensor:
        settings, step = self._settings, tf.cast(self.step, tf.float32)
        warmed = (step + 1) / max(settings.warmup_steps, 1)
        decay = 0.9 ** tf.floor(step / 1000) if settings.decay == "steps" else 1 - self.progress()
        if settings.decay == "root" and not (settings.train_steps or settings.train_minutes):
            decay = tf.math.rsqrt(tf.maximum(warmed, 1.0))
        return settings.learning_rate * tf.minimum(warmed, 1.0) * decay * 0.5**self.stalls

    def record_validation(self, bound: float) -> bool:
        """Says whether `bound` is the best so far."""
        best = float(self.best_bound)
        if not self.total and bound > best * (1 - _GAIN):
            self.stalls.assign_add(1)
        self.best_bound.assign(min(bound, best))
        return bound < best

    def forget_best(self) -> None:
        self.best_bound.assign(math.inf)

    def finished(self) -> bool:
        return bool(self.step >= self.total if self.total else self.stalls >= _STALLS)
