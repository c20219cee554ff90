"""What every rewriter has: words, a critic, a phase for the user's pairs, and samples of its own rewrites."""

import abc

import keras
import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.batches import CONTEXT, Keywords
from apex_tf.data.sentences.batches import SentenceBatch, Sentences
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.vocabulary import END, PAD
from apex_tf.decoding.interface import Logits, State
from apex_tf.decoding.rollout import sample_tokens
from apex_tf.decoding.slots import Progress, keyword_of
from apex_tf.layers.basic import Embedding
from apex_tf.layers.randomness import Noise
from apex_tf.models.interface import Losses, Objective, Phase
from apex_tf.models.rewriting.critic import Critic

_AMPLE_PAIRS = 0.1  # From this share of the sentences on, the pairs alone give the warm start and the validation.
_CRITIC_RATE = 0.5


class Rewriting(keras.Model, abc.ABC):
    """To the decode loop, a source's words are the keywords and the wanted labels are the brief."""

    slots, latent_size = False, 0

    def __init__(self, settings: TrainConfig, language: SentenceLanguage) -> None:
        super().__init__()
        self.settings, self.language = settings, language
        self.has_ample_pairs = language.paired_share >= _AMPLE_PAIRS
        self.words = Embedding(language.vocabulary.known, settings.width)
        self.word_bias = self.add_weight((language.vocabulary.size,), "zeros", name="word_bias", autocast=False)
        self.critic = Critic(language)
        self.built = True

    @abc.abstractmethod
    def start(self, keywords: Keywords, brief: tf.Tensor, deviation: tf.Tensor) -> State: ...

    @abc.abstractmethod
    def step(self, state: State, token: tf.Tensor, position: tf.Tensor, progress: Progress) -> tuple[Logits, State]: ...

    @abc.abstractmethod
    def surprise(self, source: tf.Tensor, target: Sentences, noise: Noise | None = None) -> tf.Tensor:
        """The cross-entropy of each target word, [row, time], given the source and the target's labels."""

    @abc.abstractmethod
    def unpaired_phases(self) -> list[Phase]: ...

    def fluency(self, sentences: Sentences) -> tf.Tensor:
        """[row]; the log probability of each sentence given only its labels, if the model can tell."""
        return tf.zeros(tf.shape(sentences.words)[:1])

    @property
    def adversaries(self) -> list[keras.Variable]:
        """The weights that only training has."""
        return []

    @property
    def writing_weights(self) -> list[keras.Variable]:
        return _without(self.weights, self.adversaries)

    @property
    def generator(self) -> list[keras.Variable]:
        return _without(self.writing_weights, self.critic.weights)

    def phases(self) -> list[Phase]:
        def judging(batch: SentenceBatch, seed: tf.Tensor) -> Objective:
            return self.critic.objective(batch.unpaired, seed)

        def pairs(batch: SentenceBatch, seed: tf.Tensor) -> Losses:
            return self._pair_losses(batch, self.noise(seed))

        phases = [Phase("critic", judging, self.critic.weights, rate=_CRITIC_RATE)]
        if share := self.language.paired_share:  # A few pairs are not repeated at every step.
            phases.append(Phase("pairs", pairs, self.generator, every=max(1, int(_AMPLE_PAIRS / share))))
        unpaired = self.unpaired_phases()
        if self.has_ample_pairs:
            unpaired = [each._replace(begins=max(each.begins, self.settings.warm_share)) for each in unpaired]
        return phases + [each for each in unpaired if each.begins < min(each.ends, 1)]

    def validation_losses(self, batch: SentenceBatch, seed: tf.Tensor) -> Losses:
        return (self._pair_losses if self.has_ample_pairs else self.restoring_losses)(batch, Noise(seed))

    def restoring_losses(self, batch: SentenceBatch, noise: Noise) -> Losses:
        """Of each unpaired sentence from itself."""
        sentences, _ = self.labelled(batch)
        return summed(self.surprise(sentences.words, sentences, noise), sentences)

    def noise(self, seed: tf.Tensor) -> Noise:
        return Noise(seed, self.settings.dropout)

    def labelled(self, batch: SentenceBatch) -> tuple[Sentences, tf.Tensor]:
        """The unpaired sentences and their other labels, with the critic's guess where one is unknown."""
        labels = self.critic.completed(batch.unpaired)
        return Sentences(batch.unpaired.words, labels), tf.where(batch.others > 0, batch.others, labels)

    def sample(self, source: tf.Tensor, labels: tf.Tensor, seed: tf.Tensor) -> Sentences:
        """A rewrite of each row. One that did not end in time is cut."""
        steps, size = source.shape[1], self.language.vocabulary.size
        tokens = sample_tokens(self, as_keywords(source), labels, seed, steps, self.settings.sample_temperature)
        last = (tf.range(steps) == steps - 1) & (tokens != PAD)
        return Sentences(tf.where(last, END, as_words(tokens, source, size)), labels)

    def word_logits(self, x: tf.Tensor) -> tf.Tensor:
        """For the words that it can write, from `x` [row, width], by their embeddings."""
        table = tf.cast(self.words.table.value[: self.language.vocabulary.size], x.dtype)
        return tf.cast(tf.matmul(x, table, transpose_b=True), tf.float32) + self.word_bias

    def _pair_losses(self, batch: SentenceBatch, noise: Noise) -> Losses:
        assert batch.pair
        source, target = batch.pair
        target = target._replace(labels=self.critic.completed(target))
        return summed(self.surprise(source.words, target, noise), target)


def as_keywords(source: tf.Tensor, order: tf.Tensor | None = None) -> Keywords:
    """A word's `order` is CONTEXT, or its rank among those that must stay."""
    nothing = tf.zeros_like(source)
    order = nothing + CONTEXT if order is None else order
    return Keywords(source[..., None], nothing, order, tf.cast(source != PAD, tf.int32), nothing)


def as_words(tokens: tf.Tensor, source: tf.Tensor, size: int) -> tf.Tensor:
    """Decoded `tokens` [row, time], each slot as the word of `source` that it copies."""
    place = keyword_of(tokens, size)
    return tf.where(place < 0, tokens, tf.gather(source, tf.maximum(place, 0), batch_dims=1))


def is_sentence(sentences: Sentences) -> tf.Tensor:
    """[row]; 0 for a row that only fills the batch."""
    return tf.cast(sentences.words[:, 0] != PAD, tf.float32)


def summed(surprise: tf.Tensor, target: Sentences, other: tf.Tensor | float = 0.0) -> Losses:
    return Losses(tf.reduce_sum(surprise), tf.zeros([]), tf.reduce_sum(is_sentence(target)), other)


def _without(weights: list[keras.Variable], others: list[keras.Variable]) -> list[keras.Variable]:
    excluded = set(map(id, others))
    return [weight for weight in weights if id(weight) not in excluded]
