"""Times contenders in turn within one run, so that a busy moment on the machine falls on all of them."""

import gc
import statistics
import time
from collections.abc import Callable

Work = Callable[[], int]  # Does some work and says how many units it was.


def rate(work: Work) -> float:
    start = time.perf_counter()
    return work() / (time.perf_counter() - start)


def best_setting(name: str, settings: dict[str, Work]) -> tuple[str, Work]:
    rates = {}
    for setting, work in settings.items():
        work()  # Compiles and warms up.
        rates[setting] = rate(work)
        print(f"  {name}, {setting}: {rates[setting]:,.0f}/s", flush=True)
    best = max(rates, key=rates.__getitem__)
    return f"{name} ({best})", settings[best]


def compare(unit: str, ours: Work, peers: dict[str, Work], rounds: int = 5) -> None:
    ours()
    gc.freeze()  # Or whoever set off a full collection would pay for going through every contender's libraries.
    rates = [[rate(work) for work in (ours, *peers.values())] for _ in range(rounds)]
    print(f"apex-tf: {statistics.median(row[0] for row in rates):,.0f} {unit}/s")
    for index, name in enumerate(peers, 1):
        ratios = [row[0] / row[index] for row in rates]
        print(
            f"{name}: {statistics.median(row[index] for row in rates):,.0f} {unit}/s; "
            f"apex-tf is {statistics.median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f} in {rounds} rounds)"
        )
