"""Named arrays in one .npz file, which has checksums and holds no code."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from apex_tf.data.tables.formats import whole_or_nothing

Arrays = dict[str, np.ndarray]


def save_arrays(path: Path, arrays: Arrays) -> None:
    with whole_or_nothing(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> Arrays:
    """Raises ValueError for a file that is damaged, or that holds a pickle."""
    with path.open("rb") as file:
        try:
            # Each member is read to its end, where its checksum is, before NumPy believes its header.
            with zipfile.ZipFile(file) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                    for name in archive.namelist()
                }
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise ValueError(f"{path} is damaged.") from error
