"""Text files in the encodings that English and Chinese catalogues are saved in."""

from collections.abc import Iterator
from pathlib import Path

import chardet

from apex_tf.errors import UserError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252"]
_BLOCK, _SAMPLE = 1 << 16, 1 << 20  # Bytes.


class TextFile:
    def __init__(self, path: Path) -> None:
        self.path, self.count = path, 0
        # The start of the file and the blocks that are not ASCII, which may be few and far down.
        sample = b""
        with path.open("rb") as file:
            while block := file.read(_BLOCK) + file.readline(_BLOCK):
                self.count += block.count(b"\n")
                if not sample or (len(sample) < _SAMPLE and not block.isascii()):
                    sample += block
        self._encoding = chardet.detect(sample, max_bytes=2 * _SAMPLE, include_encodings=_ENCODINGS)["encoding"]

    def lines(self) -> Iterator[str]:
        """With their line ends."""
        try:
            with self.path.open(encoding=self._encoding or "undefined", newline="") as file:
                yield from file
        except UnicodeError:
            raise UserError(
                f"{self.path} is not a text file in one encoding. Save it as CSV or JSON Lines in UTF-8, or as .xlsx."
            ) from None
