"""Runs a generator ahead of its consumer, in a process of its own."""

import collections
import contextlib
import itertools
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_BATCH, _BATCHES_AHEAD = 1_024, 128
_source: Iterator[Any]  # In the other process.


@contextlib.contextmanager
def run_ahead(generate: Callable[[], Iterator[T]]) -> Iterator[Iterator[T]]:
    """`generate` must be picklable. It starts at once, so a file is read while TensorFlow is still being imported."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start, (generate,))
    waiting = collections.deque(pool.submit(_next_batch) for _ in range(_BATCHES_AHEAD))

    def items() -> Iterator[T]:
        while batch := pickle.loads(waiting.popleft().result()):
            waiting.append(pool.submit(_next_batch))
            yield from batch

    try:
        yield items()
    finally:
        pool.shutdown(cancel_futures=True)


def _start(generate: Callable[[], Iterator[Any]]) -> None:
    global _source
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _source = generate()


def _next_batch() -> bytes:
    """As bytes, which take little room while they wait."""
    return pickle.dumps(list(itertools.islice(_source, _BATCH)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)
