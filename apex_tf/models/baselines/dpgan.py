"""DP-GAN (Xu et al. 2018), with keywords in place of its first sentence.

The discriminator is a language model, and its cross-entropy on a token is that token's reward. It learns to find the
generator's texts easy and real ones hard, so what the generator keeps repeating earns little.
"""

import math
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from apex_tf.config import ModelSettings
from apex_tf.data.batches import Batch, Keywords
from apex_tf.data.corpus import Language
from apex_tf.decoding.rollout import rollout
from apex_tf.layers.attention import attend_to
from apex_tf.layers.basic import Built, Embedding, dense
from apex_tf.layers.randomness import Noise, derive, dropout
from apex_tf.layers.recurrent import LSTM, Bidirectional, over_time
from apex_tf.models.baselines.recurrent import RecurrentBaseline
from apex_tf.models.interface import Objective, Phase
from apex_tf.models.packed import is_scored, same_text, token_surprise

_DISCOUNT = 0.9
# A real token's reward is raised no further than this. With no cap it grows for ever, and with a cap of 1 the two
# terms cancel from the first step, so the discriminator stays a blind guess.
_ENOUGH = 0.5
_HEAD_START = 0.05  # Share of the run in which the discriminator learns before its rewards count.
_POLICY_RATE = 0.1  # Its own optimizer would otherwise move the weights as far on noisy rewards as on real texts.


class Source(NamedTuple):
    states: tf.Tensor  # [row, keyword, hidden]
    keys: tf.Tensor  # [row, keyword, hidden]
    visible: tf.Tensor  # [row, time, keyword]


class Discriminator(Built):
    def __init__(self, settings: ModelSettings, pieces: int) -> None:
        super().__init__()
        self.pieces = Embedding(pieces, settings.width)
        self.reader = LSTM(settings.width, settings.hidden_size)
        self.out = dense(settings.hidden_size, pieces)
        self._most = math.log(pieces)

    def rewards(self, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """Each token's, [row, time], as a share of a blind guess's cross-entropy; and which tokens count."""
        states = self.reader.whole(self.pieces(batch.inputs), batch.position == 0)
        logits = tf.cast(self.out(tf.reshape(states, [-1, self.reader.size])), tf.float32)
        return token_surprise(logits, batch.targets) / self._most, tf.cast(is_scored(batch.targets), tf.float32)


class DPGAN(RecurrentBaseline):
    def __init__(self, settings: ModelSettings, language: Language) -> None:
        super().__init__(settings, language)
        width, hidden = settings.width, settings.hidden_size
        self.encoder = Bidirectional(LSTM, width, hidden)
        self.bridge = dense(hidden, 2 * hidden, "tanh")
        self.keys = dense(hidden, hidden, bias=False)
        self.decoder = LSTM(width, hidden)
        self.merge = dense(2 * hidden, width, "tanh")
        self.out = dense(width, language.vocabulary.size)
        self.discriminator = Discriminator(settings, language.vocabulary.size)

    @property
    def writing_weights(self) -> list[keras.Variable]:
        judging = {id(weight) for weight in self.discriminator.weights}
        return [weight for weight in self.weights if id(weight) not in judging]

    def phases(self) -> list[Phase]:
        """Likelihood alone at first; then it goes on as the teacher-forced steps between the policy's."""
        if not self.settings.adversarial_share:
            return super().phases()
        begins = 1 - self.settings.adversarial_share
        return [
            *super().phases(),
            Phase("discriminator", self._discriminate, self.discriminator.weights, begins - _HEAD_START, every=4),
            Phase("policy", self._reinforce, self.writing_weights, begins, every=2, rate=_POLICY_RATE),
        ]

    def _encode(self, keywords: Keywords, owner: tf.Tensor, noise: Noise | None = None) -> tuple[Source, tf.Tensor]:
        states, finals = self.encoder.encode(dropout(self._embed_keywords(keywords), noise), keywords.owner)
        visible = same_text(owner, keywords.owner)
        initial = over_time(self.bridge, tf.cast(visible, finals.dtype) @ finals)
        return Source(states, over_time(self.keys, states), visible), initial

    def _logits(self, x: tf.Tensor, states: tf.Tensor, source: Source, noise: Noise | None = None) -> tf.Tensor:
        both = tf.concat([states, attend_to(states, source.keys, source.states, source.visible)], -1)
        return self.out(dropout(self.merge(tf.reshape(both, [-1, both.shape[-1]])), noise))

    def _discriminate(self, batch: Batch, seed: tf.Tensor) -> Objective:
        """Widens the gap between the rewards of real and of sampled texts."""
        real, counted = self.discriminator.rewards(batch)
        sampled = _mean(*self.discriminator.rewards(rollout(self, batch, seed)))
        return Objective(sampled - _mean(tf.minimum(real, _ENOUGH), counted), _mean(real, counted) - sampled)

    def _reinforce(self, batch: Batch, seed: tf.Tensor) -> Objective:
        sampled = rollout(self, batch, derive(seed, 1))
        rewards, counted = self.discriminator.rewards(sampled)
        rewards = tf.stop_gradient(tf.minimum(rewards, 1.0))
        surprise = token_surprise(tf.cast(self.forced_logits(sampled, Noise(seed)), tf.float32), sampled.targets)
        return Objective(_mean(advantages(rewards, counted) * surprise, counted), _mean(rewards, counted))


def advantages(rewards: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
    """For each token [row, time], the discounted sum from there on of its text's reward times each word's.

    The batch's mean comes off each term. Rewards are never negative, so a text would otherwise gain by never ending.
    """
    by_text = tf.math.divide_no_nan(*(tf.reduce_sum(each, 1, keepdims=True) for each in (rewards * counted, counted)))
    terms = by_text * rewards
    ahead = np.subtract.outer(*[np.arange(rewards.shape[1])] * 2)
    discounts = np.tril(_DISCOUNT ** np.abs(ahead)).astype(np.float32)
    return ((terms - _mean(terms, counted)) * counted) @ discounts


def _mean(values: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values * counted) / tf.maximum(tf.reduce_sum(counted), 1)
