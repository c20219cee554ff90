"""Apex whose decoder is a backbone. The keyword encoder, the latent and the pointer keep their own small width."""

from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.arrays import Arrays
from apex_tf.data.corpus import Language
from apex_tf.data.vocabulary import END, PAD, RESERVED, keyword_spelling
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Logits
from apex_tf.layers.attention import mask_bias
from apex_tf.layers.basic import Built, Embedding, RMSNorm, dense, pooled
from apex_tf.layers.pointer import SlotTables
from apex_tf.layers.randomness import Noise, dropout
from apex_tf.models.apex import Apex, Encoded
from apex_tf.models.packed import same_text
from apex_tf.models.pretrained.backbone import Backbone, Placed, Prefix, frozen

# Positions: 0 opens a request, every keyword has 1, so that its place among them tells nothing, and the text follows.
_TEXT = 2


class Head(NamedTuple):
    output: tf.Tensor  # [row * time, backbone's width]
    shortcut: tf.Tensor  # [row * time, 4 * width]
    openings: tf.Tensor  # As in `Prefix`.


class Pieces(Built):
    """The backbone's embeddings, and a narrow view of them that serves as Apex's own."""

    def __init__(self, arrays: Arrays, size: int, width: int) -> None:
        super().__init__()
        written = arrays["inputs"][RESERVED:size].astype(np.float32)
        self.magnitude = float(written.std())
        self.usual = frozen(self, "usual", written.mean(0), self.compute_dtype)
        self.inputs = frozen(self, "inputs", arrays["inputs"], "float16")
        self.outputs = frozen(self, "outputs", arrays["outputs"], "float16") if "outputs" in arrays else None
        # Without their mean, logits are near zero: 16 bits can hold them, and a slot's can start level with them.
        outputs = arrays.get("outputs", arrays["inputs"])[:size].astype(np.float32)
        mean = outputs[RESERVED:].mean(0)
        outputs[[token for token in range(RESERVED) if token != END]] = mean
        self.mean = frozen(self, "mean", mean, self.compute_dtype)
        self.written = frozen(self, "written", (outputs - mean).T, self.compute_dtype)
        self.narrow, self.reserved = dense(written.shape[1], width, bias=False), Embedding(RESERVED + 1, width)

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        flat = tf.reshape(ids, [-1])
        narrow = self.narrow((self.wide(flat) - self.usual) / self.magnitude) + self.reserved(
            tf.minimum(flat, RESERVED)
        )
        return tf.reshape(narrow, tf.concat([tf.shape(ids), narrow.shape[-1:]], 0))

    def pooled(self, ids: tf.Tensor) -> tf.Tensor:
        return pooled(self(ids), ids)

    def wide(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(self.inputs, ids), self.compute_dtype)

    def spelled(self, ids: tf.Tensor) -> tf.Tensor:
        """One input for each run of `ids` [row, keyword, piece]. What may follow depends most on its last piece."""
        is_last = (ids != PAD) & (tf.pad(ids[..., 1:], [[0, 0], [0, 0], [0, 1]]) == PAD)
        return (pooled(self.wide(ids), ids) + self.wide(tf.reduce_max(tf.where(is_last, ids, PAD), -1))) / 2

    def as_output(self, ids: tf.Tensor) -> tf.Tensor:
        table = self.inputs if self.outputs is None else self.outputs
        return tf.cast(tf.gather(table, ids), self.compute_dtype) - self.mean


