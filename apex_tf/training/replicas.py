"""A step that several replicas share, each with a part of the batch's rows.

Each replica has plain variables of its own, and they stay equal because all apply the same sums. With mirrored
variables, a Keras optimizer would clip each replica's gradient apart, and could not run under XLA.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from apex_tf.models.interface import Batch
from apex_tf.training.cluster import Cluster
from apex_tf.training.step import Stepper, with_xla


class Replicas:
    """This process's steppers. The steps of the `first` are the whole cluster's."""

    def __init__(self, cluster: Cluster, make: Callable[[], Stepper]) -> None:
        self.cluster, self._steppers = cluster, []
        for device in cluster.devices:
            with tf.device(device):
                self._steppers.append(make())
        self.first = self._steppers[0]
        self._traced_share = tf.function(self._share, autograph=False)
        if cluster.replicas > 1:
            for index, phase in enumerate(self.first.phases):
                self.first.compiled[phase.name] = tf.function(functools.partial(self._step, index), autograph=False)

    def share(self, chosen: Callable[[Stepper], Sequence[tf.Variable]]) -> None:
        """Gives every replica the chief's values of these variables."""
        if self.cluster.replicas > 1:
            self._traced_share(chosen)

    def _step(self, phase: int, batch: Batch, step: tf.Tensor) -> None:
        """The KL weight needs the whole batch's KL before any gradient, so a forward pass comes first.

        XLA leaves out of that pass what the totals do not depend on.
        """

        def totals(replica: int) -> Any:
            own = self._local(replica)
            return with_xla(own.totals, own.phases[phase])(self._rows_of(replica, batch), step)

        def update(replica: int) -> Any:
            own, whole = self._local(replica), summed[replica % len(summed)]
            return with_xla(own.update, own.phases[phase])(self._rows_of(replica, batch), step, whole)

        summed = self.cluster.summed(totals)
        for own, device, whole in zip(self._steppers, self.cluster.devices, self.cluster.summed(update), strict=True):
            with tf.device(device):
                with_xla(own.apply, own.phases[phase])(whole, step)

    def _share(self, chosen: Callable[[Stepper], Sequence[tf.Variable]]) -> None:
        def chiefs(replica: int) -> list[tf.Tensor]:
            # As float64, which holds every value exactly and which every kind of device can add up.
            return [
                tf.cast(tf.zeros_like(each) if replica else each, tf.float64) for each in chosen(self._local(replica))
            ]

        for own, values in zip(self._steppers, self.cluster.summed(chiefs), strict=True):
            for variable, value in zip(chosen(own), values, strict=True):
                variable.assign(tf.cast(value, variable.dtype))

    def _local(self, replica: int) -> Stepper:
        return self._steppers[replica % len(self._steppers)]

    def _rows_of(self, replica: int, batch: Batch) -> Batch:
        """Empty rows make up a share that is short."""

        def share(array: tf.Tensor) -> tf.Tensor:
            rows = -(-array.shape[0] // self.cluster.replicas)
            own = array[replica * rows : (replica + 1) * rows]
            return tf.pad(own, [[0, rows - own.shape[0]]] + [[0, 0]] * (own.shape.rank - 1))

        return tf.nest.map_structure(share, batch)
