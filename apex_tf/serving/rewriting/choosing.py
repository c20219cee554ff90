"""Rewrites each sentence in several ways, and takes the smallest fluent change that gives it the wanted labels."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.batches import CONTEXT
from apex_tf.data.sentences.batches import Sentences
from apex_tf.data.vocabulary import END, PAD
from apex_tf.decoding.loop import Job, decode
from apex_tf.decoding.slots import keyword_of
from apex_tf.layers import randomness
from apex_tf.models.rewriting.base import Rewriting, as_keywords, as_words
from apex_tf.models.rewriting.critic import of_labels
from apex_tf.models.rewriting.gaps import with_gaps
from apex_tf.serving.rewriting.parsing import Source

_TEMPERATURE = 0.7
_WHOLE_EVERY = 4  # Of the candidates, one in this many reads the sentence without gaps, and samples.
_ROOM = 8  # Words that a rewrite may have beyond one and a half times its source's.
# A candidate loses 1 for each edit, and these for each nat by which its labels and its fluency fall short.
_LABELS, _FLUENCY = 24.0, 0.4
_NATS_A_WORD = 3.0  # About what a word costs any sentence, so that a shorter one does not count as more fluent.


class Rewrites(NamedTuple):
    words: tf.Tensor  # [row, time]; with END, unless the limit cut it
    place: tf.Tensor  # [row, time]; of the source word that each copies, or -1
    judged: tf.Tensor  # [row, attribute]; the critic's log probability of each wanted label


def best_rewrites(model: Rewriting, source: Source, had: tf.Tensor, wanted: tf.Tensor, config: TrainConfig) -> Rewrites:
    """`had` and `wanted` are labels, [row, attribute]."""
    found = _candidates(model, source, had, wanted, config)
    if config.candidates == 1:
        return found
    words, labels = (tf.repeat(each, config.candidates, 0) for each in (source.ids, wanted))

    def fluency(sentences: Sentences) -> tf.Tensor:
        return model.fluency(sentences) + _NATS_A_WORD * _count(sentences.words)

    # To be more fluent than the source earns nothing, or a stock phrase would beat any faithful rewrite.
    clumsiness = tf.repeat(fluency(Sentences(source.ids, had)), config.candidates) - fluency(
        Sentences(found.words, labels)
    )
    edits = _count(found.words) + _count(words) - 2 * tf.reduce_sum(tf.cast(found.place >= 0, tf.float32), 1)
    scores = _LABELS * tf.reduce_sum(found.judged, 1) - _FLUENCY * tf.maximum(clumsiness, 0) - edits
    best = tf.argmax(tf.reshape(scores, [-1, config.candidates]), 1, output_type=tf.int32)
    return Rewrites(*(tf.gather(field, best + config.candidates * tf.range(tf.size(best))) for field in found))


def _candidates(model: Rewriting, source: Source, had: tf.Tensor, wanted: tf.Tensor, config: TrainConfig) -> Rewrites:
    """[row * candidate]. A sentence's first is its likeliest rewrite, and all depend on nothing but the request."""
    count, time = config.candidates, tf.shape(source.ids)[1]
    number = tf.tile(tf.range(count), tf.shape(had)[:1])
    hashes = tf.reduce_sum(randomness.derive(source.ids, tf.range(time)) * tf.cast(source.ids != PAD, tf.uint32), 1)
    words, stays, labels, hashes = (tf.repeat(each, count, 0) for each in (source.ids, source.stays, wanted, hashes))
    seeds, is_whole = randomness.derive(hashes, number), (number % _WHOLE_EVERY == 0) | (not model.slots)
    limit = tf.reduce_sum(tf.cast(words != PAD, tf.int32), 1) * 3 // 2 + _ROOM
    origin = tf.broadcast_to(tf.range(time), tf.shape(words))
    if model.slots and count > 1:
        telling = tf.repeat(model.critic.telling(Sentences(source.ids, had), wanted), count, 0)
        words, origin = with_gaps(words, telling, seeds, kept=stays | is_whole[:, None])
    stays = tf.gather(stays, origin, batch_dims=1) & (words != PAD) & model.slots
    order = tf.where(stays, tf.cumsum(tf.cast(stays, tf.int32), 1), CONTEXT)
    temperature = tf.where(is_whole & (number > 0), _TEMPERATURE, 0.0)
    job = Job(as_keywords(words, order), labels, tf.zeros_like(temperature), temperature, seeds, words[:, :0])
    tokens = decode(model, job, config, limit).tokens

    size = model.language.vocabulary.size
    slot, written = keyword_of(tokens, size), as_words(tokens, words, size)
    place = tf.where(slot < 0, -1, tf.gather(origin, tf.maximum(slot, 0), batch_dims=1))
    return Rewrites(written, place, of_labels(model.critic.judge(written), labels))


def _count(words: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast((words != PAD) & (words != END), tf.float32), 1)