class PretrainedApex(Apex):
    most_rows = 64

    def __init__(self, settings: TrainConfig, language: Language, arrays: Arrays) -> None:
        size, width = language.vocabulary.size, settings.width
        super().__init__(settings, language, Pieces(arrays, size, width), Backbone(arrays, settings.adapter_rank))
        self.opening = frozen(self, "opening", arrays["opening"], self.compute_dtype)
        self.widen, self.narrow = dense(width, self.decoder.width, bias=False), dense(self.decoder.width, width)
        self.shortcut, self.to_pieces = dense(5 * width, 4 * width, "relu"), dense(4 * width, size)
        self.due_value, self.due_label, self.left_value = (dense(self.decoder.width, width) for _ in range(3))
        self.norm, self.to_pointer = RMSNorm(), dense(4 * width, width)
        for layer in (self.widen, self.to_pieces, self.to_pointer):  # So the backbone starts out as it was.
            layer.kernel.assign(keras.ops.zeros_like(layer.kernel))
        # A label starts as its own name, which the backbone can read.
        names = language.vocabulary.encode(["", *map(keyword_spelling, language.labels.names)])
        named = np.stack([arrays["inputs"][ids].astype(np.float32).sum(0) / max(len(ids), 1) ** 0.5 for ids in names])
        self.label_names = frozen(self, "label_names", named, self.compute_dtype)

    def _memory(self, encoded: Encoded, latent: tf.Tensor, owner: tf.Tensor, noise: Noise | None = None) -> Prefix:
        """[z; E] as a prefix. Each keyword sees only itself and its request's opening, which carries z."""
        width, texts = self.decoder.width, tf.shape(encoded.owner)[1] - tf.shape(encoded.states)[1]
        spelled, label = (
            self.pieces.spelled(encoded.keywords.pieces),
            tf.gather(self.label_names, encoded.keywords.label),
        )
        states = self._widened(tf.reshape(encoded.states, [-1, self.settings.width]))
        openings = tf.reshape(self._widened(latent) + self.opening, [-1, texts, width])
        x = tf.concat([openings, spelled + label + tf.reshape(states, tf.shape(spelled))], 1)
        place = tf.range(tf.shape(x)[1])
        positions = tf.tile(tf.cast(place >= texts, tf.int32), tf.shape(x)[:1])
        visible = (place[:, None] == place) | (same_text(encoded.owner, encoded.owner) & (place < texts))
        layers = self.decoder.remember(Placed(tf.reshape(x, [-1, width]), positions), mask_bias(visible), noise)
        bias = mask_bias(same_text(owner, encoded.owner))[:, None]
        value, name = (tf.reshape(each - self.pieces.usual, [-1, width]) for each in (spelled, label))
        coming = [self.norm(each) for each in (self.due_value(value), self.due_label(name), self.left_value(value))]
        coming = tf.reshape(tf.concat(coming, 1), [-1, tf.shape(spelled)[1], 3 * self.settings.width])
        return Prefix(layers, bias, spelled, coming, self.pieces.as_output(encoded.keywords.pieces[..., 0]))

    def _decoder_input(self, x: tf.Tensor, tokens: tf.Tensor, positions: tf.Tensor, memory: Prefix) -> Placed:
        """The backbone reads a slot as its keyword's own pieces."""
        keyword = slots.keyword_of(tokens, self.language.vocabulary.size)
        spelled = tf.gather(memory.spelled, tf.maximum(keyword, 0), batch_dims=1)
        read = tf.where((keyword < 0)[..., None], self.pieces.wide(tf.where(keyword < 0, tokens, PAD)), spelled)
        return Placed(
            tf.reshape(read, [-1, self.decoder.width]) + self._widened(x), _TEXT + tf.reshape(positions, [-1])
        )

    def _head(
        self,
        decoded: tf.Tensor,
        told: tf.Tensor,
        memory: Prefix,
        progress: slots.Progress | None,
        noise: Noise | None = None,
    ) -> Head:
        """What a position is `told` also goes past the backbone, which would take many texts to learn to pass it on.

        So do the keyword that is due and those left, each by itself: in one sum with the rest, they are overlooked.
        """
        assert progress
        width, due, left = self.settings.width, *(tf.cast(m, told.dtype) for m in (progress.due, progress.unordered))
        as_due, as_left = tf.split(memory.coming, [2 * width, width], 2)
        left *= tf.math.rsqrt(tf.reduce_sum(left, -1, keepdims=True) + 1)
        coming = tf.reshape(tf.concat([due @ as_due, left @ as_left], 2), [-1, 3 * width])
        hidden = self.shortcut(dropout(tf.concat([self.narrow(decoded), self.norm(told), coming], 1), noise))
        return Head(self.decoder.output(decoded), dropout(hidden, noise), memory.openings)

    def _logits(self, x: Head, tables: SlotTables | tuple[()], allowed: tf.Tensor | None = None) -> Logits:
        """A slot also gains what the backbone gives its keyword's first piece: it knows where that word would fit."""
        assert self.pointer
        assert tables
        rows, keywords, _ = tf.unstack(tf.shape(x.openings))
        fitting = tf.matmul(tf.reshape(x.output, [rows, -1, self.decoder.width]), x.openings, transpose_b=True)
        fitting = slots.per_slot(tf.cast(tf.reshape(fitting, [-1, keywords]), tf.float32))
        pieces = (tf.matmul(x.output, self.pieces.written), self.to_pieces(x.shortcut))
        return Logits(
            sum(tf.cast(each, tf.float32) for each in pieces),
            self.pointer.logits(tables, self.to_pointer(x.shortcut), allowed) + fitting,
        )

    def _widened(self, x: tf.Tensor) -> tf.Tensor:
        return self.widen(x) * self.pieces.magnitude
