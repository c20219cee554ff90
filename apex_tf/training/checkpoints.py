"""Checkpoints: the latest state of the run, to resume from, and the best weights, to export."""

import logging
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from apex_tf.errors import UserError
from apex_tf.models.interface import Trainable
from apex_tf.training.step import Stepper

log = logging.getLogger(__name__)


class Checkpoints:
    def __init__(self, directory: Path, stepper: Stepper) -> None:
        self._step = stepper.schedule.step
        optimizers = {name: [slot.value for slot in each.variables] for name, each in stepper.optimizers.items()}
        state = tf.train.Checkpoint(
            model=_by_name(stepper.model), optimizers=optimizers, kl_weight=stepper.rule, schedule=stepper.schedule
        )
        self._latest = tf.train.CheckpointManager(state, str(directory / "latest"), max_to_keep=2)
        self._best = _best_manager(directory, stepper.model)

    def resume(self) -> None:
        if self._latest.checkpoints:
            _restore(self._latest)

    def save_latest(self) -> None:
        self._latest.save(int(self._step))

    def save_best(self) -> None:
        self._best.save(int(self._step))


def restore_best(directory: Path, model: Trainable) -> None:
    manager = _best_manager(directory, model)
    if not manager.checkpoints:
        raise UserError(f"{directory.parent} has no validated checkpoint yet. Run its `apex-tf train` command again.")
    _restore(manager)


def _best_manager(directory: Path, model: Trainable) -> tf.train.CheckpointManager:
    return tf.train.CheckpointManager(
        tf.train.Checkpoint(model=_by_name(model)), str(directory / "best"), max_to_keep=1
    )


def _by_name(layer: keras.Layer) -> dict[str, Any]:
    """A layer's variables, nested under the names of the attributes that hold them.

    Handing the layer itself to TensorFlow would silently leave out every sublayer that is kept in a list.
    """
    parts: dict[str, keras.Layer] = {}
    for name, value in vars(layer).items():
        members = (
            {f"{name}_{index}": each for index, each in enumerate(value)} if isinstance(value, list) else {name: value}
        )
        parts |= {key: each for key, each in members.items() if isinstance(each, keras.Layer) and key[0] != "_"}
    nested = {id(variable) for part in parts.values() for variable in part.variables}
    own = {variable.name: variable.value for variable in layer.variables if id(variable) not in nested}
    tree = own | {name: _by_name(part) for name, part in parts.items()}
    if len(tf.nest.flatten(tree)) < len(layer.variables):
        raise TypeError(f"{type(layer).__name__} holds variables that have no name of their own.")
    return tree


def _restore(manager: tf.train.CheckpointManager) -> None:
    for path in reversed(manager.checkpoints):
        try:
            manager.checkpoint.restore(path).expect_partial().assert_existing_objects_matched()
        except (tf.errors.OpError, ValueError, AssertionError, IndexError, RuntimeError):
            log.warning("The checkpoint %s cannot be read.", path)
        else:
            return
    raise UserError(
        f"{manager.directory} holds no readable checkpoint. Restore it from a copy, or train in a new folder."
    )
