"""The flags of `apex-tf reproduce`."""

import os
from dataclasses import dataclass
from pathlib import Path

from apex_tf.errors import UserError
from apex_tf.evaluation.experiments.systems import BENCHMARKS, SYSTEMS
from apex_tf.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class ReproduceSettings(Settings):
    corpora: str | os.PathLike[str] = setting("", "Folder that holds e2e/ and adgen/.")
    out: str | os.PathLike[str] = setting("", "Folder for the runs and the results. The same command resumes in it.")
    scale: str = setting(
        "cpu", "cpu: minutes a run. paper: the published sizes and 40,000 steps.", choices=("cpu", "paper")
    )
    corpus: tuple[str, ...] = setting(tuple(BENCHMARKS), "The corpora to use.", choices=tuple(BENCHMARKS))
    systems: tuple[str, ...] = setting((), "Only these systems.", choices=[system.name for system in SYSTEMS])
    seeds: int | None = setting(None, "Runs of each system. Unset: 5 for table1, 1 for kl.", low=1, high=100)
    train_steps: int | None = setting(None, "Steps of each run, in place of the scale's.", low=1)
    workers: int | None = setting(None, "Runs at a time. Unset: one a core at the cpu scale, or else one.", low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.corpora and self.out and self.corpus):
            raise UserError("`apex-tf reproduce` needs --corpora=DIR and --out=DIR, and a --corpus that is not empty.")
        files = [name for key in self.corpus for name in (BENCHMARKS[key].training, BENCHMARKS[key].scored)]
        if missing := [name for name in files if not (Path(self.corpora) / name).is_file()]:
            raise UserError(
                f"{self.corpora} lacks {', '.join(missing)}. docs/reproducing.md says where the corpora come from, "
                "and --corpus picks one."
            )
