"""The flags of `apex-tf study`."""

import os
from dataclasses import dataclass

from apex_tf.config import FORMATS, MAX_SEED, ChoiceSettings, ColumnSettings
from apex_tf.data.tables.base import column_key
from apex_tf.errors import UserError
from apex_tf.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class SheetSettings(ChoiceSettings, ColumnSettings):
    data: str | os.PathLike[str] = setting("", f"The inputs, with references or labels: {FORMATS}.")
    outputs: tuple[str, ...] = setting((), "Each system's outputs, as NAME=FILE, with commas between.")
    out: str | os.PathLike[str] = setting("", "A new folder, for the sheets and the key.")
    items: int = setting(200, "Inputs to draw. Every system's text for each is graded.", low=1)
    graders: int = setting(3, "Sheets to make. They hold the same texts, each in its own order.", low=1, high=1_000)
    seed: int = setting(0, "Seed of the draw and of the shuffles.", high=MAX_SEED)

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(self, "sheets", "data", "outputs", "out")


@dataclass(frozen=True, kw_only=True)
class ScoreSettings(Settings):
    key: str | os.PathLike[str] = setting("", "The key.csv that `study sheets` made.")
    sheets: tuple[str, ...] = setting((), "The returned sheets, one a grader, or a folder of them.")

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(self, "score", "key", "sheets")


@dataclass(frozen=True, kw_only=True)
class ProductSettings(Settings):
    id_column: str = setting("", "Column that tells products apart. Unset: found by its name.")


@dataclass(frozen=True, kw_only=True)
class AssignSettings(ProductSettings):
    data: str | os.PathLike[str] = setting("", f"The products: {FORMATS}.")
    output: str | os.PathLike[str] = setting("", "Where to write them with an arm column.")
    arms: tuple[str, ...] = setting(("control", "apex"), "The arms, which get equal shares.")
    seed: int = setting(0, "Give each new test its own: with one seed, a product always has one arm.", high=MAX_SEED)

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(self, "assign", "data", "output")
        if len(set(map(column_key, self.arms))) < max(len(self.arms), 2):
            raise UserError("--arms takes two or more different names.")


@dataclass(frozen=True, kw_only=True)
class LiftSettings(ProductSettings):
    data: str | os.PathLike[str] = setting("", "A table with impressions, clicks, and each row's arm or product.")
    assignment: str | os.PathLike[str] = setting("", "What `study assign` wrote, if --data has no arm column.")
    control: str = setting("control", "The arm that the others are compared with.")
    confidence: float = setting(0.95, "Of the interval.", low=0.5, high=0.9999)

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(self, "lift", "data")


def _require(settings: Settings, action: str, *names: str) -> None:
    if missing := [f"--{name}" for name in names if not getattr(settings, name)]:
        raise UserError(f"`apex-tf study {action}` needs {' and '.join(missing)}.")
