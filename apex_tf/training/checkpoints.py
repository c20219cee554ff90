"""Checkpoints. Each is one file with all the state of a run and its best weights so far, whole or not there at all."""

import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from apex_tf.data.arrays import Arrays, read_arrays, save_arrays
from apex_tf.errors import UserError
from apex_tf.models.interface import Trainable
from apex_tf.training.step import Stepper

log = logging.getLogger(__name__)

_KEPT = 2
_BEST = "best/"


class Checkpoints:
    def __init__(self, directory: Path, stepper: Stepper) -> None:
        self._directory, self._step = directory, stepper.schedule.step
        self._weights, self._best = named_weights(stepper.model), Arrays()
        groups = {f"optimizer/{name}": [v.value for v in each.variables] for name, each in stepper.optimizers.items()}
        groups |= {"kl_weight": stepper.rule.variables, "schedule": stepper.schedule.variables}
        self._state = {f"model/{name}": variable for name, variable in self._weights.items()} | {
            f"{name}/{index}": variable for name, group in groups.items() for index, variable in enumerate(group)
        }

    def resume(self) -> None:
        """From the newest that can be read, if any. A damaged one is set aside, or it would outlive good ones."""
        for partial in self._directory.glob(".*.partial"):
            partial.unlink()
        for arrays in _readable(self._directory, lambda path: path.replace(path.with_suffix(".damaged"))):
            _assign(self._state, arrays, self._directory)
            self._best = {name: array for name, array in arrays.items() if name.startswith(_BEST)}
            return

    def keep_as_best(self) -> None:
        """The weights as they are now, from the next `save` on."""
        self._best = {_BEST + name: variable.numpy() for name, variable in self._weights.items()}

    def save(self) -> None:
        self._directory.mkdir(exist_ok=True)
        arrays = {name: variable.numpy() for name, variable in self._state.items()} | self._best
        save_arrays(self._directory / f"step-{int(self._step):09}.npz", arrays)
        for path in _newest_first(self._directory)[_KEPT:]:
            path.unlink()


def best_weights(directory: Path) -> Arrays:
    for arrays in _readable(directory):
        if best := {name.removeprefix(_BEST): array for name, array in arrays.items() if name.startswith(_BEST)}:
            return best
    raise UserError(
        f"{directory.parent} has no validated checkpoint that can be read. Run its `apex-tf train` command again."
    )


def restore_best(directory: Path, model: Trainable) -> None:
    _assign(named_weights(model), best_weights(directory), directory)


def start_from(directory: Path, model: Trainable) -> None:
    """The best weights of a model whose tables may have fewer rows, as it knew fewer labels."""
    variables, arrays = named_weights(model), best_weights(directory)
    for name, array in arrays.items():
        if name in variables and array.ndim and array.shape[1:] == variables[name].shape[1:]:
            arrays[name] = np.concatenate([array, variables[name].numpy()[len(array) :]])
    _assign(variables, arrays, directory)


def named_weights(layer: keras.Layer) -> dict[str, tf.Variable]:
    """The trainable ones, by the attributes that hold them. Keras's own names depend on what else the process made."""
    parts: dict[str, keras.Layer] = {}
    for name, value in vars(layer).items():
        members = (
            {f"{name}_{index}": each for index, each in enumerate(value)} if isinstance(value, list) else {name: value}
        )
        parts |= {key: each for key, each in members.items() if isinstance(each, keras.Layer) and key[0] != "_"}
    nested = {id(variable) for part in parts.values() for variable in part.variables}
    named = {variable.name: variable.value for variable in layer.trainable_variables if id(variable) not in nested}
    named |= {f"{key}/{name}": each for key, part in parts.items() for name, each in named_weights(part).items()}
    if len(named) < len(layer.trainable_variables):
        raise TypeError(f"{type(layer).__name__} holds variables that have no name of their own.")
    return named


def _newest_first(directory: Path) -> list[Path]:
    return sorted(directory.glob("step-*.npz"), reverse=True)


def _readable(directory: Path, on_damage: Callable[[Path], object] = lambda _: None) -> Iterator[Arrays]:
    for path in _newest_first(directory):
        try:
            arrays = read_arrays(path)
        except ValueError:
            log.warning("The checkpoint %s is damaged, and is passed over.", path)
            on_damage(path)
        else:
            yield arrays


def _assign(variables: Mapping[str, tf.Variable], arrays: Arrays, directory: Path) -> None:
    if odd := [name for name, each in variables.items() if name not in arrays or arrays[name].shape != each.shape]:
        raise UserError(f"The checkpoint in {directory} is of another model, or another --precision: see its {odd[0]}.")
    for name, variable in variables.items():
        variable.assign(arrays[name])
