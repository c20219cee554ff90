"""What only the chief does between steps: it reports, validates and saves."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from apex_tf.models.interface import Batch
from apex_tf.training.checkpoints import Checkpoints
from apex_tf.training.events import Events
from apex_tf.training.step import Means, Stepper, Validator

log = logging.getLogger(__name__)


class Chief:
    def __init__(
        self,
        stepper: Stepper,
        validation: Sequence[Batch],
        checkpoints: Checkpoints,
        logs: Path,
        samples: Callable[[], list[str]],
    ) -> None:
        self._stepper, self._logs, self._validator = stepper, logs, Validator(stepper.model)
        self.validation, self.checkpoints, self.samples = validation, checkpoints, samples

    def __enter__(self) -> Self:
        self._events = Events(self._logs)
        return self

    def __exit__(self, *error: object) -> None:
        self._events.close()

    def report(self, step: int, means: Means, readings: dict[str, float]) -> None:
        rate, target = float(self._stepper.schedule.learning_rate()), self._stepper.rule.held_target()
        self._events.training(step, means, {"kl_target": target, "learning_rate": rate, **readings})

    def validate(self, step: int, training: Means, seconds_left: float | None) -> None:
        means = self._validator(self.validation).finite(step)
        if best := self._stepper.schedule.record_validation(means.bound):
            self.checkpoints.keep_as_best()
        self._events.validation(step, means, self.samples())
        log.info(
            "Step %d: %s; validation bound %.2f%s.%s",
            *(step, training, means.bound),
            " (best)" * best,
            f" {seconds_left / 60:.1f} min left." if seconds_left else "",
        )
