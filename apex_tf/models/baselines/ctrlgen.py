"""Ctrl-gen (Hu et al. 2017): an auto-encoder whose Gumbel-softmax decodings must convince a CNN classifier."""

import tensorflow as tf

from apex_tf.data.sentences.batches import SentenceBatch
from apex_tf.data.vocabulary import PAD
from apex_tf.layers.randomness import derive
from apex_tf.models.interface import Losses, Phase
from apex_tf.models.rewriting.base import summed
from apex_tf.models.rewriting.bottleneck import Bottleneck
from apex_tf.models.rewriting.critic import of_labels


class CtrlGen(Bottleneck):
    """Its classifier is the critic that every rewriter has."""

    def unpaired_phases(self) -> list[Phase]:
        def autoencoding(batch: SentenceBatch, seed: tf.Tensor) -> Losses:
            return self.restoring_losses(batch, self.noise(seed))

        warm = self.settings.warm_share
        return [
            Phase("autoencoding", autoencoding, self.generator, ends=warm),
            Phase("controlling", self._control, self.generator, begins=warm),
        ]

    def _control(self, batch: SentenceBatch, seed: tf.Tensor) -> Losses:
        noise, (x, others) = self.noise(seed), self.labelled(batch)
        z = self.encode(x, noise)
        soft = self.soft(z, others, x.words.shape[1], derive(seed, 0))
        table = self.critic.words(tf.range(self.language.vocabulary.size))
        embedded = tf.reshape(tf.reshape(soft.words, [-1, table.shape[0]]) @ table, [*x.words.shape, -1])
        missed = -tf.reduce_sum(of_labels(self.critic.judge_embedded(embedded, soft.present), others), 1)
        # The published weight stands against a reconstruction loss that is a mean over the words.
        weight = self.settings.adversarial_weight * tf.reduce_sum(tf.cast(x.words != PAD, tf.float32), 1)
        return summed(self.surprise_of(self.states(z, x, noise), x, noise), x, tf.reduce_sum(weight * missed))
