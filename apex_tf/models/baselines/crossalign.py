"""Cross-align (Shen et al. 2017): each label's CNN sets real sentences' decoder states against transferred ones."""

import keras
import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.sentences.batches import SentenceBatch, Sentences
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.vocabulary import PAD
from apex_tf.layers.basic import Built, Embedding, dense
from apex_tf.layers.convolution import TextCNN
from apex_tf.layers.randomness import derive
from apex_tf.models.interface import Losses, Objective, Phase
from apex_tf.models.rewriting.base import is_sentence, summed
from apex_tf.models.rewriting.bottleneck import Bottleneck

_WINDOWS = (1, 2, 3, 4, 5)
_ABLE = 1.2  # The adversarial term counts only while every discriminator's loss is under this.


class Discriminator(Built):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.reader = TextCNN(inputs, max(size // len(_WINDOWS), 1), _WINDOWS)
        self.out = dense(self.reader.size, 1)

    def logit(self, states: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.out(self.reader.features(states, present))[:, 0], tf.float32)


class CrossAlign(Bottleneck):
    def __init__(self, settings: TrainConfig, language: SentenceLanguage) -> None:
        super().__init__(settings, language)
        labels = len(language.attributes.choices)
        self.own_labels = Embedding(labels + 1, settings.hidden_size)
        self.discriminators = [Discriminator(self.state_size, settings.discriminator_size) for _ in range(labels)]

    @property
    def adversaries(self) -> list[keras.Variable]:
        return [weight for each in self.discriminators for weight in each.weights]

    def encoder_start(self, source: Sentences) -> tf.Tensor:
        """The encoder is told the sentence's own labels, so that z need not carry them."""
        return self.own_labels.pooled(self.critic.completed(source))

    def unpaired_phases(self) -> list[Phase]:
        return [
            Phase("generator", self._generate, self.generator),
            Phase("discriminator", self._discriminate, self.adversaries, every=2),
        ]

    def _generate(self, batch: SentenceBatch, seed: tf.Tensor) -> Losses:
        noise, (x, others) = self.noise(seed), self.labelled(batch)
        z = self.encode(x, noise)
        states = self.states(z, x, noise)
        losses, fooling = self._contest(x, others, z, tf.stop_gradient(states), derive(seed, 0))
        weight = tf.where(tf.reduce_all(losses < _ABLE), self.settings.adversarial_weight, 0.0)
        return summed(self.surprise_of(states, x, noise), x, weight * fooling * tf.reduce_sum(is_sentence(x)))

    def _discriminate(self, batch: SentenceBatch, seed: tf.Tensor) -> Objective:
        noise, (x, others) = self.noise(seed), self.labelled(batch)
        z = self.encode(x, noise)
        losses, _ = self._contest(x, others, z, self.states(z, x, noise), derive(seed, 1))
        return Objective(tf.reduce_sum(losses), tf.reduce_mean(losses))

    def _contest(
        self, x: Sentences, others: tf.Tensor, z: tf.Tensor, states: tf.Tensor, seed: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Each discriminator's loss, and the generator's against them all."""
        soft = self.soft(z, others, x.words.shape[1], seed)
        losses, fooling = [], []
        for label, discriminator in enumerate(self.discriminators, 1):
            is_real, is_fake = (
                tf.cast(tf.reduce_any(labels == label, 1), tf.float32) * is_sentence(x) for labels in (x.labels, others)
            )
            real, fake = discriminator.logit(states, x.words != PAD), discriminator.logit(soft.states, soft.present)
            losses.append(_mean(tf.nn.softplus(-real), is_real) + _mean(tf.nn.softplus(fake), is_fake))
            fooling.append(_mean(tf.nn.softplus(-fake), is_fake))
        return tf.stack(losses), tf.add_n(fooling)


def _mean(values: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values * counted) / tf.maximum(tf.reduce_sum(counted), 1)
