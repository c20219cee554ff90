"""A GRU encoder and decoder that copies: each source word is a slot, and a cursor marks the one to copy next."""

import abc
from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.batches import CONTEXT, Keywords
from apex_tf.data.sentences.batches import Sentences
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.sentences.words import MASK
from apex_tf.data.vocabulary import END, PAD, RESERVED, START, UNKNOWN
from apex_tf.decoding.interface import Logits
from apex_tf.decoding.penalties import NEVER
from apex_tf.decoding.rollout import shifted
from apex_tf.decoding.slots import Progress, keyword_of
from apex_tf.layers.attention import HIDDEN, mask_bias
from apex_tf.layers.basic import Embedding, dense
from apex_tf.layers.randomness import Noise, dropout
from apex_tf.layers.recurrent import GRU, Bidirectional, over_time
from apex_tf.models.packed import token_surprise
from apex_tf.models.rewriting.base import Rewriting, as_words

_BACK, _AHEAD = 2, 5  # Words further from the cursor than this count as equally far.
_OFFSETS = _BACK + 1 + _AHEAD
_RUNS = 6  # The decoder is told how many words it has written since its last copy, up to one less than this.
# Left to itself, a greedy decoder drops the words that it is unsure of, or leaves its source and rambles. So a logit
# loses this much for each source word that it passes over, and for each new word in a row beyond a few.
_SKIPPING, _RAMBLING, _FEW = 0.5, 1.0, 3


class Source(NamedTuple):
    words: tf.Tensor  # [row, source]
    values: tf.Tensor  # [row, source, width]
    keys: tf.Tensor  # [row, source, width]; for attention
    slots: tf.Tensor  # [row, source, width]; for copying
    wanted: tf.Tensor  # [row, width]; the labels


class EditorState(NamedTuple):
    source: Source
    stays: tf.Tensor  # [row, source]; names, numbers and the like
    recurrent: tf.Tensor  # [row, hidden]
    cursor: tf.Tensor  # [row]
    run: tf.Tensor  # [row]; words written since the last copy
    copied: tf.Tensor  # [row, source]


