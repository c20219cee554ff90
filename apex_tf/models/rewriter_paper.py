"""Content preserving text generation with attribute controls (Logeswaran et al. 2018), as published."""

import keras
import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.sentences.batches import SentenceBatch, Sentences
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.vocabulary import PAD
from apex_tf.layers.basic import Built, dense
from apex_tf.layers.randomness import derive
from apex_tf.layers.recurrent import GRU, Bidirectional
from apex_tf.models.interface import Losses, Objective, Phase
from apex_tf.models.rewriting.base import is_sentence, summed
from apex_tf.models.rewriting.bottleneck import Bottleneck

_GATE = 0.5  # The chance that a coordinate of z comes from the sentence itself, and not from its rewrite.


class ProjectionDiscriminator(Built):
    """D(h, l) = σ(l·Wφ + v·φ), where φ is what a bidirectional RNN makes of the decoder's states."""

    def __init__(self, inputs: int, size: int, labels: int) -> None:
        super().__init__()
        self.reader = Bidirectional(GRU, inputs, size)
        self.head = dense(size, 1 + labels)

    def read(self, states: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
        """v·φ, then each label's row of Wφ: [row, 1 + label]."""
        present = tf.cast(words != PAD, tf.int32)
        _, finals = self.reader.encode(states, present)
        return tf.cast(self.head(tf.reduce_sum(finals * tf.cast(present, states.dtype)[..., None], 1)), tf.float32)

    @staticmethod
    def logit(read: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        return read[:, 0] + tf.reduce_sum(read * tf.reduce_sum(tf.one_hot(labels, read.shape[1]), 1), 1)


class PaperRewriter(Bottleneck):
    def __init__(self, settings: TrainConfig, language: SentenceLanguage) -> None:
        super().__init__(settings, language)
        labels = len(language.attributes.choices)
        self.discriminator = ProjectionDiscriminator(self.state_size, settings.discriminator_size, labels)

    @property
    def adversaries(self) -> list[keras.Variable]:
        return self.discriminator.weights

    def unpaired_phases(self) -> list[Phase]:
        phases = [Phase("generator", self._generate, self.generator)]
        if self.settings.adversarial_weight:
            phases.append(Phase("discriminator", self._discriminate, self.adversaries, every=2))
        return phases

    def _generate(self, batch: SentenceBatch, seed: tf.Tensor) -> Losses:
        noise, (x, others), settings = self.noise(seed), self.labelled(batch), self.settings
        z_x, y = self.encode(x, noise), self.sample(x.words, others, derive(seed, 0))
        if settings.content_loss == "interpolated":
            gate = tf.reshape(noise.uniform(z_x.shape.num_elements()), z_x.shape) < _GATE
            z = tf.where(gate, z_x, self.encode(y, noise))
        else:
            z = z_x if settings.content_loss == "autoencoding" else self.encode(y, noise)
        fooling = 0.0
        if settings.adversarial_weight:
            # The usual stand-in for log(1 − D), whose gradient vanishes where the discriminator is sure.
            read = self.discriminator.read(self.states(z_x, y), y.words)
            fooling = tf.reduce_sum(tf.nn.softplus(-self.discriminator.logit(read, others)) * is_sentence(x))
        return summed(self.surprise_of(self.states(z, x, noise), x, noise), x, settings.adversarial_weight * fooling)

    def _discriminate(self, batch: SentenceBatch, seed: tf.Tensor) -> Objective:
        """Maximises 2·log D(h_x, l) + log(1 − D(h_y, l′)) + log(1 − D(h_x, l′))."""
        (x, others), logit = self.labelled(batch), self.discriminator.logit
        z, y = self.encode(x), self.sample(x.words, others, derive(seed, 1))
        both = Sentences(*(tf.concat(fields, 0) for fields in zip(x, y, strict=True)))
        states = tf.stop_gradient(self.states(tf.concat([z, z], 0), both))
        real, fake = tf.split(self.discriminator.read(states, both.words), 2)
        terms = [-logit(real, x.labels), -logit(real, x.labels), logit(fake, others), logit(real, others)]
        loss = tf.reduce_mean(tf.reduce_sum(tf.nn.softplus(terms), 0) * is_sentence(x))
        return Objective(loss, loss)
