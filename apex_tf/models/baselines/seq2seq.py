"""Seq2seq: Apex's Transformer with no latent and no order embedding."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import ModelSettings
from apex_tf.data.batches import Batch, Brief, Keywords
from apex_tf.data.corpus import Language
from apex_tf.decoding.interface import Logits
from apex_tf.decoding.slots import Progress
from apex_tf.layers.attention import KeysValues, mask_bias
from apex_tf.layers.basic import sinusoids
from apex_tf.layers.randomness import Noise
from apex_tf.layers.transformer import Memory, Transformer
from apex_tf.models.baselines.base import Baseline, spelled_out
from apex_tf.models.packed import causal_mask, same_text


class DecoderState(NamedTuple):
    memory: Memory
    cache: tuple[KeysValues, ...]


class Seq2seq(Baseline):
    def __init__(self, settings: ModelSettings, language: Language) -> None:
        super().__init__(settings, language)
        self.encoder = Transformer(settings, settings.keyword_layers)
        self.decoder = Transformer(settings, settings.decoder_layers, cross=True)

    def forced_logits(self, batch: Batch, noise: Noise) -> tf.Tensor:
        x = self._embed_text(tf.reshape(batch.inputs, [-1]), tf.reshape(batch.position, [-1]))
        memory = self._memory(batch.keywords, batch.owner, noise)
        return self.pieces.logits(self.decoder.whole(x, mask_bias(causal_mask(batch.owner)), memory, noise))

    def start(self, keywords: Keywords, brief: Brief, deviation: tf.Tensor) -> DecoderState:
        rows = tf.shape(deviation)[0]
        return DecoderState(*self.decoder.begin(self._memory(keywords, tf.ones([rows, 1], tf.int32)), rows))

    def step(
        self, state: DecoderState, token: tf.Tensor, position: tf.Tensor, progress: Progress
    ) -> tuple[Logits, DecoderState]:
        x, cache = self.decoder.step(self._embed_text(token, position), state.memory, state.cache)
        return spelled_out(self.pieces.logits(x)), state._replace(cache=cache)

    def _memory(self, keywords: Keywords, owner: tf.Tensor, noise: Noise | None = None) -> Memory:
        x = tf.reshape(self._embed_keywords(keywords), [-1, self.settings.width])
        states = self.encoder.whole(x, mask_bias(same_text(keywords.owner, keywords.owner)), noise=noise)
        return self.decoder.memory(states, mask_bias(same_text(owner, keywords.owner)))

    def _embed_text(self, tokens: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
        places = sinusoids(positions, self.language.max_length, self.settings.width, self.compute_dtype)
        return self.pieces(tokens) + places
