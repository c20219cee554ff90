"""Rules for the weight of the KL term. All their state is in variables, so they run inside the compiled step."""

import abc

import tensorflow as tf

from apex_tf.config import KLSettings


class KLWeight(tf.Module, abc.ABC):
    target: float | None = None

    @abc.abstractmethod
    def __call__(self, kl: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        """The weight for a step whose batch has this mean `kl`, at `progress` from 0 to 1 through the run."""


class PIController(KLWeight):
    """Steers the weight so that the measured KL settles at `target` (Shao et al. 2021, Algorithm 1)."""

    target: float

    def __init__(self, target: float, kp: float, ki: float) -> None:
        super().__init__()
        self.target, self.kp, self.ki = target, kp, ki
        self.integral = tf.Variable(0.0, trainable=False)

    def __call__(self, kl: tf.Tensor, progress: tf.Tensor) -> tf.Tensor:
        error = self.target - kl
        integral = self.integral + self.ki * error
        weight = self.kp * error + integral
        # The paper tests the clipped weight, which is never out of range, so its integral winds up.
        winding_up = ((weight < 0) & (error > 0)) | ((weight > 1) & (error < 0))
        self.integral.assign(tf.where(winding_up, self.integral, integral))
        return tf.clip_by_value(weight, 0.0, 1.0)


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
            return PIController(settings.kl_target, settings.kp, settings.ki)
        case "cost":
            return CostAnnealing(settings.anneal_share)
        case "cyclical":
            return CyclicalAnnealing(settings.anneal_cycles)
        case _:
            return FixedWeight(settings.kl_weight)
