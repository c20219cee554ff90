"""What TensorBoard shows of a run."""

from pathlib import Path
from typing import Self

import tensorflow as tf

from apex_tf.training.step import Means


class Events:
    def __init__(self, logs: Path) -> None:
        self._training, self._validation = (
            tf.summary.create_file_writer(str(logs / name), flush_millis=5_000) for name in ("train", "validation")
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._training.close()
        self._validation.close()

    def training(self, step: int, means: Means, kl_target: float | None, learning_rate: float) -> None:
        with self._training.as_default(step):
            for name, value in {**means._asdict(), "kl_target": kl_target, "learning_rate": learning_rate}.items():
                if value is not None:
                    tf.summary.scalar(name, value)

    def validation(self, step: int, means: Means, samples: list[str]) -> None:
        with self._validation.as_default(step):
            for name in ("reconstruction", "kl", "bound"):
                tf.summary.scalar(name, getattr(means, name))
            # TensorBoard renders Markdown; indented as code, a catalogue's text stays text.
            tf.summary.text("samples", "\n".join(f"    {line}" for line in samples))
        self._validation.flush()
