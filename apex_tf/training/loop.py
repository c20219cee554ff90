"""The training loop: steps, with reports, validation and checkpoints between them. It knows no model by name."""

import contextlib
import itertools
import logging
import math
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import tensorflow as tf

from apex_tf.errors import UserError
from apex_tf.models.interface import Batch
from apex_tf.progress import progress_bar
from apex_tf.training.checkpoints import Checkpoints
from apex_tf.training.events import Events
from apex_tf.training.step import Means, Stepper, Validator

log = logging.getLogger(__name__)

_REPORT_STEPS = 20  # The host reads from the device only this often.
_VALIDATIONS = 10  # In a run of known length, unless it is very short or very long.
_VALIDATION_STEPS = (100, 2_000)  # The fewest and the most steps between two validations.
_CHECKPOINT_SECONDS = 120
_PROBE_BATCHES = 50


class Batches(Protocol):
    steps_per_epoch: int

    def shuffled(self, seed: int, first_step: int = 0) -> Iterator[Batch]: ...


class Loop:
    def __init__(
        self,
        stepper: Stepper,
        batches: Batches,
        validation: Sequence[Batch],
        checkpoints: Checkpoints,
        logs: Path,
        samples: Callable[[], list[str]],
    ) -> None:
        self._stepper, self._schedule = stepper, stepper.schedule
        self._batches, self._checkpoints = batches, checkpoints
        self._validation, self._validator = validation, Validator(stepper.model)
        self._logs, self._samples = logs, samples

    def steps_that_fit(self, deadline: float, at_least_seconds: float) -> int:
        """Times some steps and takes them back, so the run is the same as one that was given its steps."""
        log.info("Compiling, and measuring the speed.")
        before = [variable.numpy() for variable in self._stepper.variables]
        batches = self._batches.shuffled(self._stepper.seed)
        self._samples()  # Traces the writing graph, which takes part of the time too.
        runs = Counter(name for step in range(100) for name in self._stepper.due(step, step / 100))
        probe = min(at_least_seconds / 10, 8) / len(runs)
        seconds = sum(count / 100 * self._seconds_a_step(name, batches, probe) for name, count in runs.items())
        for variable, value in zip(self._stepper.variables, before, strict=True):
            variable.assign(value)
        steps = max(deadline - time.monotonic(), at_least_seconds) / seconds
        validating = len(self._validation) / 2  # In steps: it has no backward pass, but no XLA either.
        return max(1, round(steps / (1 + validating / self._validation_interval(round(steps)))))

    def _seconds_a_step(self, phase: str, batches: Iterator[Batch], probe_seconds: float) -> float:
        def take(batch: Batch) -> None:
            self._stepper.compiled[phase](batch, tf.constant(0, tf.int64))

        sample = list(itertools.islice(batches, _PROBE_BATCHES))
        for batch in {tuple(array.shape for array in tf.nest.flatten(each)): each for each in sample}.values():
            take(batch)  # Compiles.
        int(self._schedule.step)  # Waits for the device.
        start, taken = time.monotonic(), 0
        while taken < 3 or time.monotonic() - start < probe_seconds:
            take(sample[(taken := taken + 1) % len(sample)])
        int(self._schedule.step)
        return (time.monotonic() - start) / taken

    def run(self, total: int | None) -> bool:
        """Trains up to step `total`, or until validation stalls. Says whether there was anything left to do."""
        self._checkpoints.resume()
        self._schedule.total.assign(total or 0)
        if self._schedule.finished():
            return False
        first, interval = int(self._schedule.step), self._validation_interval(total)
        log.info("Resuming at step %d." if first else "Starting at step %d.", first)
        began = saved = time.monotonic()
        stage = self._schedule.stage()
        with progress_bar() as bar, Events(self._logs) as events, _deferred_interrupt() as interrupted:
            task = bar.add_task("Training", total=total, completed=first)
            for step, batch in enumerate(self._batches.shuffled(self._stepper.seed, first), first + 1):
                self._stepper.take(step - 1, batch, stage(step - 1))
                bar.advance(task)
                validate, stop = step % interval == 0 or step == total, interrupted.is_set()
                if step % _REPORT_STEPS and not (validate or stop):
                    continue
                means = _finite(self._stepper.means(), step)
                others = {"kl_target": self._stepper.rule.held_target(), **self._stepper.readings()}
                events.training(step, means, others | {"learning_rate": float(self._schedule.learning_rate())})
                bar.update(task, description=_described(means))
                if validate:
                    left = (time.monotonic() - began) / (step - first) * (total - step) if total else None
                    self._validate(step, means, events, left)
                    # A model is judged anew when a phase joins, or a GAN would export the weights from before it.
                    before, stage = stage(step - 1), self._schedule.stage()
                    if self._stepper.begun(stage(step + interval - 1)) > self._stepper.begun(before):
                        self._schedule.forget_best()
                if validate or stop or time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    self._checkpoints.save_latest()
                    saved = time.monotonic()
                if self._schedule.finished():
                    break
                if stop:
                    log.info("Saved step %d. The same command resumes from it.", step)
                    raise KeyboardInterrupt
        return True

    def _validate(self, step: int, training: Means, events: Events, seconds_left: float | None) -> None:
        means = _finite(self._validator(self._validation), step)
        if best := self._schedule.record_validation(means.bound):
            self._checkpoints.save_best()
        events.validation(step, means, self._samples())
        log.info(
            "Step %d: %s; validation bound %.2f%s.%s",
            *(step, _described(training), means.bound),
            " (best)" * best,
            f" {seconds_left / 60:.1f} min left." if seconds_left else "",
        )

    def _validation_interval(self, total: int | None) -> int:
        steps = total // _VALIDATIONS if total else self._batches.steps_per_epoch
        fewest, most = _VALIDATION_STEPS
        return min(max(_REPORT_STEPS * math.ceil(steps / _REPORT_STEPS), fewest), most)


def _described(means: Means) -> str:
    """A model without a latent has no KL to speak of."""
    kl = f"KL {means.kl:.2f} at weight {means.kl_weight:.2g}, " if means.kl else ""
    return f"{kl}reconstruction {means.reconstruction:.1f}"


def _finite(means: Means, step: int) -> Means:
    """Checked before any save, so no checkpoint holds such weights."""
    if not math.isfinite(means.bound):
        raise UserError(
            f"The loss became NaN by step {step}: train again in a new folder, with a lower --learning_rate."
        )
    return means


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turns Ctrl-C into a flag, so that the run stops between two steps. Only the main thread gets signals."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    before = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
