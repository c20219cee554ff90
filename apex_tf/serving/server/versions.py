"""Follows a model folder: the newest export that works is the one that is served."""

import gc
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.serving.server.metrics import Metrics
from apex_tf.serving.tensors import Columns
from apex_tf.serving.warmup import warmup_inputs

log = logging.getLogger(__name__)


class Model(Protocol):
    @property
    def signatures(self) -> Mapping[str, Any]: ...  # Each is a SignatureDef.

    def run(self, signature: str, inputs: Columns) -> Columns: ...


@dataclass(frozen=True, eq=False)
class Version:
    """A request holds its version, so one that is replaced lives until its last request is answered."""

    number: int
    model: Model
    inputs: dict[str, dict[str, int]]  # For each signature that can be called, each input's DataType.


class Versions:
    current: Version

    def __init__(self, folder: ModelFolder, load: Callable[[Path], Model], metrics: Metrics) -> None:
        self.folder, self._load, self._metrics = folder, load, metrics
        self._tried: dict[int, object] = {}  # The state of each version's files when it was last loaded.
        self.errors: dict[int, str] = {}  # Every version tried, with why it failed or "". Replaced, never changed.
        for number in reversed(folder.versions()):
            if self._switch_to(number):
                return
        raise UserError(f"{folder.exports} has no version that can be served.")

    def refresh(self) -> None:
        """A broken version is tried again once its files change, since it may have been caught half copied."""
        for number in reversed(self.folder.versions()):
            changed = self._tried.get(number) != self._files(number)
            if number == self.current.number:
                if changed:
                    self._switch_to(number)
                return
            if (changed or not self.errors[number]) and self._switch_to(number):
                return

    def _switch_to(self, number: int) -> bool:
        self._tried[number] = self._files(number)
        export = self.folder.exports / str(number)
        gc.collect()  # A graph is full of cycles, so earlier versions go only now.
        try:
            self.current = _warmed_up(number, self._load(export))
        except Exception as error:  # Whatever a bad export does, the good one stays.
            reason = str(error) if isinstance(error, UserError) else f"{export} does not work: {error!r:.200}."
            log.warning("Version %d is not served. %s", number, reason)
            self.errors = self.errors | {number: "The export is damaged, or fails its warm-up."}
            self._metrics.failed_loads.inc()
            return False
        self.errors = self.errors | {number: ""}
        self._metrics.version.set(number)
        log.info("Loaded version %d.", number)
        return True

    def _files(self, number: int) -> object:
        try:
            stats = {path: path.stat() for path in (self.folder.exports / str(number)).rglob("*")}
        except OSError:
            return ()
        return {path: (stat.st_size, stat.st_mtime_ns, stat.st_mode) for path, stat in stats.items()}


def _warmed_up(number: int, model: Model) -> Version:
    # A SavedModel also lists its initialiser as a signature, without inputs.
    inputs = {
        name: {key: tensor.dtype for key, tensor in sorted(signature.inputs.items())}
        for name, signature in model.signatures.items()
        if signature.inputs
    }
    if not inputs:
        raise ValueError("it has no signature")
    for name, dtypes in inputs.items():
        columns = warmup_inputs(dtypes)
        if len({column.shape for column in (*columns.values(), *model.run(name, columns).values())}) > 1:
            raise ValueError(f"{name} does not give one value a row")
    return Version(number, model, inputs)