class Editor(Rewriting, abc.ABC):
    slots = True

    def __init__(self, settings: TrainConfig, language: SentenceLanguage) -> None:
        super().__init__(settings, language)
        width, hidden = settings.width, settings.hidden_size
        self.labels = Embedding(len(language.attributes.choices) + 1, width)
        self.runs = Embedding(_RUNS, width, blank=True)
        self.encoder = Bidirectional(GRU, width, hidden)
        self.project = dense(hidden, 3 * width)
        self.bridge = dense(hidden, hidden, "tanh")
        self.decoder = GRU(2 * width, hidden)
        self.query = dense(hidden, width + _OFFSETS)
        self.merge = dense(hidden + 2 * width, hidden, "relu")
        self.out = dense(hidden, width + _OFFSETS)

    def surprise(self, source: tf.Tensor, target: Sentences, noise: Noise | None = None) -> tf.Tensor:
        size, time = self.language.vocabulary.size, tf.range(tf.shape(target.words)[1])
        encoded, initial = self._encode(source, target.labels, noise)
        place = align(source, target.words)
        copies = tf.one_hot(place, source.shape[1])
        earlier = time[:, None] > time
        latest = tf.reduce_max(tf.where(earlier & (place >= 0)[:, None], time, -1), -1)
        cursor = tf.reduce_sum(tf.where(latest[..., None] == time, place[:, None] + 1, 0), -1)
        x = self._inputs(encoded, shifted(target.words), time - 1 - latest, cursor, noise)
        words, slots = self._logits(encoded, x, self.decoder.unpacked(x, initial), cursor, noise)
        slots += mask_bias(tf.einsum("ts,rsk->rtk", tf.cast(earlier, tf.float32), copies) == 0)
        is_written = (target.words < size) & ((target.words >= RESERVED) | (target.words == END))
        tokens = tf.where(place >= 0, size + place, tf.where(is_written, target.words, UNKNOWN))
        return token_surprise(tf.concat([words, tf.reshape(slots, [-1, slots.shape[-1]])], 1), tokens)

    def start(self, keywords: Keywords, brief: tf.Tensor, deviation: tf.Tensor) -> EditorState:
        source, initial = self._encode(keywords.pieces[..., 0], brief)
        stays, zeros = keywords.order != CONTEXT, tf.zeros_like(brief[:, 0])
        return EditorState(source, stays, initial, cursor=zeros, run=zeros - 1, copied=tf.zeros_like(stays))

    def step(
        self, state: EditorState, token: tf.Tensor, position: tf.Tensor, progress: Progress
    ) -> tuple[Logits, EditorState]:
        source, size = state.source, self.language.vocabulary.size
        place, places = keyword_of(token, size)[:, None], tf.range(tf.shape(source.words)[1])
        cursor = tf.where(place >= 0, place + 1, state.cursor[:, None])
        run = tf.where(place >= 0, 0, state.run[:, None] + 1)
        x = self._inputs(source, as_words(token[:, None], source.words, size), run, cursor)
        recurrent = self.decoder.step(x[:, 0], state.recurrent)
        words, slots = self._logits(source, x, recurrent[:, None], cursor)
        copied = state.copied | (places == place)
        left = tf.cast(_can_be_copied(source.words) & (places >= cursor) & ~copied, tf.float32)
        slots = slots[:, 0] + mask_bias(~copied) - _SKIPPING * tf.cumsum(left, 1, exclusive=True)
        rambling = _RAMBLING * tf.cast(tf.maximum(run - _FEW, 0), tf.float32)
        words -= tf.where(tf.range(size) == END, _SKIPPING * tf.reduce_sum(left, 1, keepdims=True), rambling)

        # A wish to go past a word that must stay counts for that word. Two such words in a row are not parted.
        beyond = tf.cumsum(tf.cast(progress.due, tf.int32), 1, exclusive=True) > 0
        wish = tf.maximum(tf.reduce_max(tf.where(beyond, slots, HIDDEN), 1), words[:, END])[:, None]
        is_joined = tf.reduce_any(state.stays & (places == place), 1, keepdims=True) & (places == cursor)
        slots = tf.where(progress.due, tf.maximum(slots, wish) + tf.where(is_joined, 1e4, 0.0), slots)
        slots = tf.where(beyond, NEVER, slots)
        # Spaces come from the source, so a word's second slot token is not used.
        slots = tf.reshape(tf.stack([slots, tf.fill(tf.shape(slots), NEVER)], -1), [tf.shape(slots)[0], -1])
        return Logits(words, slots), state._replace(
            recurrent=recurrent, cursor=cursor[:, 0], run=run[:, 0], copied=copied
        )

    def _encode(self, words: tf.Tensor, labels: tf.Tensor, noise: Noise | None = None) -> tuple[Source, tf.Tensor]:
        """The encoder sees the wanted labels, so that it can mark the words that go against them."""
        wanted, present = self.labels.pooled(labels), tf.cast(words != PAD, tf.int32)
        x = dropout(self.words(words), noise)
        states, finals = self.encoder.encode(x + wanted[:, None], present)
        values, keys, slots = tf.split(over_time(self.project, dropout(states, noise)), 3, -1)
        summary = tf.reduce_sum(finals * tf.cast(present, x.dtype)[..., None], 1)
        scale = self.settings.width**-0.5
        return Source(words, values + x, keys * scale, slots * scale, wanted), self.bridge(summary)

    def _inputs(
        self, source: Source, last: tf.Tensor, run: tf.Tensor, cursor: tf.Tensor, noise: Noise | None = None
    ) -> tf.Tensor:
        """[row, time, 2 * width]: the last word, and the source word under the cursor."""
        x = dropout(self.words(last), noise) + self.runs(tf.minimum(run, _RUNS - 1)) + source.wanted[:, None]
        return tf.concat([x, tf.one_hot(cursor, tf.shape(source.words)[1], dtype=x.dtype) @ source.values], -1)

    def _logits(
        self, source: Source, x: tf.Tensor, states: tf.Tensor, cursor: tf.Tensor, noise: Noise | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Of writing each word, [row * time, word], and of copying each, [row, time, source]."""
        width, words = self.settings.width, source.words[:, None]
        offset = tf.clip_by_value(tf.range(tf.shape(words)[2]) - cursor[..., None], -_BACK, _AHEAD) + _BACK
        offsets = tf.one_hot(offset, _OFFSETS, dtype=x.dtype)

        def scores(queries: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
            by_place = tf.reduce_sum(offsets * queries[:, :, None, width:], -1)
            return tf.cast(tf.matmul(queries[..., :width], keys, transpose_b=True) + by_place, tf.float32)

        attention = tf.nn.softmax(scores(over_time(self.query, states), source.keys) + mask_bias(words != PAD))
        seen = tf.concat([states, tf.cast(attention, x.dtype) @ source.values, x[..., width:]], -1)
        out = over_time(self.out, dropout(over_time(self.merge, dropout(seen, noise)), noise))
        slots = scores(out, source.slots) + mask_bias(_can_be_copied(words))
        return self.word_logits(tf.reshape(out[..., :width], [-1, width])), slots


def align(source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """For each target word [row, time], the place of the source word that it copies, or -1.

    Equal words pair off where each is the other's best match: by equal neighbours, and then by distance.
    """
    first, second = (tf.pad(each, [[0, 0], [1, 1]], constant_values=START) for each in (target, source))
    same = tf.cast(first[:, :, None] == second[:, None], tf.float32)
    time, place = tf.range(tf.shape(target)[1])[:, None], tf.range(source.shape[1])
    distance = tf.abs(tf.cast(time - place, tf.float32) - 0.25) / source.shape[1]
    is_match = (same[:, 1:-1, 1:-1] > 0) & _can_be_copied(source)[:, None]
    score = tf.where(is_match, 2 + same[:, :-2, :-2] + same[:, 2:, 2:] - distance, 0.0)
    is_best = is_match & (score == tf.reduce_max(score, 1, True)) & (score == tf.reduce_max(score, 2, True))
    return tf.reduce_max(tf.where(is_best, place, -1), -1)


def _can_be_copied(words: tf.Tensor) -> tf.Tensor:
    return (words != PAD) & (words != END) & (words != MASK)
