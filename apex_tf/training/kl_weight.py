"""Rules for the weight of the KL term. All their state is in variables, so they run inside the compiled step."""

import abc
import math

import tensorflow as tf

from apex_tf.config import KLSettings


class KLWeight(tf.Module, abc.ABC):
    def held_target(self) -> float | None:
        """The KL that the rule is holding, if any."""
        return None

    @abc.abstractmethod
    def __call__(self, kl: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        """The weight for a step whose batch has this mean `kl`, at `progress` from 0 to 1 through the run."""


class PIController(KLWeight):
    """Steers the weight so that the measured KL settles at `target` (Shao et al. 2021, Algorithm 1)."""

    def __init__(self, target: float | tf.Variable, kp: float, ki: float) -> None:
        super().__init__()
        self.target, self.kp, self.ki = target, kp, ki
        self.integral = tf.Variable(0.0, trainable=False)

    def held_target(self) -> float | None:
        return float(self.target)

    def __call__(self, kl: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        error = self.target - kl
        integral = self.integral + self.ki * error
        weight = self.kp * error + integral
        # The paper tests the clipped weight, which is never out of range, so its integral winds up.
        winding_up = ((weight < 0) & (error > 0)) | ((weight > 1) & (error < 0))
        self.integral.assign(tf.where(winding_up, self.integral, integral))
        return tf.clip_by_value(weight, 0.0, 1.0)


class SetPointSearch(KLWeight):
    """Finds a target by the paper's guideline (section 3.3), then holds it.

    The weight stays at 0.5, and halves after each window of steps whose KL has collapsed and is not coming back. The
    target is the first window's KL that has not collapsed, and has stopped moving or is past the middle of the run.
    """

    WINDOW = 200  # Steps.
    COLLAPSED = 0.5  # Nats a text.
    _STEADY = 0.1  # The most that a window's KL may differ from the last one's, as a share of it.

    def __init__(self, kp: float, ki: float) -> None:
        super().__init__()
        self.total, self.steps = (tf.Variable(0.0, trainable=False) for _ in range(2))
        self.last = tf.Variable(math.inf, trainable=False)
        self.weight = tf.Variable(0.5, trainable=False)
        self.target = tf.Variable(0.0, trainable=False)  # 0 during the search.
        self.controller = PIController(self.target, kp, ki)

    def held_target(self) -> float | None:
        return self.controller.held_target() or None

    def __call__(self, kl: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        searching, controlled = self.target == 0, self.controller(kl, progress)
        weight = tf.where(searching, self.weight, controlled)
        total, steps = self.total + kl, self.steps + 1
        mean, is_due = total / steps, searching & (steps >= self.WINDOW)
        collapsed = mean < self.COLLAPSED
        settled = (tf.abs(mean - self.last) < self._STEADY * mean) | (progress > 0.5)
        self.target.assign(tf.where(is_due & settled & ~collapsed, mean, self.target))
        self.weight.assign(tf.where(is_due & collapsed & (mean <= 2 * self.last), self.weight / 2, self.weight))
        self.last.assign(tf.where(is_due, mean, self.last))
        self.total.assign(tf.where(is_due, 0.0, total))
        self.steps.assign(tf.where(is_due, 0.0, steps))
        # The controller takes over at the weight that gave its target.
        self.controller.integral.assign(tf.where(searching, self.weight, self.controller.integral))
        return weight


class CostAnnealing(KLWeight):
    """A sigmoid that rises from 0 to 1 over the first `share` of the run (Bowman et al. 2016)."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def __call__(self, kl: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        return tf.sigmoid(10 * progress / self.share - 5)


class CyclicalAnnealing(KLWeight):
    """Rises from 0 to 1 over the first half of each cycle, and stays there for the second (Fu et al. 2019)."""

    def __init__(self, cycles: int) -> None:
        super().__init__()
        self.cycles = cycles

    def __call__(self, kl: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        return tf.minimum(2 * (progress * self.cycles % 1), 1.0)


class FixedWeight(KLWeight):
    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight

    def __call__(self, kl: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        return tf.constant(self.weight, tf.float32)


def kl_weight_rule(settings: KLSettings) -> KLWeight:
    match settings.kl_rule:
        case "pi":
            if settings.kl_target == "auto":
                return SetPointSearch(settings.kp, settings.ki)
            return PIController(settings.kl_target, settings.kp, settings.ki)
        case "cost":
            return CostAnnealing(settings.anneal_share)
        case "cyclical":
            return CyclicalAnnealing(settings.anneal_cycles)
        case _:
            return FixedWeight(settings.kl_weight)
