"""What this process may use."""

import ctypes
import os
import platform

_M_MXFAST, _M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = 1, -1, -2, -3, -4  # From glibc's malloc.h.


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))


def keep_freed_memory(everything: bool = False) -> None:
    """Each step asks malloc for its scratch space anew. This stops glibc from faulting every page in again each time.

    Decoding's tensors are small. XLA asks for a training step's space in one piece, so that keeps `everything`.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    options = {_M_MXFAST: 0, _M_TOP_PAD: 2**26, _M_MMAP_THRESHOLD: 2**25}
    if everything:
        options = {_M_MMAP_MAX: 0, _M_TRIM_THRESHOLD: 2**31 - 1}
    for option, value in options.items():
        ctypes.CDLL(None).mallopt(option, value)
