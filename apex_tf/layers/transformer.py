"""Pre-norm Transformer stacks. Activations are [row * time, width]; attention biases are [row, time, source]."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import ModelSettings
from apex_tf.layers.attention import Attention, KeysValues
from apex_tf.layers.basic import Built, LayerNorm, RMSNorm, dense
from apex_tf.layers.randomness import Noise, dropout


class Memory(NamedTuple):
    """An encoder's output, as a decoder attends to it."""

    layers: tuple[KeysValues, ...]
    bias: tf.Tensor  # [row, 1, time, source]


def _norm(settings: ModelSettings) -> Built:
    return LayerNorm(settings.width) if settings.norm == "layer" else RMSNorm()


class Block(Built):
    def __init__(self, settings: ModelSettings, cross: bool) -> None:
        super().__init__()
        width, heads = settings.width, (settings.heads, settings.key_value_heads)
        self.self_norm, self.self_attention = _norm(settings), Attention(width, *heads)
        if cross:
            self.cross_norm, self.cross_attention = _norm(settings), Attention(width, *heads)
        self.feed_norm = _norm(settings)
        self.expand = dense(width, settings.feed_forward, "relu")
        self.contract = dense(settings.feed_forward, width)


class Transformer(Built):
    """An encoder or, with `cross` attention, a decoder. One code path serves whole texts and cached steps."""

    def __init__(self, settings: ModelSettings, layers: int, cross: bool = False) -> None:
        super().__init__()
        self.blocks = [Block(settings, cross) for _ in range(layers)]
        # A decoder's output meets the tied embeddings, not a product of its own, so that norm always has weights.
        self.norm = LayerNorm(settings.width) if cross else _norm(settings)
        self._cache_shape = [settings.key_value_heads, 0, settings.width // settings.heads]

    def memory(self, source: tf.Tensor, bias: tf.Tensor) -> Memory:
        layers = tuple(block.cross_attention.remember(source, tf.shape(bias)[2]) for block in self.blocks)
        return Memory(layers, bias[:, None])

    def begin(self, memory: Memory, rows: tf.Tensor) -> tuple[Memory, tuple[KeysValues, ...]]:
        """What `step` needs, and its empty cache."""
        empty = tf.zeros([rows, *self._cache_shape], self.compute_dtype)
        return memory, (KeysValues(empty, empty),) * len(self.blocks)

    def whole(
        self, x: tf.Tensor, bias: tf.Tensor, memory: Memory | None = None, noise: Noise | None = None
    ) -> tf.Tensor:
        return self._run(x, tf.shape(bias)[1], bias[:, None], memory, None, noise)[0]

    def step(
        self, x: tf.Tensor, memory: Memory, cache: tuple[KeysValues, ...]
    ) -> tuple[tf.Tensor, tuple[KeysValues, ...]]:
        """One position a row, which sees the positions in `cache` and joins them."""
        return self._run(x, 1, None, memory, cache, None)

    def _run(
        self,
        x: tf.Tensor,
        length: tf.Tensor | int,
        bias: tf.Tensor | None,
        memory: Memory | None,
        cache: tuple[KeysValues, ...] | None,
        noise: Noise | None,
    ) -> tuple[tf.Tensor, tuple[KeysValues, ...]]:
        x, seen = dropout(x, noise), []
        for index, block in enumerate(self.blocks):
            normed = block.self_norm(x)
            own = block.self_attention.remember(normed, length)
            if cache:
                own = cache[index].extended(own)
            seen.append(own)
            x += dropout(block.self_attention.attend(normed, length, own, bias), noise)
            if memory:
                attended = block.cross_attention.attend(block.cross_norm(x), length, memory.layers[index], memory.bias)
                x += dropout(attended, noise)
            x += dropout(block.contract(block.expand(block.feed_norm(x))), noise)
        return self.norm(x), tuple(seen)
