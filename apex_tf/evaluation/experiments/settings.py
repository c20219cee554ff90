"""The flags of `apex-tf reproduce`."""

import os
from dataclasses import dataclass
from pathlib import Path

from apex_tf.errors import UserError
from apex_tf.evaluation.experiments.systems import BENCHMARKS
from apex_tf.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class ReproduceSettings(Settings):
    corpora: str | os.PathLike[str] = setting("", "Folder that holds the corpora, each in a folder of its own.")
    out: str | os.PathLike[str] = setting("", "Folder for the runs and the results. The same command resumes in it.")
    scale: str = setting("cpu", "cpu: minutes a run. paper: the published sizes, for a GPU.", choices=("cpu", "paper"))
    systems: tuple[str, ...] = setting((), "Only these systems, by the names of their folders under runs/.")
    seeds: int | None = setting(None, "Runs of each system. Unset: 5 for table1, or else 1.", low=1, high=100)
    train_steps: int | None = setting(None, "Steps of each run, in place of the scale's.", low=1)
    workers: int | None = setting(None, "Runs at a time. Unset: one a core at the cpu scale, or else one.", low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.corpora and self.out and getattr(self, "corpus", True)):
            raise UserError("`apex-tf reproduce` needs --corpora=DIR and --out=DIR, and no empty --corpus.")


@dataclass(frozen=True, kw_only=True)
class RewritingSettings(ReproduceSettings):
    split: str = setting("test", "What to score on. Tune on dev.", choices=("test", "dev"))


@dataclass(frozen=True, kw_only=True)
class SentimentSettings(RewritingSettings):
    corpus: tuple[str, ...] = setting(("yelp", "imdb"), "The corpora to use.", choices=("yelp", "imdb"))


@dataclass(frozen=True, kw_only=True)
class ApexSettings(ReproduceSettings):
    corpus: tuple[str, ...] = setting(tuple(BENCHMARKS), "The corpora to use.", choices=tuple(BENCHMARKS))

    def __post_init__(self) -> None:
        super().__post_init__()
        files = [name for key in self.corpus for name in (BENCHMARKS[key].training, BENCHMARKS[key].scored)]
        if missing := [name for name in files if not (Path(self.corpora) / name).is_file()]:
            raise UserError(
                f"{self.corpora} lacks {', '.join(missing)}. docs/reproducing.md says where the corpora come from, "
                "and --corpus picks one."
            )
