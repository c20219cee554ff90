"""What the baselines share: they spell keywords out, know no order, have no latent, and learn by likelihood."""

import abc

import keras
import tensorflow as tf

from apex_tf.config import ModelSettings
from apex_tf.data.batches import Batch, Keywords
from apex_tf.data.corpus import Language
from apex_tf.decoding.interface import Logits
from apex_tf.layers.basic import Embedding
from apex_tf.layers.randomness import Noise
from apex_tf.models.interface import Losses, Phase
from apex_tf.models.packed import token_surprise


class Baseline(keras.Model, abc.ABC):
    slots, latent_size, most_rows = False, 0, None

    def __init__(self, settings: ModelSettings, language: Language) -> None:
        super().__init__()
        self.settings, self.language = settings, language
        self.pieces = Embedding(language.vocabulary.size, settings.width)
        self.labels = Embedding(len(language.labels.names) + 1, settings.width, blank=True)
        self.built = True

    @abc.abstractmethod
    def forced_logits(self, batch: Batch, noise: Noise) -> tf.Tensor:
        """[row * time, piece], with the batch's own tokens as the decoder's inputs."""

    @property
    def writing_weights(self) -> list[keras.Variable]:
        return self.weights

    def phases(self) -> list[Phase]:
        def losses(batch: Batch, seed: tf.Tensor) -> Losses:
            return self._likelihood(batch, Noise(seed, self.settings.dropout))

        return [Phase("likelihood", losses, self.writing_weights)]

    def validation_losses(self, batch: Batch, seed: tf.Tensor) -> Losses:
        return self._likelihood(batch, Noise(seed))

    def _likelihood(self, batch: Batch, noise: Noise) -> Losses:
        surprise = token_surprise(tf.cast(self.forced_logits(batch, noise), tf.float32), batch.targets)
        return Losses(tf.reduce_sum(surprise), tf.zeros([]), tf.reduce_sum(tf.cast(batch.texts > 0, tf.float32)))

    def _embed_keywords(self, keywords: Keywords) -> tf.Tensor:
        """[row, keyword, width]"""
        return self.pieces.pooled(keywords.pieces) + self.labels(keywords.label)


def spelled_out(logits: tf.Tensor) -> Logits:
    return Logits(tf.cast(logits, tf.float32), tf.zeros([tf.shape(logits)[0], 0]))
