"""GRUs and LSTMs over packed rows: the state starts anew wherever a text does."""

import abc

import keras
import tensorflow as tf

from apex_tf.layers.basic import Built, dense


class Recurrent(Built, abc.ABC):
    """A state is one tensor, [row, state_size], whose first `size` columns are the output."""

    def __init__(self, inputs: int, size: int, gates: int, state_size: int) -> None:
        super().__init__()
        self.size, self.state_size = size, state_size
        self.from_input = dense(inputs, gates * size)
        self.from_state = self.add_weight((size, gates * size), keras.initializers.Orthogonal(), name="from_state")

    @abc.abstractmethod
    def _next(self, incoming: tf.Tensor, recurring: tf.Tensor, state: tf.Tensor) -> tf.Tensor: ...

    def step(self, x: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
        return self._next(self.from_input(x), state[:, : self.size] @ self._kernel(x), state)

    def whole(self, x: tf.Tensor, restarts: tf.Tensor, initial: tf.Tensor | None = None) -> tf.Tensor:
        """The outputs for `x` [row, time, input]. At `restarts` [row, time] the state is first set to `initial`'s."""
        incoming, kernel = over_time(self.from_input, x), self._kernel(x)
        zeros = tf.zeros([tf.shape(x)[0], self.state_size], x.dtype)

        def advance(state: tf.Tensor, now: list[tf.Tensor]) -> tf.Tensor:
            gates, restart, *start = now
            state = tf.where(restart, start[0] if start else tf.zeros_like(state), state)
            return self._next(gates, state[:, : self.size] @ kernel, state)

        sequences = [incoming, restarts[..., None], *([] if initial is None else [initial])]
        states = tf.scan(advance, list(map(_time_major, sequences)), zeros, parallel_iterations=1)
        return _time_major(states[..., : self.size])

    def unpacked(self, x: tf.Tensor, initial: tf.Tensor | None = None) -> tf.Tensor:
        """`whole` for one text a row, from the state `initial` [row, state_size]."""
        kernel = self._kernel(x)
        states = tf.scan(
            lambda state, gates: self._next(gates, state[:, : self.size] @ kernel, state),
            _time_major(over_time(self.from_input, x)),
            tf.zeros([tf.shape(x)[0], self.state_size], x.dtype) if initial is None else initial,
            parallel_iterations=1,
        )
        return _time_major(states[..., : self.size])

    def _kernel(self, x: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.from_state.value, x.dtype)


class GRU(Recurrent):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__(inputs, size, gates=3, state_size=size)

    def _next(self, incoming: tf.Tensor, recurring: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
        split = 2 * self.size
        keep, reset = tf.split(tf.sigmoid(incoming[:, :split] + recurring[:, :split]), 2, 1)
        return keep * state + (1 - keep) * tf.tanh(incoming[:, split:] + reset * recurring[:, split:])


class LSTM(Recurrent):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__(inputs, size, gates=4, state_size=2 * size)

    def _next(self, incoming: tf.Tensor, recurring: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
        admit, keep, candidate, show = tf.split(incoming + recurring, 4, 1)
        cell = tf.sigmoid(keep + 1) * state[:, self.size :] + tf.sigmoid(admit) * tf.tanh(candidate)
        return tf.concat([tf.sigmoid(show) * tf.tanh(cell), cell], 1)


class Bidirectional(Built):
    """Each direction has half of `size`."""

    def __init__(self, kind: type[GRU | LSTM], inputs: int, size: int) -> None:
        super().__init__()
        self.ahead, self.back = kind(inputs, size // 2), kind(inputs, size // 2)

    def encode(self, x: tf.Tensor, owner: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The states [row, time, size], and the same with all but each direction's last one of a text set to zero."""
        padded = tf.pad(owner, [[0, 0], [1, 1]], constant_values=-1)
        first, last = owner != padded[:, :-2], owner != padded[:, 2:]
        ahead, back = self.ahead.whole(x, first), self.back.whole(x[:, ::-1], last[:, ::-1])[:, ::-1]
        finals = [states * tf.cast(end, x.dtype)[..., None] for states, end in ((ahead, last), (back, first))]
        return tf.concat([ahead, back], -1), tf.concat(finals, -1)


def over_time(layer: keras.layers.Dense, x: tf.Tensor) -> tf.Tensor:
    """`layer` on [row, time, input], as one 2-D product."""
    flat = layer(tf.reshape(x, [-1, x.shape[-1]]))
    return tf.reshape(flat, [tf.shape(x)[0], tf.shape(x)[1], layer.units])


def _time_major(x: tf.Tensor) -> tf.Tensor:
    return tf.transpose(x, [1, 0, 2])
