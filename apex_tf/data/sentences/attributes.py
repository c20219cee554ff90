"""The attributes that a rewriter controls, and their values."""

import functools
import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from apex_tf.errors import UserError

log = logging.getLogger(__name__)

MAX_VALUES = 50  # Of one attribute.
FEWEST_ROWS = 10  # Of one value.
# The exported graph reads `name=value, ...` with these patterns too.
IGNORED = "[ _\t\r\n\u00a0]+"  # As letter case is.
# A separator counts only at an end or before `name=`, so a value may hold one. Each rule is a regular substitution.
CHOICE_RULES = (("^[,;|]+|[,;|]+$", ""), ("[,;|]+([^,;|=]+=)", "\n\\1"))
_ignored = re.compile(IGNORED)


def choice_key(text: str) -> str:
    return _ignored.sub("", text.lower())


@dataclass(frozen=True)
class Attributes:
    """A label is a value's place among those of all the attributes, from 1. 0 is an unknown label."""

    values: Mapping[str, Sequence[str]]  # By attribute.

    @classmethod
    def learn(cls, names: Sequence[str], rows: Sequence[Sequence[str]], path: Path) -> Self:
        values = {}
        for name, column in zip(names, zip(*rows, strict=True), strict=True):
            spelled = {choice_key(value): value for value, _ in reversed(Counter(column).most_common())}
            counts = Counter(spelled[choice_key(value)] for value in column if value)
            values[name] = sorted(value for value, count in counts.items() if count >= FEWEST_ROWS)
            shown = ", ".join(f"{value[:30]!r} ({count})" for value, count in counts.most_common(6))
            if not 2 <= len(values[name]) <= MAX_VALUES:
                raise UserError(
                    f"An attribute needs 2 to {MAX_VALUES} values, each on at least {FEWEST_ROWS} rows. In {path}, "
                    f"{name} has {len(values[name])} such. Its most frequent: {shown or 'none'}."
                )
            if rare := [value[:30] for value in counts if value not in values[name]]:
                log.warning("Too rare to learn, and taken as unknown: %s=%s.", name, ", ".join(rare[:5]))
        return cls(values)

    @classmethod
    def named(cls, names: Sequence[str], rows: Sequence[Sequence[str]], choices: str) -> Self:
        """Every value that the rows or `name=value, ...` have, for a file that no model learns from."""
        asked = dict(part.partition("=")[::2] for part in _parts(choices))
        values = {}
        for name, column in zip(names, zip(*rows, strict=True), strict=True):
            spelled = {choice_key(value): value for value in (asked.get(choice_key(name), ""), *column) if value}
            values[name] = sorted(spelled.values())
        return cls(values)

    @functools.cached_property
    def choices(self) -> list[tuple[str, str]]:
        """The attribute and the value of each label."""
        return [(name, value) for name, values in self.values.items() for value in values]

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return {choice_key(f"{name}={value}"): label for label, (name, value) in enumerate(self.choices, 1)}

    @property
    def owners(self) -> list[int]:
        """The attribute of each label, by its place."""
        return [place for place, values in enumerate(self.values.values()) for _ in values]

    def labels(self, values: Sequence[str]) -> tuple[int, ...]:
        return tuple(self.ids.get(choice_key(f"{n}={value}"), 0) for n, value in zip(self.values, values, strict=True))

    def chosen(self, choices: str) -> tuple[int, ...]:
        """The labels that `name=value, ...` sets, and 0 for each other attribute."""
        labels = [0] * len(self.values)
        for key in _parts(choices):
            if not (label := self.ids.get(key)):
                problem = f"--set has an unknown attribute or value, {key[:60]!r}" if key else "Give --set=NAME=VALUE"
                raise UserError(f"{problem}. The known ones are {self}.")
            if labels[owner := self.owners[label - 1]] not in (0, label):
                raise UserError(f"--set has two values for {self.choices[label - 1][0]}.")
            labels[owner] = label
        return tuple(labels)

    def spelled(self, labels: Sequence[int]) -> str:
        return ", ".join("=".join(self.choices[label - 1]) for label in labels if label)

    def next_label(self, label: int) -> int:
        """That of its attribute's next value, or of the first after the last."""
        if not label:
            return 0
        name, value = self.choices[label - 1]
        place = self.values[name].index(value)
        return label - place + (place + 1) % len(self.values[name])

    def __str__(self) -> str:
        return "; ".join(f"{name}: {', '.join(values)}" for name, values in self.values.items())


def _parts(choices: str) -> list[str]:
    keys = choice_key(choices)
    for pattern, replacement in CHOICE_RULES:
        keys = re.sub(pattern, replacement, keys)
    return keys.split("\n")
