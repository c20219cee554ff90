"""One system, trained on one corpus with one seed, and what was measured of it."""

import functools
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from apex_tf.config import TrainConfig
from apex_tf.evaluation import Report
from apex_tf.evaluation.experiments.settings import ReproduceSettings
from apex_tf.evaluation.experiments.systems import BENCHMARKS, System

RESULT = "result.json"


@dataclass(frozen=True)
class Run:
    corpus: str
    system: System
    config: TrainConfig
    scored: Path

    @property
    def title(self) -> str:
        return f"{self.system.title} on {BENCHMARKS[self.corpus].title}, seed {self.config.seed}"

    @property
    def folder(self) -> Path:
        return Path(self.config.model_dir)

    def identity(self) -> Report:
        """What a result holds for. Files count by their content, so that they may move."""
        flags = self.config.as_flags()
        return flags | {"data": _digest(Path(self.config.data)), "model_dir": "", "scored": _digest(self.scored)}

    def result(self) -> Report | None:
        if not (self.folder / RESULT).is_file():
            return None
        result = json.loads((self.folder / RESULT).read_bytes())
        return result if result["identity"] == self.identity() else None


def plan(settings: ReproduceSettings, systems: Sequence[System], seeds: int) -> list[Run]:
    """Seed by seed, so that an unfinished experiment can be read with a lower --seeds."""
    corpora, runs = Path(settings.corpora), []
    steps = {"train_steps": settings.train_steps} if settings.train_steps else {}
    for seed in range(seeds):
        for corpus in dict.fromkeys(settings.corpus):
            for system in systems:
                folder = Path(settings.out) / "runs" / corpus / f"{system.name}-seed{seed}"
                config = system.config(
                    BENCHMARKS[corpus], settings.scale, corpora, model_dir=folder, seed=seed, **steps
                )
                runs.append(Run(corpus, system, config, corpora / BENCHMARKS[corpus].scored))
    return runs


@functools.cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
