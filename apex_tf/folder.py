"""A model folder: what is where, and whose run it holds."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import filelock

from apex_tf.config import TrainConfig
from apex_tf.data.arrays import Arrays, read_arrays, save_arrays
from apex_tf.data.corpus import Language
from apex_tf.data.labels import Labels
from apex_tf.data.sentences.attributes import Attributes
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.sentences.words import Words
from apex_tf.data.shop.habits import Habits
from apex_tf.data.tables.formats import whole_or_nothing
from apex_tf.errors import UserError

FORMAT = 4


class ModelFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not path:
            raise UserError("Name the model's folder with --model_dir.")
        self.path = Path(path).expanduser()
        self.checkpoints, self.logs, self.exports = (self.path / name for name in ("checkpoints", "logs", "export"))
        self._record, self._vocabulary = self.path / "model.json", self.path / "vocabulary.model"
        self._backbone = self.path / "backbone.npz"
        self._flags, self._lock = self.path / "flags.cfg", self.path / ".lock"

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """The folder of a model that exists."""
        folder = cls(path)
        folder._read()
        return folder

    def require(self, rewrites: bool) -> Self:
        """Refuses a model for the other job."""
        if self.config().rewrites != rewrites:
            does, command, kind = ("writes", "write", "Writer") if rewrites else ("rewrites", "rewrite", "Rewriter")
            raise UserError(f"The model in {self.path} {does} texts: use `apex-tf {command}`, or apex_tf.{kind}.")
        return self

    def config(self) -> TrainConfig:
        return TrainConfig(**self._read()["flags"])

    def labels(self) -> Labels:
        return Labels(**self._read()["labels"])

    def attributes(self) -> Attributes:
        return Attributes(**self._read()["attributes"])

    def habits(self) -> Habits | None:
        """If the model learnt from a catalogue."""
        fields = self._read()["habits"]
        return fields and Habits(**fields)

    def language(self) -> Any:
        """A writer's `Language`, or a rewriter's `SentenceLanguage`."""
        record = self._read()
        if self.config().rewrites:
            words = Words(**record["vocabulary"])
            return SentenceLanguage(words, self.attributes(), record["max_length"], record["paired_share"])
        try:
            return Language.of(record, self._vocabulary.read_bytes())
        except RuntimeError:
            raise UserError(f"{self._vocabulary} is damaged. Restore it from a copy, or train again.") from None

    def backbone(self) -> Arrays | None:
        """A pretrained decoder's frozen weights."""
        try:
            return read_arrays(self._backbone) if self.config().pretrained else None
        except ValueError:
            raise UserError(f"{self._backbone} is damaged. Restore it from a copy, or train again.") from None

    def versions(self) -> list[int]:
        """The exports, oldest first."""
        return sorted(int(path.name) for path in self.exports.glob("*") if path.name.isdecimal())

    def newest_export(self) -> Path:
        if versions := self.versions():
            return self.exports / str(versions[-1])
        raise UserError(f"{self.path} has no export yet. Let `apex-tf train` finish, or run `apex-tf export`.")

    def is_resumable(self, config: TrainConfig, fingerprint: str | None = None) -> bool:
        """True for this very run's folder and False for a free one. Any other is refused."""
        if not self._record.exists():
            ours = {self._lock.name, f".{self._record.name}.partial"}
            if self.path.is_file() or (self.path.is_dir() and {each.name for each in self.path.iterdir()} - ours):
                raise UserError(
                    f"{self.path} is in use and is no apex-tf model. Give --model_dir a new or empty folder."
                )
            return False
        theirs, mine = self.config().identity(), config.identity()
        differing = [name for name in theirs | mine if theirs.get(name) != mine.get(name)]
        differences = [f"--{name}={theirs[name]}" if theirs.get(name) else f"no --{name}" for name in differing[:4]]
        if differences or fingerprint not in (None, self._read()["data_fingerprint"]):
            raise UserError(
                f"{self.path} holds a different run ({', '.join(differences) or 'other data'}). "
                "Repeat its command to resume it, or give --model_dir a new folder."
            )
        return self._flags.exists()

    def create(
        self,
        config: TrainConfig,
        fingerprint: str,
        language: Language | SentenceLanguage,
        backbone: Arrays | None = None,
    ) -> None:
        """The record comes first and the flags last, so a folder left half made is made again."""
        flags = config.as_flags()
        record = {"format": FORMAT, "flags": flags, "data_fingerprint": fingerprint, "steps": config.train_steps}
        if isinstance(language, SentenceLanguage):
            self._write(record | dataclasses.asdict(language))
        else:
            self._write(record | language.as_record())
            _replace(self._vocabulary, language.vocabulary.proto)
        if backbone:
            save_arrays(self._backbone, backbone)
        lines = (f"--{name}={value}\n" for name, value in flags.items())
        _replace(self._flags, "".join(lines).encode(errors="surrogateescape"))

    @property
    def steps(self) -> int | None:
        """The run's length, once it is known."""
        return self._read()["steps"]

    def record_steps(self, steps: int) -> None:
        self._write(self._read() | {"steps": steps})

    @contextlib.contextmanager
    def training_lock(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self._lock).acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(
                f"Another process is training in {self.path}. Wait for it, or use another folder."
            ) from None
        with held:
            yield

    def export_lock(self) -> filelock.BaseFileLock:
        """`apex-tf export` may run while training does."""
        return filelock.FileLock(self.path / ".export.lock")

    def _read(self) -> dict[str, Any]:
        if not self._record.is_file():
            cause = "has no model.json" if self.path.exists() else "does not exist"
            raise UserError(
                f"{self.path} is no apex-tf model (it {cause}). Give the --model_dir that `train` was given."
            )
        try:
            record = json.loads(self._record.read_bytes())
            newer = record["format"] > FORMAT
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self._record} is damaged, or is not an apex-tf model's.") from None
        if newer:
            raise UserError(
                f"{self.path} has format {record['format']}; this apex-tf reads up to {FORMAT}. Upgrade it."
            )
        if record["format"] < FORMAT:
            raise UserError(f"{self.path} has format {record['format']}, from before any release. Train it again.")
        return record

    def _write(self, record: dict[str, Any]) -> None:
        _replace(self._record, json.dumps(record, indent=1).encode())


def _replace(path: Path, content: bytes) -> None:
    with whole_or_nothing(path) as partial:
        partial.write_bytes(content)
