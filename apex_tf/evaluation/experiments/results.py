"""The runs of one system on one corpus, taken together."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from apex_tf.evaluation import Report
from apex_tf.evaluation.experiments.runs import Run
from apex_tf.evaluation.experiments.settings import ReproduceSettings
from apex_tf.evaluation.experiments.systems import System
from apex_tf.evaluation.experiments.workers import measure_all
from apex_tf.machine import cores


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # Of the sample; None for one run.


class Seeds(NamedTuple):
    system: System
    results: list[Report]

    def spread(self, *path: str) -> Spread | None:
        """Of the figure under these keys, unless a run lacks it."""
        values = []
        for value in self.results:
            for key in path:
                value = value[key]
            values.append(value)
        if None in values:
            return None
        numbers = np.array(values, float).tolist()
        return Spread(statistics.fmean(numbers), statistics.stdev(numbers) if len(numbers) > 1 else None)

    def curve(self, name: str) -> np.ndarray:
        """[step] and [mean], at the steps that every run logged: one that was interrupted has a further point."""
        curves = [dict(zip(each["curves"]["step"], each["curves"][name], strict=True)) for each in self.results]
        steps = sorted(set(curves[0]).intersection(*curves))
        return np.array([steps, [statistics.fmean(curve[step] for curve in curves) for step in steps]])

    def final(self, name: str, share: float) -> float:
        """A curve's mean over the last `share` of the run."""
        steps, values = self.curve(name)
        return float(values[steps > (1 - share) * steps[-1]].mean())


Results = dict[str, list[Seeds]]  # By corpus.


def gather(runs: Sequence[Run], settings: ReproduceSettings) -> Results:
    """Measures the runs that have no result yet."""
    measure_all(runs, settings.workers or (len(cores()) if settings.scale == "cpu" else 1))
    grouped: dict[str, dict[str, Seeds]] = {}
    for run in runs:
        result = run.result()
        assert result
        grouped.setdefault(run.corpus, {}).setdefault(run.system.name, Seeds(run.system, [])).results.append(result)
    return {corpus: list(systems.values()) for corpus, systems in grouped.items()}
