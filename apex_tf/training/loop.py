"""The training loop: steps, with reports, validation and checkpoints between them. It knows no model by name."""

import contextlib
import itertools
import logging
import math
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from typing import Protocol

import tensorflow as tf

from apex_tf.models.interface import Batch
from apex_tf.progress import progress_bar
from apex_tf.training.chief import Chief
from apex_tf.training.replicas import Replicas
from apex_tf.training.step import Stepper

log = logging.getLogger(__name__)

_REPORT_STEPS = 20  # The host reads from the device only this often.
_VALIDATIONS = 10  # In a run of known length, unless it is very short or very long.
_VALIDATION_STEPS = (100, 2_000)  # The fewest and the most steps between two validations.
_CHECKPOINT_SECONDS = 120
_PROBE_BATCHES, _PROBE_STEPS = 50, 8


class Batches(Protocol):
    steps_per_epoch: int

    def shuffled(self, seed: int, first_step: int = 0) -> Iterator[Batch]: ...


class Loop:
    def __init__(self, replicas: Replicas, batches: Batches, chief: Chief | None) -> None:
        self._replicas, self._cluster, self._batches, self._chief = replicas, replicas.cluster, batches, chief
        self._stepper, self._schedule = replicas.first, replicas.first.schedule

    def steps_that_fit(self, deadline: float, at_least_seconds: float) -> int:
        """Times some steps and takes them back, so the run is the same as one that was given its steps."""
        log.info("Compiling, and measuring the speed.")
        before = [variable.numpy() for variable in self._stepper.variables]
        batches = self._batches.shuffled(self._stepper.seed)
        if self._chief:
            self._chief.samples()  # Traces the writing graph, which takes part of the time too.
        runs = Counter(name for step in range(100) for name in self._stepper.due(step, step / 100))
        probe = min(at_least_seconds / 10, 8) / len(runs)
        seconds = sum(count / 100 * self._seconds_a_step(name, batches, probe) for name, count in runs.items())
        for variable, value in zip(self._stepper.variables, before, strict=True):
            variable.assign(value)
        steps = max(deadline - time.monotonic(), at_least_seconds) / seconds
        validating = len(self._chief.validation) / 2 if self._chief else 0  # In steps: no backward pass, and no XLA.
        return self._cluster.chiefs(max(1, round(steps / (1 + validating / self._validation_interval(round(steps))))))

    def _seconds_a_step(self, phase: str, batches: Iterator[Batch], probe_seconds: float) -> float:
        sample = list(itertools.islice(batches, _PROBE_BATCHES))
        for batch in {tuple(array.shape for array in tf.nest.flatten(each)): each for each in sample}.values():
            self._stepper.take_phase(phase, 0, batch)  # Compiles.
        int(self._schedule.step)  # Waits for the device.
        ends = [time.monotonic()]
        while self._cluster.on_any(len(ends) <= _PROBE_STEPS or ends[-1] - ends[0] < probe_seconds):
            self._stepper.take_phase(phase, 0, sample[len(ends) % len(sample)])
            int(self._schedule.step)
            ends.append(time.monotonic())
        later = ends[len(ends) // 2 :]  # The first steps of a large model wait for its memory to be paged in.
        return (later[-1] - later[0]) / (len(later) - 1)

    def run(self, total: int | None) -> None:
        """Trains up to step `total`, or until validation stalls."""
        chief, cluster, schedule = self._chief, self._cluster, self._schedule
        if chief:
            chief.checkpoints.resume()
        schedule.total.assign(total or 0)
        self._replicas.share(_everything)
        if schedule.finished():
            return
        first, interval = int(schedule.step), self._validation_interval(total)
        log.info("Resuming at step %d." if first else "Starting at step %d.", first)
        began = saved = time.monotonic()
        stage = schedule.stage()
        with progress_bar() as bar, chief or contextlib.nullcontext(), _deferred_signals() as told_to_stop:
            task = bar.add_task("Training", total=total, completed=first)
            for step, batch in enumerate(self._batches.shuffled(self._stepper.seed, first), first + 1):
                self._stepper.take(step - 1, batch, stage(step - 1))
                bar.advance(task)
                validate = step % interval == 0 or step == total
                if step % _REPORT_STEPS and not validate and (cluster.has_workers or not told_to_stop.is_set()):
                    continue
                stop = cluster.on_any(told_to_stop.is_set())
                means, readings = self._stepper.report()
                bar.update(task, description=str(means.finite(step)))
                if chief:
                    chief.report(step, means, readings)
                if validate:
                    if chief:
                        left = (time.monotonic() - began) / (step - first) * (total - step) if total else None
                        chief.validate(step, means, left)
                    self._replicas.share(_schedule)
                    # A model is judged anew when a phase joins, or a GAN would export the weights from before it.
                    before, stage = stage(step - 1), schedule.stage()
                    if self._stepper.begun(stage(step + interval - 1)) > self._stepper.begun(before):
                        schedule.forget_best()
                if chief and (validate or stop or time.monotonic() - saved > _CHECKPOINT_SECONDS):
                    chief.checkpoints.save()
                    saved = time.monotonic()
                if schedule.finished():
                    return
                if stop:
                    cluster.wait_for_all()  # No worker leaves before the chief has saved.
                    log.info("Saved step %d. The same command resumes from it.", step)
                    raise KeyboardInterrupt

    def _validation_interval(self, total: int | None) -> int:
        steps = total // _VALIDATIONS if total else self._batches.steps_per_epoch
        fewest, most = _VALIDATION_STEPS
        return min(max(_REPORT_STEPS * math.ceil(steps / _REPORT_STEPS), fewest), most)


def _everything(stepper: Stepper) -> list[tf.Variable]:
    return stepper.variables


def _schedule(stepper: Stepper) -> list[tf.Variable]:
    return list(stepper.schedule.variables)


@contextlib.contextmanager
def _deferred_signals() -> Iterator[threading.Event]:
    """Turns Ctrl-C and a scheduler's SIGTERM into a flag, so that the run stops between two steps."""
    received = threading.Event()
    # Only the main thread gets signals.
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: received.set()) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
