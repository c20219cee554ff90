"""Measures runs side by side, each in a process with its own share of the cores."""

import collections
import importlib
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
from apex_tf.progress import progress_bar, send_messages_to_stderr

log = logging.getLogger(__name__)

_RUNS_A_PROCESS = 11  # TensorFlow keeps some of each run's graphs until the process ends.


def measure_all(runs: Sequence[Run], workers: int) -> None:
    """Those that have no result yet."""
    waiting = collections.deque(run for run in runs if run.result() is None)
    if not (total := len(waiting)):
        return
    workers, began = min(workers, total, len(cores())), time.monotonic()
    done: list[Run] = []
    alone = workers == 1  # Then the run shows its own progress. Several would write over one another.
    log.info(
        "%d of %d runs are left, %d at a time. Each has TensorBoard logs in its folder.", total, len(runs), workers
    )

    def work(own_cores: list[int]) -> None:
        while waiting:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin, (own_cores, alone)) as process:
                for _ in range(_RUNS_A_PROCESS):
                    try:
                        run = waiting.popleft()
                    except IndexError:
                        return
                    log.info("%s %s.", "Resuming" if run.folder.exists() else "Starting", run.title)
                    try:
                        process.submit(_measure, run).result()
                    except BaseException:
                        waiting.clear()
                        raise
                    done.append(run)
                    bar.advance(task)
                    left = (time.monotonic() - began) / 60 / max(len(done), workers) * (total - len(done))
                    log.info("Finished %s (%d of %d). About %.0f min left.", run.title, len(done), total, left)

    with progress_bar(hidden=alone) as bar, ThreadPoolExecutor(workers) as threads:
        task = bar.add_task("Runs", total=total)
        try:
            list(threads.map(work, (cores()[index::workers] for index in range(workers))))
        except BrokenProcessPool:
            raise UserError("A run was killed, perhaps for memory. Repeat the command, with fewer --workers.") from None
        except KeyboardInterrupt:
            log.info("Saving. The same command resumes.")
            raise
        finally:
            waiting.clear()
            for child in multiprocessing.active_children():
                if child.pid:
                    os.kill(child.pid, signal.SIGINT)


def _begin(own_cores: list[int], shows_progress: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, own_cores)
    send_messages_to_stderr(logging.INFO if shows_progress else logging.ERROR)

    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()


def _measure(run: Run) -> None:
    """Ctrl-C reaches a worker only here, where training saves first and the parent hears of it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        package = "rewriting" if run.config.rewrites else "experiments"
        importlib.import_module(f"apex_tf.evaluation.{package}.measuring").measure(run)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
