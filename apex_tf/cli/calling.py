"""What `write` and `rewrite` share: the flags for a file and for a server."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from absl import flags

from apex_tf.cli.parsing import define_settings, given
from apex_tf.config import FORMATS, OutputSettings
from apex_tf.errors import UserError

if TYPE_CHECKING:
    from apex_tf.serving.caller import Caller

C = TypeVar("C", bound="Caller")


def define_file_flags(values: flags.FlagValues, data: str) -> None:
    flags.DEFINE_string("data", "", f"{data}: {FORMATS}.", values)
    flags.DEFINE_string("output", "", "Where to write that file's rows with their texts.", values)
    flags.DEFINE_string("server", "", "Send the work to these servers: HOST:PORT, with commas between.", values)
    flags.DEFINE_string("model_name", "apex", "The name under which they serve the model.", values)
    define_settings(values, OutputSettings)


def files(values: flags.FlagValues, for_one: Sequence[str], for_files: Sequence[str]) -> tuple[Path, Path] | None:
    """The file to read and the file to write, if any. The flags that belong to the other way of calling are refused."""
    if not (values.data or values.output):
        if misplaced := [*given(values, OutputSettings), *(name for name in for_files if values[name].present)]:
            raise UserError(f"--{misplaced[0]} is for files: give --data and --output too.")
        return None
    if not (values.data and values.output):
        raise UserError("Give --data and --output together: the file to read, and the file to write.")
    if any(values[name].value for name in for_one):
        raise UserError(f"With --data, the requests come from the file: leave out --{' and --'.join(for_one)}.")
    return Path(values.data).expanduser(), Path(values.output).expanduser()


def opened(kind: type[C], values: flags.FlagValues) -> C:
    return kind.connect(values.server, values.model_name) if values["server"].present else kind.load(values.model_dir)
