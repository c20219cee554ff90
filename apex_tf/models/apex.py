"""Apex (Shao et al. 2021): a Transformer conditional VAE that writes a text from ordered keywords."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.batches import ANY_ORDER, CONTEXT, Batch, Brief, Keywords
from apex_tf.data.corpus import Language
from apex_tf.data.vocabulary import SLOT, START
from apex_tf.decoding import slots
from apex_tf.decoding.interface import Logits
from apex_tf.layers.attention import KeysValues, mask_bias
from apex_tf.layers.basic import Embedding, dense, sinusoids
from apex_tf.layers.latent import GaussianNetwork
from apex_tf.layers.pointer import KeywordPointer, SlotTables
from apex_tf.layers.randomness import Noise
from apex_tf.layers.room import RoomGuide, token_chars
from apex_tf.layers.transformer import Transformer
from apex_tf.models.interface import Losses, Phase, Weighted
from apex_tf.models.packed import causal_mask, same_text, text_surprise

_TYPICAL_FOCUS = 3.0  # A text that costs one nat less a token weighs e to this power more.
_MOST_SURPRISE = 12.0  # Nats a token. Beyond it, a weight would be too small to divide by.


class Encoded(NamedTuple):
    summary: tf.Tensor  # [row * text, width]; the paper's c
    states: tf.Tensor  # [row, keyword, width]; the paper's E
    owner: tf.Tensor  # [row, text + keyword]
    keywords: Keywords


class DecoderState(NamedTuple):
    memory: Any  # The decoder's own kind.
    cache: tuple[KeysValues, ...]
    latent: tf.Tensor  # [row, width]
    tables: SlotTables | tuple[()]
    keyword_chars: tf.Tensor  # [row, keyword]
    max_chars: tf.Tensor  # [row]
    written: tf.Tensor  # [row]; characters


class Apex(keras.Model):
    """With `slots` a keyword is one token of its request's own vocabulary; without, it is spelled out, as published."""

    most_rows: int | None = None

    def __init__(self, settings: TrainConfig, language: Language, pieces: Any = None, decoder: Any = None) -> None:
        """A subclass may bring its own embeddings and decoder."""
        super().__init__()
        self.settings, self.language = settings, language
        self.slots, self.latent_size = settings.slots, settings.latent_size
        width, latent = settings.width, (settings.latent_layers, settings.latent_size)
        self.pieces = pieces or Embedding(language.vocabulary.size, width)
        self.labels = Embedding(len(language.labels.names) + 1, width, blank=True)
        self.orders = Embedding(ANY_ORDER + 1, width, blank=True)
        self.styles = Embedding(2, width, blank=True)
        self.room = RoomGuide(width)
        self.keyword_encoder = Transformer(settings, settings.keyword_layers)
        self.text_encoder = Transformer(settings, settings.text_layers)
        self.prior = GaussianNetwork(width, *latent)
        self.posterior = GaussianNetwork(2 * width, *latent)
        self.from_latent = dense(settings.latent_size, width)
        self.decoder = decoder or Transformer(settings, settings.decoder_layers, cross=True)
        self.pointer = KeywordPointer(width, counts_unordered=settings.recast) if self.slots else None
        self.built = True

    @property
    def writing_weights(self) -> list[keras.Variable]:
        """All but those that read the reference text, which only training has."""
        reading = {id(weight) for weight in self.text_encoder.weights + self.posterior.weights}
        return [weight for weight in self.weights if id(weight) not in reading]

    def phases(self) -> list[Phase]:
        def losses(batch: Batch, seed: tf.Tensor) -> Losses:
            return self._losses_of(batch, Noise(seed, self.settings.dropout), self.settings.typical_rate)

        return [Phase("bound", losses, self.trainable_variables)]

    def validation_losses(self, batch: Batch, seed: tf.Tensor) -> Losses:
        return self._losses_of(batch, Noise(seed))

    def start(self, keywords: Keywords, brief: Brief, deviation: tf.Tensor) -> DecoderState:
        rows = tf.shape(deviation)[0]
        encoded = self._encode_keywords(keywords, brief, texts=tf.ones([rows, 1], tf.int32))
        latent = self._latent(self.prior.gaussian(encoded.summary).sample(deviation), brief)
        memory, cache = self.decoder.begin(self._memory(encoded, latent, owner=tf.ones([rows, 1], tf.int32)), rows)
        return DecoderState(
            memory=memory,
            cache=cache,
            latent=latent,
            tables=self.pointer.tables(encoded.states) if self.pointer else (),
            keyword_chars=keywords.chars,
            max_chars=brief.max_chars[:, 0],
            written=tf.zeros([rows], tf.int32),
        )

    def step(
        self, state: DecoderState, token: tf.Tensor, position: tf.Tensor, progress: slots.Progress
    ) -> tuple[Logits, DecoderState]:
        written = state.written + token_chars(token[:, None], state.keyword_chars, self.language.vocabulary)[:, 0]
        x = self._embed_text(token, position)
        x += self.room(state.max_chars, written + self._owed_chars(progress.owed, state.keyword_chars))
        now = slots.Progress(*(mask[:, None] for mask in progress))
        if self.pointer and state.tables:
            mention = self._mention(token[:, None], tf.shape(progress.due)[1])
            x += self.pointer.guidance(state.tables, mention, now.due, now.unordered, now.owed) + state.latent
        read = self._decoder_input(x, token[:, None], position, state.memory)
        decoded, cache = self.decoder.step(read, state.memory, state.cache)
        logits = self._logits(self._head(decoded, x, state.memory, now), state.tables)
        return logits, state._replace(cache=cache, written=written)

    def _losses_of(self, batch: Batch, noise: Noise, typical_rate: float = 0) -> Losses:
        keywords, width = batch.keywords, self.settings.width
        rows, time = batch.inputs.shape
        causal = causal_mask(batch.owner)
        membership = tf.cast(same_text(batch.texts, batch.owner), self.compute_dtype)  # [row, text, time]

        encoded = self._encode_keywords(keywords, batch.brief, batch.texts, noise)
        x = self._embed_text(tf.reshape(batch.inputs, [-1]), tf.reshape(batch.position, [-1]))
        tables: SlotTables | tuple[()] = ()
        allowed = progress = None
        taken = _sums(causal, token_chars(batch.inputs, keywords.chars, self.language.vocabulary))
        if self.pointer:
            tables = self.pointer.tables(encoded.states)
            mention = self._mention(batch.inputs, keywords.order.shape[1])
            placed = tf.matmul(tf.cast(causal, mention.dtype), mention) > 0
            progress = slots.progress(keywords.order[:, None], same_text(batch.owner, keywords.owner), placed)
            x += self.pointer.guidance(tables, mention, progress.due, progress.unordered, progress.owed)
            allowed = tf.reshape(progress.allowed, [rows * time, -1])
            taken += self._owed_chars(progress.owed, keywords.chars[:, None])

        pooled = self._encode_texts(x, batch, membership, noise)
        posterior = self.posterior.gaussian(tf.concat([pooled, encoded.summary], -1))
        prior = self.prior.gaussian(encoded.summary)
        at_mean = noise.uniform(rows * batch.texts.shape[1]) < typical_rate
        z = posterior.sample(noise.normal(*posterior.mean.shape))
        latent = self._latent(tf.where(at_mean[:, None], tf.stop_gradient(prior.mean), z), batch.brief)
        limits = _sums(same_text(batch.owner, batch.texts), batch.brief.max_chars)
        x += self.room(tf.reshape(limits, [-1]), tf.reshape(taken, [-1]))
        if self.pointer:
            x += tf.reshape(tf.matmul(membership, tf.reshape(latent, [rows, -1, width]), transpose_a=True), [-1, width])

        memory = self._memory(encoded, latent, batch.owner, noise)
        read = self._decoder_input(x, batch.inputs, batch.position, memory)
        decoded = self.decoder.whole(read, mask_bias(causal), memory, noise)
        logits = self._logits(self._head(decoded, x, memory, progress, noise), tables, allowed)
        surprise, length = text_surprise(tf.concat(logits, -1), batch)
        is_text = tf.reshape(batch.texts, [-1]) > 0
        return Losses(
            reconstruction=tf.reduce_sum(surprise),
            kl=tf.reduce_sum(tf.where(is_text, posterior.kl_from(prior), 0.0)),
            texts=tf.reduce_sum(tf.cast(is_text, tf.float32)),
            other=-tf.reduce_sum(tf.where(at_mean & is_text, surprise, 0.0)),  # These count by their weights instead.
            weighted=_favour_typical(surprise, length, at_mean & is_text),
        )

    def _encode_texts(self, x: tf.Tensor, batch: Batch, membership: tf.Tensor, noise: Noise) -> tf.Tensor:
        """The paper's h, [row * text, width]. START serves as [CLS]; with no layers, the mean must."""

        def mean(weights: tf.Tensor, states: tf.Tensor) -> tf.Tensor:
            weights /= tf.maximum(tf.reduce_sum(weights, -1, keepdims=True), 1)
            return tf.reshape(weights @ tf.reshape(states, [*batch.inputs.shape, -1]), [-1, self.settings.width])

        if not self.settings.text_layers:
            return self.text_encoder.norm(mean(membership, x))
        states = self.text_encoder.whole(x, mask_bias(same_text(batch.owner, batch.owner)), noise=noise)
        return mean(membership * tf.cast(batch.position == 0, x.dtype)[:, None], states)

    def _encode_keywords(
        self, keywords: Keywords, brief: Brief, texts: tf.Tensor, noise: Noise | None = None
    ) -> Encoded:
        """Each row holds a [CLS] for each of its `texts`, then one position a keyword."""
        width, count = self.settings.width, tf.shape(texts)[1]
        x = self.pieces.pooled(keywords.pieces) + self.labels(keywords.label) + self.orders(keywords.order)
        owed = self._owed_chars(
            same_text(texts, keywords.owner) & (keywords.order != CONTEXT)[:, None], keywords.chars[:, None]
        )
        heads = (
            self.pieces(tf.fill(tf.shape(texts), START))
            + self.styles(brief.is_reason)
            + self.room(brief.max_chars, owed)
        )
        x = tf.concat([heads, x], 1)
        owner = tf.concat([texts, keywords.owner], 1)
        x = self.keyword_encoder.whole(tf.reshape(x, [-1, width]), mask_bias(same_text(owner, owner)), noise=noise)
        x = tf.reshape(x, [-1, tf.shape(owner)[1], width])
        return Encoded(tf.reshape(x[:, :count], [-1, width]), x[:, count:], owner, keywords)

    def _latent(self, z: tf.Tensor, brief: Brief) -> tf.Tensor:
        return self.from_latent(z) + self.styles(tf.reshape(brief.is_reason, [-1]))

    def _owed_chars(self, owed: tf.Tensor, chars: tf.Tensor) -> tf.Tensor:
        """Each with its space. Without slots nothing counts the keywords that have been written."""
        return tf.reduce_sum(tf.where(owed, chars + 1, 0), -1) * int(self.slots)

    def _memory(self, encoded: Encoded, latent: tf.Tensor, owner: tf.Tensor, noise: Noise | None = None) -> Any:
        """The paper's [z; E], for decoder positions that belong to the texts `owner` [row, time]."""
        width, texts = self.settings.width, tf.shape(encoded.owner)[1] - tf.shape(encoded.states)[1]
        source = tf.concat([tf.reshape(latent, [-1, texts, width]), encoded.states], 1)
        return self.decoder.memory(tf.reshape(source, [-1, width]), mask_bias(same_text(owner, encoded.owner)))

    def _decoder_input(self, x: tf.Tensor, tokens: tf.Tensor, positions: tf.Tensor, memory: Any) -> Any:
        """From `x` [row * time, width], which has all that is known of `tokens` [row, time]."""
        return x

    def _embed_text(self, tokens: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
        past_pieces = tokens - self.language.vocabulary.size
        x = self.pieces(tf.where(past_pieces < 0, tokens, SLOT + past_pieces % 2))
        return x + sinusoids(positions, self.language.max_length, self.settings.width, self.compute_dtype)

    def _mention(self, tokens: tf.Tensor, keywords: tf.Tensor | int) -> tf.Tensor:
        return tf.one_hot(slots.keyword_of(tokens, self.language.vocabulary.size), keywords, dtype=self.compute_dtype)

    def _head(
        self,
        decoded: tf.Tensor,
        told: tf.Tensor,
        memory: Any,
        progress: slots.Progress | None,
        noise: Noise | None = None,
    ) -> Any:
        """What `_logits` reads. `told` is as the decoder's input, and `progress` is [row, time, keyword]."""
        return decoded

    def _logits(self, x: Any, tables: SlotTables | tuple[()], allowed: tf.Tensor | None = None) -> Logits:
        keywords = self.pointer.logits(tables, x, allowed) if self.pointer and tables else tf.zeros([tf.shape(x)[0], 0])
        return Logits(tf.cast(self.pieces.logits(x), tf.float32), keywords)


def _sums(chosen: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """Of `values` [row, source], over what each position has `chosen` [row, time, source]."""
    return tf.reduce_sum(tf.where(chosen, values[:, None], 0), -1)


def _favour_typical(surprise: tf.Tensor, length: tf.Tensor, at_mean: tf.Tensor) -> Weighted:
    """The loss of the texts decoded `at_mean`, where those that surprise least weigh most.

    A request's first text is decoded from the prior's mean. Left alone, that point stands for whatever style happens to
    lie in the middle; this makes it stand for the most usual one.
    """
    chosen = tf.cast(at_mean, tf.float32)
    by_token = tf.minimum(tf.stop_gradient(surprise) / tf.maximum(length, 1), _MOST_SURPRISE)
    weight = chosen * tf.exp(-_TYPICAL_FOCUS * by_token)
    return Weighted(tf.reduce_sum(weight * surprise), tf.reduce_sum(weight), tf.reduce_sum(chosen))
