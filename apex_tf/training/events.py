"""What TensorBoard shows of a run."""

from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf

from apex_tf.training.step import Means


class Events:
    def __init__(self, logs: Path) -> None:
        self._training, self._validation = (
            tf.summary.create_file_writer(str(logs / name), flush_millis=5_000) for name in ("train", "validation")
        )

    def close(self) -> None:
        self._training.close()
        self._validation.close()

    def training(self, step: int, means: Means, others: Mapping[str, float | None]) -> None:
        with self._training.as_default(step):
            for name, value in {**means._asdict(), **others}.items():
                if value is not None:
                    tf.summary.scalar(name, value)

    def validation(self, step: int, means: Means, samples: list[str]) -> None:
        with self._validation.as_default(step):
            for name in ("reconstruction", "kl", "bound"):
                tf.summary.scalar(name, getattr(means, name))
            # TensorBoard renders Markdown; indented as code, a catalogue's text stays text.
            tf.summary.text("samples", "\n".join(f"    {line}" for line in samples))
        self._validation.flush()


def read_scalars(directory: Path) -> dict[str, dict[int, float]]:
    """Each figure by step. Where a resumed run took a step again, its later value counts."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator  # Training does without it.

    events = EventAccumulator(str(directory), {"tensors": 0}, purge_orphaned_data=False).Reload()
    return {
        tag: dict(
            sorted({each.step: float(tf.make_ndarray(each.tensor_proto)) for each in events.Tensors(tag)}.items())
        )
        for tag in events.Tags()["tensors"]
        if tag != "samples"
    }
