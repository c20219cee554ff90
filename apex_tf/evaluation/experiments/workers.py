"""Measures runs side by side, each in a process with its own share of the cores."""

import collections
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from apex_tf.errors import UserError
from apex_tf.evaluation.experiments.runs import Run
from apex_tf.machine import cores
from apex_tf.progress import progress_bar, quieten_libraries

log = logging.getLogger(__name__)

_RUNS_A_PROCESS = 11  # TensorFlow keeps some of each run's graphs until the process ends.


def measure_all(runs: Sequence[Run], workers: int) -> None:
    """Those that have no result yet."""
    waiting = collections.deque(run for run in runs if run.result() is None)
    if not (total := len(waiting)):
        return
    workers, began = min(workers, total, len(cores())), time.monotonic()
    done: list[Run] = []
    log.info(
        "%d of %d runs are left, %d at a time. Each has TensorBoard logs in its folder.", total, len(runs), workers
    )

    def work(own_cores: list[int]) -> None:
        while waiting:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin, (own_cores,)) as process:
                for _ in range(_RUNS_A_PROCESS):
                    try:
                        run = waiting.popleft()
                    except IndexError:
                        return
                    bar.update(task, description=run.title)
                    try:
                        process.submit(_measure, run).result()
                    except BaseException:
                        waiting.clear()
                        raise
                    done.append(run)
                    bar.advance(task)
                    left = (time.monotonic() - began) / 60 / max(len(done), workers) * (total - len(done))
                    log.info("%d of %d: %s. About %.0f min left.", len(done), total, run.title, left)

    with progress_bar() as bar, ThreadPoolExecutor(workers) as threads:
        task = bar.add_task("Starting", total=total)
        try:
            list(threads.map(work, (cores()[index::workers] for index in range(workers))))
        except BrokenProcessPool:
            raise UserError("A run was killed, perhaps for memory. Repeat the command, with fewer --workers.") from None
        finally:
            waiting.clear()
            for child in multiprocessing.active_children():
                if child.pid:
                    os.kill(child.pid, signal.SIGINT)


def _begin(own_cores: list[int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, own_cores)
    quieten_libraries()
    logging.getLogger("apex_tf").setLevel(logging.ERROR)

    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()


def _measure(run: Run) -> None:
    """Ctrl-C reaches a worker only here, where training saves first and the parent hears of it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        from apex_tf.evaluation.experiments.measuring import measure

        measure(run)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
