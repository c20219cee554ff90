"""The network of the published rewriters: a GRU reads the sentence into one vector, and another writes from it."""

import abc
from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.batches import Keywords
from apex_tf.data.sentences.batches import Sentences
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.vocabulary import END, RESERVED, START, UNKNOWN
from apex_tf.decoding.interface import Logits
from apex_tf.decoding.penalties import unwritten_bias
from apex_tf.decoding.rollout import shifted
from apex_tf.decoding.slots import Progress
from apex_tf.layers import randomness
from apex_tf.layers.basic import Embedding, dense
from apex_tf.layers.randomness import Noise, dropout
from apex_tf.layers.recurrent import GRU
from apex_tf.models.baselines.base import spelled_out
from apex_tf.models.packed import token_surprise
from apex_tf.models.rewriting.base import Rewriting


class Soft(NamedTuple):
    """A decoding that gradients pass through."""

    states: tf.Tensor  # [row, time, hidden + attribute]
    words: tf.Tensor  # [row, time, word]; shares that add up to 1
    present: tf.Tensor  # [row, time]; up to the first END


class Bottleneck(Rewriting, abc.ABC):
    def __init__(self, settings: TrainConfig, language: SentenceLanguage) -> None:
        super().__init__(settings, language)
        self.state_size = settings.hidden_size + settings.attribute_size
        self.labels = Embedding(len(language.attributes.choices) + 1, settings.attribute_size)
        self.encoder = GRU(settings.width, settings.hidden_size)
        self.decoder = GRU(settings.width, self.state_size)
        self.out = dense(self.state_size, settings.width)

    def encode(self, source: Sentences, noise: Noise | None = None) -> tf.Tensor:
        """The paper's z, [row, hidden]: the state at END."""
        states = self.encoder.unpacked(dropout(self.words(source.words), noise), self.encoder_start(source))
        return tf.reduce_sum(states * tf.cast(source.words == END, states.dtype)[..., None], 1)

    def encoder_start(self, source: Sentences) -> tf.Tensor | None:
        return None

    def states(self, z: tf.Tensor, target: Sentences, noise: Noise | None = None) -> tf.Tensor:
        """The paper's h, [row, time, hidden + attribute]: the decoder's, as it is fed `target`."""
        x = dropout(self.words(shifted(self._writable(target.words))), noise)
        return self.decoder.unpacked(x, self._initial(z, target.labels))

    def surprise_of(self, states: tf.Tensor, target: Sentences, noise: Noise | None) -> tf.Tensor:
        logits = self._logits(dropout(tf.reshape(states, [-1, self.state_size]), noise))
        return token_surprise(logits, self._writable(target.words))

    def surprise(self, source: tf.Tensor, target: Sentences, noise: Noise | None = None) -> tf.Tensor:
        z = self.encode(Sentences(source, tf.zeros_like(target.labels)), noise)
        return self.surprise_of(self.states(z, target, noise), target, noise)

    def soft(self, z: tf.Tensor, labels: tf.Tensor, steps: int, seed: tf.Tensor) -> Soft:
        """Each step's input is the mix of embeddings that the last one's Gumbel-softmax gives."""
        rows, size, never = z.shape[0], self.language.vocabulary.size, unwritten_bias(self.language)
        table = self.words(tf.range(size))

        def advance(last: list[tf.Tensor], step: tf.Tensor) -> list[tf.Tensor]:
            state = self.decoder.step(last[0], last[1])
            seeds = randomness.derive(randomness.derive(seed, step), randomness.counter(rows))
            uniform = randomness.uniforms(seeds, size)
            logits = self._logits(state) + never - tf.math.log(-tf.math.log(uniform))
            words = tf.cast(tf.nn.softmax(logits / self.settings.sample_temperature), z.dtype)
            return [words @ table, state, words]

        first = [self.words(tf.fill([rows], START)), self._initial(z, labels), tf.zeros([rows, size], z.dtype)]
        _, states, words = (tf.transpose(each, [1, 0, 2]) for each in tf.scan(advance, tf.range(steps), first))
        return Soft(states, words, tf.cumsum(tf.cast(words[..., END] > 0.5, tf.int32), 1, exclusive=True) == 0)

    def start(self, keywords: Keywords, brief: tf.Tensor, deviation: tf.Tensor) -> tf.Tensor:
        words = keywords.pieces[..., 0]
        return self._initial(self.encode(Sentences(words, tf.zeros_like(brief))), brief)

    def step(
        self, state: tf.Tensor, token: tf.Tensor, position: tf.Tensor, progress: Progress
    ) -> tuple[Logits, tf.Tensor]:
        state = self.decoder.step(self.words(token), state)
        return spelled_out(self._logits(state)), state

    def _initial(self, z: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        return tf.concat([z, self.labels.pooled(labels)], -1)

    def _logits(self, states: tf.Tensor) -> tf.Tensor:
        return self.word_logits(self.out(states))

    def _writable(self, words: tf.Tensor) -> tf.Tensor:
        return tf.where((words >= self.language.vocabulary.size) | ((words > END) & (words < RESERVED)), UNKNOWN, words)
