"""A frozen GPT-2 or Llama with LoRA adapters (Hu et al. 2021), that reads its request as a prefix.

KerasHub's backbones take token ids and one text a row. This takes embeddings, and texts packed side by side.
"""

from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from apex_tf.data.arrays import Arrays
from apex_tf.layers.attention import Heads, KeysValues
from apex_tf.layers.basic import Built, normed
from apex_tf.layers.randomness import Noise, dropout

_PACE = 0.1  # Of the adapters, against the new layers. Faster, they learn the texts by heart before those are of use.


class Placed(NamedTuple):
    x: tf.Tensor  # [row * time, width]
    positions: tf.Tensor  # [row * time]


class Prefix(NamedTuple):
    """A request, as the backbone has read it."""

    layers: tuple[KeysValues, ...]
    bias: tf.Tensor  # [row, 1, time, source]
    spelled: tf.Tensor  # [row, keyword, width]; each keyword's input
    coming: tf.Tensor  # [row, keyword, any]; what it tells while it is still to come
    openings: tf.Tensor  # [row, keyword, width]; the output embedding of its first piece


def frozen(layer: keras.Layer, name: str, array: np.ndarray, dtype: str = "float32") -> keras.Variable:
    return layer.add_weight(
        array.shape, lambda *_, **__: tf.cast(array, dtype), dtype, trainable=False, autocast=False, name=name
    )


class Adapted(Built):
    def __init__(self, arrays: Arrays, name: str, rank: int) -> None:
        super().__init__()
        inputs, outputs = arrays[f"{name}/kernel"].shape
        self.kernel = frozen(self, "kernel", arrays[f"{name}/kernel"], self.compute_dtype)
        self.bias = (
            frozen(self, "bias", arrays[f"{name}/bias"], self.compute_dtype) if f"{name}/bias" in arrays else None
        )
        self.down = self.add_weight((inputs, rank), keras.initializers.RandomNormal(stddev=inputs**-0.5), name="down")
        self.up = self.add_weight((rank, outputs), "zeros", name="up")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        product = tf.matmul(x, self.kernel)
        product = product if self.bias is None else tf.nn.bias_add(product, self.bias)
        return product + tf.matmul(tf.matmul(x, self.down) * _PACE, self.up)


class Block(Built):
    def __init__(self, arrays: Arrays, index: int, rank: int) -> None:
        super().__init__()
        self.attend, self.mix, self.expand, self.contract = (
            Adapted(arrays, f"{index}/{name}", rank) for name in ("attend", "mix", "expand", "contract")
        )


class Backbone(Built):
    """The residual stream stays in float32: a pretrained model's has values too far apart for 16 bits."""

    def __init__(self, arrays: Arrays, rank: int) -> None:
        super().__init__()
        self.width, self._epsilon, self._is_llama = (
            arrays["inputs"].shape[1],
            float(arrays["epsilon"]),
            "turns" in arrays,
        )
        heads, groups = arrays["heads"].tolist()
        self._heads = Heads(groups, heads // groups, self.width // heads)
        self.blocks = [Block(arrays, index, rank) for index in range(sum("/mix/kernel" in name for name in arrays))]
        self.places = frozen(self, "places", arrays["turns" if self._is_llama else "positions"])
        self.scale = frozen(self, "scale", arrays["scale"])
        self.offset = frozen(self, "offset", arrays.get("offset", 0 * arrays["scale"]))

    def remember(self, x: Placed, bias: tf.Tensor, noise: Noise | None = None) -> tuple[KeysValues, ...]:
        """`bias` is [row, time, time]."""
        return self._run(x, tf.shape(bias)[1], bias[:, None], (), noise)[1]

    def whole(self, x: Placed, bias: tf.Tensor, memory: Prefix, noise: Noise | None = None) -> tf.Tensor:
        return self._run(x, tf.shape(bias)[1], tf.concat([memory.bias, bias[:, None]], -1), memory.layers, noise)[0]

    def begin(self, memory: Prefix, rows: tf.Tensor) -> tuple[Prefix, tuple[KeysValues, ...]]:
        """The prefix becomes the start of the cache."""
        return memory._replace(layers=()), memory.layers

    def step(
        self, x: Placed, memory: Prefix, cache: tuple[KeysValues, ...]
    ) -> tuple[tf.Tensor, tuple[KeysValues, ...]]:
        written = tf.shape(cache[0].keys)[2] + 1 - tf.shape(memory.bias)[3]
        bias = tf.ensure_shape(tf.pad(memory.bias, [[0, 0]] * 3 + [[0, written]]), [None, 1, 1, None])
        return self._run(x, 1, bias, cache, None)

    def output(self, states: tf.Tensor) -> tf.Tensor:
        """What meets the output embeddings."""
        return tf.cast(tf.cast(states, tf.float32) * self.scale + self.offset, self.compute_dtype)

    def _run(
        self,
        placed: Placed,
        length: tf.Tensor | int,
        bias: tf.Tensor,
        earlier: tuple[KeysValues, ...],
        noise: Noise | None,
    ) -> tuple[tf.Tensor, tuple[KeysValues, ...]]:
        x, seen = tf.cast(placed.x, tf.float32), []
        places = tf.gather(self.places, tf.minimum(placed.positions, self.places.shape[0] - 1))
        x = x if self._is_llama else x + places
        shared = self._heads.groups * self._heads.depth
        for index, block in enumerate(self.blocks):
            read = block.attend(self._normed(x))
            if self._is_llama:
                read = tf.concat([self._turned(read[:, :-shared], places), read[:, -shared:]], 1)
            queries, both = tf.split(read, [self.width, 2 * shared], 1)
            own = self._heads.remember(both, length)
            seen.append(earlier[index].extended(own) if earlier else own)
            x += tf.cast(dropout(block.mix(self._heads.mix(queries, length, seen[-1], bias)), noise), tf.float32)
            x += tf.cast(dropout(block.contract(self._activated(block.expand(self._normed(x)))), noise), tf.float32)
        return self._normed(x), tuple(seen)

    def _normed(self, x: tf.Tensor) -> tf.Tensor:
        return tf.cast(normed(x, not self._is_llama, self._epsilon), self.compute_dtype)

    def _activated(self, x: tf.Tensor) -> tf.Tensor:
        if not self._is_llama:
            return x * tf.sigmoid(x * (1.5957691 + 0.0713548 * x * x))  # GELU by tanh, in fewer passes.
        gate, value = tf.split(x, 2, 1)
        return gate * tf.sigmoid(gate) * value

    def _turned(self, x: tf.Tensor, turns: tf.Tensor) -> tf.Tensor:
        """Rotary position encoding, of heads that lie side by side."""
        depth = self._heads.depth
        first, second = tf.split(tf.reshape(x, [-1, x.shape[1] // depth, depth]), 2, 2)
        cos, sin = tf.split(tf.cast(turns, x.dtype)[:, None], 2, 2)
        return tf.reshape(tf.concat([first * cos - second * sin, second * cos + first * sin], 2), [-1, x.shape[1]])
