"""The tuned rewriter: an editor that first learns to fill gaps, and then from its own rewrites."""

import keras
import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.sentences.batches import SentenceBatch, Sentences
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.sentences.words import MASK
from apex_tf.data.vocabulary import END
from apex_tf.layers.discriminator import ProjectionDiscriminator
from apex_tf.layers.randomness import Noise, derive
from apex_tf.models.interface import Losses, Phase
from apex_tf.models.rewriting.base import summed, without
from apex_tf.models.rewriting.critic import of_labels
from apex_tf.models.rewriting.editor import Editor
from apex_tf.models.rewriting.gaps import with_gaps

_LM = 0.2
_WHOLE_RATE = 0.05  # Of the sentences, which teach that one with the wanted labels needs no change.
_GAPPED_RATE = 0.6  # Of the samples' sources. From whole ones alone, the model would settle for copying.
_FORWARD_RATE = 0.5  # Of the good samples, which are learnt as targets: only those have a real sentence as the source.
_CONVINCING = -0.3  # The critic's log probability that a sample has all its labels.


class TunedRewriter(Editor):
    def __init__(self, settings: TrainConfig, language: SentenceLanguage) -> None:
        super().__init__(settings, language)
        labels = len(language.attributes.choices)
        self.discriminator = ProjectionDiscriminator(settings.width, settings.discriminator_size, labels)

    @property
    def generator(self) -> list[keras.Variable]:
        return without(super().generator, self.discriminator.weights)

    def naturalness(self, sentences: Sentences) -> tf.Tensor:
        """[row]; the log odds that a sentence is a real one, and not one of the model's."""
        read = self.discriminator.read(tf.stop_gradient(self.words(sentences.words)), sentences.words)
        return self.discriminator.logit(read, sentences.labels)

    def unpaired_phases(self) -> list[Phase]:
        def filling(batch: SentenceBatch, seed: tf.Tensor) -> Losses:
            return self.restoring_losses(batch, self.noise(seed))

        warm = self.settings.warm_share
        return [
            Phase("filling", filling, self.generator, ends=warm),
            Phase("back_translation", self._back_translate, self.generator + self.discriminator.weights, begins=warm),
        ]

    def restoring_losses(self, batch: SentenceBatch, noise: Noise) -> Losses:
        sentences, others = self.labelled(batch)
        gapped = self._gapped(sentences, self.critic.telling(sentences, others), noise, 1 - _WHOLE_RATE)
        return summed(self.surprise(gapped, sentences, noise), sentences)

    def _back_translate(self, batch: SentenceBatch, seed: tf.Tensor) -> Losses:
        """A sample that convinces the critic makes a pair with its sentence. The other sentences have gaps filled."""
        noise, (sentences, others) = self.noise(seed), self.labelled(batch)
        telling, rows = self.critic.telling(sentences, others), others.shape[0]
        source = self._gapped(sentences, telling, noise, 0.0 if self.has_ample_pairs else _GAPPED_RATE)
        sampled = self.sample(source.words, others, derive(seed, 0))
        is_good = tf.reduce_sum(of_labels(self.critic.judge(sampled.words), others), 1) > _CONVINCING
        both = Sentences(*(tf.concat(fields, 0) for fields in zip(sentences, sampled, strict=True)))
        real, fake = tf.split(self.naturalness(both), 2)
        is_new = tf.cast(tf.reduce_any(sampled.words != sentences.words, 1), tf.float32)
        spotting = tf.reduce_sum((tf.nn.softplus(-real) + tf.nn.softplus(fake)) * is_new)
        is_forward = is_good & (fake > 0) & (noise.uniform(rows) < _FORWARD_RATE * (not self.has_ample_pairs))
        source = _either(is_good, sampled, self._gapped(sentences, telling, noise, 1 - _WHOLE_RATE))
        source, target = _either(is_forward, sentences, source), _either(is_forward, sampled, sentences)
        return summed(self.surprise(source, target, noise), target, spotting)

    def _gapped(self, sentences: Sentences, telling: tf.Tensor, noise: Noise, rate: float) -> Sentences:
        rows = telling.shape[0]
        gapped = with_gaps(sentences.words, telling, noise.seeds(rows), kept=(noise.uniform(rows) >= rate)[:, None])
        blank = tf.pad([MASK, END], [[0, telling.shape[1] - 2]])
        return sentences._replace(
            words=tf.where((noise.uniform(rows) < _LM * (rate > 0.9))[:, None], blank, gapped.words)
        )


def _either(condition: tf.Tensor, first: Sentences, second: Sentences) -> Sentences:
    return Sentences(*(tf.where(condition[:, None], *fields) for fields in zip(first, second, strict=True)))
