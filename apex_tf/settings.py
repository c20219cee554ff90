"""How a setting is declared, checked, and written as a line of a flagfile."""

import dataclasses
import math
import os
from collections.abc import Sequence
from typing import Any, Literal

from apex_tf.errors import UserError


def setting(default: Any, help: str, *, low: float = 0, high: float = math.inf, choices: Sequence[str] = ()) -> Any:
    """Declares a field of a `Settings` class. `low` and `high` bound a number, both included."""
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high, "choices": choices})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of settings. Each may be given as a value of its type, or as the text of a flag."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, _checked(field, value))

    def as_flags(self) -> dict[str, str]:
        """Each setting that has a value, spelled as on the command line."""
        return {name: flag_text(value) for name, value in dataclasses.asdict(self).items() if value is not None}


def names_of(settings: type[Settings]) -> list[str]:
    return [field.name for field in dataclasses.fields(settings)]


def flag_text(value: object) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def read_flagfile(text: str) -> dict[str, str]:
    """Reads the `--name=value` lines of a preset or of a model folder's flags."""
    pairs = (line[2:].partition("=") for line in text.splitlines() if line.startswith("--"))
    return {name: value for name, _, value in pairs}


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


_PARSERS: dict[Any, tuple[Any, str]] = {
    str: (str, "text"),
    str | None: (str, "text"),
    str | os.PathLike[str]: (os.path.expanduser, "a path"),
    int: (int, "a whole number"),
    int | None: (int, "a whole number"),
    float: (float, "a number"),
    float | None: (float, "a number"),
    float | Literal["auto"]: (lambda text: "auto" if text.lower() == "auto" else float(text), "a number or auto"),
    bool: ({"true": True, "false": False}.__getitem__, "true or false"),
    tuple[str, ...]: (lambda text: tuple(_split(text)), "a list"),
    tuple[int, ...]: (lambda text: tuple(map(int, _split(text))), "a list of whole numbers"),
}


def _checked(field: dataclasses.Field[Any], given: object) -> Any:
    parse, kind = _PARSERS[field.type]
    low, high, choices = (field.metadata[key] for key in ("low", "high", "choices"))
    text = flag_text(given)
    try:
        value = parse(text)
    except (ValueError, KeyError):
        raise UserError(f"--{field.name} must be {kind}, not {text!r}.") from None
    for each in value if isinstance(value, tuple) else [value]:
        if choices and each not in choices:
            raise UserError(f"--{field.name} must be one of {', '.join(choices)}, not {each!r}.")
        if isinstance(each, int | float) and not (low <= each <= high and each != math.inf):
            bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise UserError(f"--{field.name} must be {bounds}, not {text}.")
    return value
