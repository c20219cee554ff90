"""Keeps a large file's prepared data for later runs."""

import contextlib
import hashlib
import json
import logging
import re
from dataclasses import astuple
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from apex_tf.config import ColumnSettings, DataSettings, TrainConfig
from apex_tf.data.arrays import read_arrays, save_arrays
from apex_tf.data.corpus import Language
from apex_tf.data.examples import Examples
from apex_tf.data.items import Item
from apex_tf.settings import names_of

log = logging.getLogger(__name__)

_SMALLEST = 2_000_000  # Bytes. A smaller file is prepared in a few seconds.
_KEPT = 4
_FOR_BATCHES = ("batch_size", "free_order_rate", "context_rate", "keyword_dropout", "length_rate")


class Prepared(NamedTuple):
    fingerprint: str
    language: Language
    examples: Examples
    validation: list[Item]
    has_free_order: bool


class Cache:
    """An entry holds for one file's bytes, the settings that shape its examples, and this package's source."""

    def __init__(self, config: TrainConfig) -> None:
        data, self._path = Path(config.data), None
        is_own = not (config.init_from or config.pretrained)  # Otherwise the vocabulary comes from elsewhere.
        if config.cache_dir and is_own and data.is_file() and data.stat().st_size >= _SMALLEST:
            folder = platformdirs.user_cache_path("apex-tf") if config.cache_dir == "auto" else Path(config.cache_dir)
            self._path = folder / f"prepared-{_key(data, config)}.npz"

    def load(self) -> Prepared | None:
        if not self._path:
            return None
        try:
            arrays = read_arrays(self._path)
        except (OSError, ValueError):
            return None
        log.info("Using the prepared data in %s.", self._path)
        with contextlib.suppress(OSError):
            self._path.touch()
        record = json.loads(arrays.pop("record").tobytes())
        language = Language.of(record["language"], arrays.pop("proto").tobytes())
        examples, validation = (
            Examples(language.vocabulary.size, **arrays),
            [Item(*own) for own in record["validation"]],
        )
        return Prepared(record["fingerprint"], language, examples, validation, record["has_free_order"])

    def save(self, prepared: Prepared) -> None:
        """Training goes on without it."""
        if not self._path:
            return
        record = prepared._asdict() | {
            "language": prepared.language.as_record(),
            "examples": None,
            "validation": list(map(astuple, prepared.validation)),
        }
        raw = {"record": json.dumps(record).encode(), "proto": prepared.language.vocabulary.proto}
        arrays = prepared.examples.arrays() | {name: np.frombuffer(own, np.uint8) for name, own in raw.items()}
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            entries = sorted(filter(_is_entry, self._path.parent.iterdir()), key=lambda path: -path.stat().st_mtime)
            for path in entries[_KEPT - 1 :]:
                path.unlink()
            save_arrays(self._path, arrays)
        except OSError as error:
            log.warning("The prepared data could not be kept in %s: %s.", self._path.parent, error.strerror)
        else:
            log.info("Kept the prepared data in %s (--cache_dir).", self._path)


def _is_entry(path: Path) -> bool:
    """Or what a killed run left of one. A user's --cache_dir may hold other files."""
    return bool(re.fullmatch(r"\.?prepared-[0-9a-f]{32}\.npz(\.partial)?", path.name))


def _key(data: Path, config: TrainConfig) -> str:
    with data.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    shaping = [name for name in names_of(ColumnSettings) + names_of(DataSettings) if name not in _FOR_BATCHES]
    chooses_order = bool(config.free_order_rate or config.context_rate)
    digest.update(ascii([data.suffix.lower(), chooses_order, [getattr(config, name) for name in shaping]]).encode())
    for source in sorted(Path(str(resources.files(__package__))).rglob("*")):
        digest.update(source.read_bytes() if source.suffix in (".py", ".toml") else b"")
    return digest.hexdigest()[:32]
