"""One system, trained on one corpus with one seed, and what was measured of it."""

import functools
import hashlib
import itertools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from apex_tf.config import TrainConfig
from apex_tf.data.tables.formats import whole_or_nothing
from apex_tf.errors import UserError
from apex_tf.evaluation import Report
from apex_tf.evaluation.experiments.settings import ReproduceSettings
from apex_tf.evaluation.experiments.systems import System

RESULT = "result.json"

Prepare = Callable[[System, str], tuple[TrainConfig, Path]]  # For a corpus: the training, and the file to score on.


@dataclass(frozen=True)
class Run:
    corpus: str
    system: System
    config: TrainConfig
    scored: Path

    @property
    def title(self) -> str:
        return f"{self.system.title} on {self.corpus}, seed {self.config.seed}"

    @property
    def folder(self) -> Path:
        return Path(self.config.model_dir)

    def identity(self) -> Report:
        """What a result holds for. Files count by their content, so that they may move."""
        return self.config.identity() | {"data": _digest(Path(self.config.data)), "scored": _digest(self.scored)}

    def save(self, result: Report, outputs: Sequence[str]) -> None:
        (self.folder / "outputs.txt").write_text("".join(f"{text}\n" for text in outputs), encoding="utf-8")
        with whole_or_nothing(self.folder / RESULT) as path:
            path.write_text(json.dumps({"identity": self.identity(), **result}, ensure_ascii=False), encoding="utf-8")

    def result(self) -> Report | None:
        if not (self.folder / RESULT).is_file():
            return None
        result = json.loads((self.folder / RESULT).read_bytes())
        return result if result["identity"] == self.identity() else None


def plan(
    settings: ReproduceSettings, corpora: Sequence[str], systems: Sequence[System], seeds: int, prepare: Prepare
) -> list[Run]:
    """Seed by seed, so that an unfinished experiment can be read with a lower --seeds."""
    names, runs = [system.name for system in systems], []
    if others := [name for name in settings.systems if name not in names]:
        raise UserError(f"This experiment has no {others[0]}. Its --systems are: {', '.join(names)}.")
    for seed, corpus, system in itertools.product(range(settings.seeds or seeds), dict.fromkeys(corpora), systems):
        if system.name in (settings.systems or names):
            config, scored = prepare(system, corpus)
            folder = Path(settings.out) / "runs" / corpus / f"{system.name}-seed{seed}"
            steps = settings.train_steps or config.train_steps
            runs.append(Run(corpus, system, replace(config, model_dir=folder, seed=seed, train_steps=steps), scored))
    return runs


@functools.cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
