"""The tuned rewriter: an editor that first learns to fill gaps, and then to undo its own rewrites."""

import tensorflow as tf

from apex_tf.data.sentences.batches import SentenceBatch, Sentences
from apex_tf.data.sentences.words import MASK
from apex_tf.data.vocabulary import END
from apex_tf.layers.randomness import Noise, derive
from apex_tf.models.interface import Losses, Phase
from apex_tf.models.rewriting.base import summed
from apex_tf.models.rewriting.critic import of_labels
from apex_tf.models.rewriting.editor import Editor
from apex_tf.models.rewriting.gaps import with_gaps

_WHOLE_RATE = 0.05  # Of the sentences, which teach that one with the wanted labels needs no change.
_BLANK_RATE = 0.25  # Of the sentences, which are one gap. They make the editor a language model too.
_GAPPED_RATE = 0.75  # Of the samples' sources. From whole ones alone, the model would settle for copying.
_CONVINCING = -0.3  # The critic's log probability that a sample has all its labels.


class TunedRewriter(Editor):
    def unpaired_phases(self) -> list[Phase]:
        def filling(batch: SentenceBatch, seed: tf.Tensor) -> Losses:
            return self.restoring_losses(batch, self.noise(seed))

        warm = self.settings.warm_share
        return [
            Phase("filling", filling, self.generator, ends=warm),
            Phase("back_translation", self._back_translate, self.generator, begins=warm),
        ]

    def restoring_losses(self, batch: SentenceBatch, noise: Noise) -> Losses:
        sentences, others = self.labelled(batch)
        source = self._damaged(sentences.words, self.critic.telling(sentences, others), noise)
        return summed(self.surprise(source, sentences, noise), sentences)

    def fluency(self, sentences: Sentences) -> tf.Tensor:
        blank = tf.tile([[MASK, END]], [tf.shape(sentences.words)[0], 1])
        return -tf.reduce_sum(self.surprise(blank, sentences), 1)

    def _back_translate(self, batch: SentenceBatch, seed: tf.Tensor) -> Losses:
        """A sample that convinces the critic becomes its sentence's source. The other sentences have gaps filled."""
        noise, (sentences, others) = self.noise(seed), self.labelled(batch)
        words, telling, rows = sentences.words, self.critic.telling(sentences, others), others.shape[0]
        is_whole = noise.uniform(rows) >= _GAPPED_RATE * (not self.has_ample_pairs)
        gapped = with_gaps(words, telling, noise.seeds(rows), kept=is_whole[:, None])
        sampled = self.sample(gapped.words, others, derive(seed, 0)).words
        is_good = tf.reduce_sum(of_labels(self.critic.judge(sampled), others), 1, keepdims=True) > _CONVINCING
        source = tf.where(is_good, sampled, self._damaged(words, telling, noise))
        return summed(self.surprise(source, sentences, noise), sentences)

    def _damaged(self, words: tf.Tensor, telling: tf.Tensor, noise: Noise) -> tf.Tensor:
        rows, time = words.shape
        kind = noise.uniform(rows)[:, None]
        gapped = with_gaps(words, telling, noise.seeds(rows), kept=kind < _WHOLE_RATE)
        return tf.where(kind > 1 - _BLANK_RATE, tf.pad([MASK, END], [[0, time - 2]]), gapped.words)
