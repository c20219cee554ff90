"""What DP-GAN and ExpansionNet share: a recurrent decoder that attends after each step."""

import abc
from typing import Any, NamedTuple

import tensorflow as tf

from apex_tf.data.batches import Batch, Brief, Keywords
from apex_tf.decoding.interface import Logits
from apex_tf.decoding.slots import Progress
from apex_tf.layers.randomness import Noise, derive
from apex_tf.layers.recurrent import Recurrent
from apex_tf.models.baselines.base import Baseline, spelled_out


class DecoderState(NamedTuple):
    source: Any
    recurrent: tf.Tensor  # [row, state]


class RecurrentBaseline(Baseline):
    decoder: Recurrent

    @abc.abstractmethod
    def _encode(self, keywords: Keywords, owner: tf.Tensor, noise: Noise | None = None) -> tuple[Any, tf.Tensor]:
        """What the positions `owner` [row, time] attend to, and the state in which each one's text starts."""

    @abc.abstractmethod
    def _logits(self, x: tf.Tensor, states: tf.Tensor, source: Any, noise: Noise | None = None) -> tf.Tensor:
        """[row * time, piece], from the decoder's inputs and outputs, both [row, time, size]."""

    def forced_logits(self, batch: Batch, noise: Noise) -> tf.Tensor:
        source, initial = self._encode(_in_fixed_order(batch.keywords), batch.owner, noise)
        x = noise.dropout(self.pieces(batch.inputs))
        return self._logits(x, self.decoder.whole(x, batch.position == 0, initial), source, noise)

    def start(self, keywords: Keywords, brief: Brief, deviation: tf.Tensor) -> DecoderState:
        source, initial = self._encode(_in_fixed_order(keywords), tf.ones_like(keywords.owner[:, :1]))
        return DecoderState(source, initial[:, 0])

    def step(
        self, state: DecoderState, token: tf.Tensor, position: tf.Tensor, progress: Progress
    ) -> tuple[Logits, DecoderState]:
        x = self.pieces(token)
        recurrent = self.decoder.step(x, state.recurrent)
        logits = self._logits(x[:, None], recurrent[:, None, : self.decoder.size], state.source)
        return spelled_out(logits), state._replace(recurrent=recurrent)


def _in_fixed_order(keywords: Keywords) -> Keywords:
    """Each text's keywords by label and spelling.

    A batch lists them in the order of their text, which a recurrent encoder would read off their places.
    """
    spelling = tf.reduce_sum(derive(keywords.pieces, tf.range(keywords.pieces.shape[-1])), -1)
    index = tf.argsort(tf.cast(tf.bitwise.right_shift(spelling, 8), tf.int32), stable=True)
    group = keywords.owner * 2**16 + keywords.label
    index = tf.gather(index, tf.argsort(tf.gather(group, index, batch_dims=1), stable=True), batch_dims=1)
    return Keywords(*(tf.gather(field, index, batch_dims=1) for field in keywords))
