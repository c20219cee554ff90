"""A rewriter's own classifier of attributes. It is trained with the model, and no evaluation uses it."""

import numpy as np
import tensorflow as tf

from apex_tf.data.sentences.batches import Sentences
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.vocabulary import PAD, UNKNOWN
from apex_tf.layers.attention import mask_bias
from apex_tf.layers.basic import Built, Embedding, dense
from apex_tf.layers.convolution import TextCNN
from apex_tf.layers.randomness import Noise, dropout
from apex_tf.models.interface import Objective

_WIDTH, _FILTERS, _WINDOW = 32, 96, 5
_DROPOUT, _UNKNOWN_RATE = 0.2, 0.03


class Critic(Built):
    def __init__(self, language: SentenceLanguage) -> None:
        super().__init__()
        owners = np.array(language.attributes.owners)
        self._belongs = (np.arange(owners.max() + 1)[:, None] == owners).astype(np.float32)  # [attribute, value]
        self.words = Embedding(language.vocabulary.known, _WIDTH)
        self.words.table.assign(self.words.table * 0.1)  # A word that is seldom met should say little.
        self.reader = TextCNN(_WIDTH, _FILTERS, [_WINDOW])
        self.out = dense(self.reader.size, len(owners))

    def judge(self, words: tf.Tensor) -> tf.Tensor:
        """Log probabilities, [row, attribute, value]; over the values of all attributes, the others' at nothing."""
        return self.judge_embedded(self.words(words), words != PAD)

    def judge_embedded(self, x: tf.Tensor, present: tf.Tensor, noise: Noise | None = None) -> tf.Tensor:
        logits = tf.cast(self.out(dropout(self.reader.features(dropout(x, noise), present), noise)), tf.float32)
        return tf.nn.log_softmax(logits[:, None] + mask_bias(self._belongs > 0))

    def completed(self, sentences: Sentences) -> tf.Tensor:
        """The labels, with the likeliest value in place of each unknown one."""
        likeliest = tf.argmax(self.judge(sentences.words), -1, output_type=tf.int32) + 1
        return tf.where(sentences.labels > 0, sentences.labels, likeliest)

    def telling(self, sentences: Sentences, others: tf.Tensor) -> tf.Tensor:
        """How much each word [row, time] speaks for its sentence's labels against `others`: gradient times input."""
        x = self.words(sentences.words)
        with tf.GradientTape() as tape:
            tape.watch(x)
            judged = self.judge_embedded(x, sentences.words != PAD)
            lead = of_labels(judged, sentences.labels) - of_labels(judged, others)
        return tf.stop_gradient(tf.cast(tf.reduce_sum(tape.gradient(lead, x) * x, -1), tf.float32))

    def objective(self, sentences: Sentences, seed: tf.Tensor) -> Objective:
        """Its reading is the accuracy."""
        noise, (words, labels) = Noise(seed, _DROPOUT), sentences
        hidden = tf.reshape(noise.uniform(words.shape.num_elements()), words.shape) < _UNKNOWN_RATE
        judged = self.judge_embedded(self.words(tf.where(hidden, UNKNOWN, words)), words != PAD, noise)
        right = tf.cast(tf.argmax(judged, -1, output_type=tf.int32) + 1 == labels, tf.float32)
        known = tf.maximum(tf.reduce_sum(tf.cast(labels > 0, tf.float32)), 1)
        return Objective(-tf.reduce_sum(of_labels(judged, labels)) / known, tf.reduce_sum(right) / known)


def of_labels(judged: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """The log probability of each of `labels` [row, attribute], and 0 for an unknown one."""
    return tf.reduce_sum(judged * tf.one_hot(labels - 1, judged.shape[-1]), -1)
