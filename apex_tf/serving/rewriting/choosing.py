"""Rewrites each sentence in several ways, and takes the smallest fluent change that gives it the wanted labels."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.batches import CONTEXT
from apex_tf.data.sentences.batches import Sentences
from apex_tf.data.sentences.words import NUMBER, is_pause
from apex_tf.data.vocabulary import END, PAD, RESERVED
from apex_tf.decoding.loop import Job, decode
from apex_tf.decoding.slots import keyword_of
from apex_tf.layers import randomness
from apex_tf.layers.attention import mask_bias
from apex_tf.models.rewriting.base import Rewriting, as_keywords, as_words
from apex_tf.models.rewriting.critic import of_labels
from apex_tf.models.rewriting.gaps import with_gaps
from apex_tf.serving.rewriting.neighbours import after, before
from apex_tf.serving.rewriting.parsing import Source

_TEMPERATURE = 0.7
_WHOLE_EVERY = 4  # Of the candidates, one in this many reads the sentence without gaps, and samples.
_ROOM = 8  # Words that a rewrite may have beyond one and a half times its source's.
# A candidate loses 1 for each edit, and these for each nat by which its labels and its fluency fall short.
_LABELS, _FLUENCY = 24.0, 0.4
_CLUMSY = 6.0  # Nats.
_NATS_A_WORD = 3.0  # About what a word costs any sentence, so that a shorter one does not count as more fluent.


class Rewrites(NamedTuple):
    words: tf.Tensor  # [row, time]; with END, unless the limit cut it
    place: tf.Tensor  # [row, time]; of the source word that each copies, or -1
    judged: tf.Tensor  # [row, attribute]; the critic's log probability of each wanted label

    def follows(self) -> tf.Tensor:
        """[row, time]; the copies that come after the same word as in the source."""
        return (self.place >= 0) & (self.place == before(tf.where(self.place < 0, -2, self.place), -1) + 1)


class Chosen(NamedTuple):
    rewrites: Rewrites
    is_whole: tf.Tensor  # [row]; false if no candidate left the punctuation, markup and numbers sound
    is_doubtful: tf.Tensor  # [row]; much less fluent than its source, or without half of its words


def best_rewrites(model: Rewriting, source: Source, had: tf.Tensor, wanted: tf.Tensor, config: TrainConfig) -> Chosen:
    """`had` and `wanted` are labels, [row, attribute]."""
    found, count = _candidates(model, source, had, wanted, config), config.candidates
    if count == 1:
        return Chosen(found, tf.ones_like(had[:, 0], tf.bool), tf.zeros_like(had[:, 0], tf.bool))
    words, marks, labels = (tf.repeat(each, count, 0) for each in (source.ids, source.is_mark, wanted))

    def fluency(sentences: Sentences) -> tf.Tensor:
        return model.fluency(sentences) + _NATS_A_WORD * _count((sentences.words != PAD) & (sentences.words != END))

    # To be more fluent than the source earns nothing, or a stock phrase would beat any faithful rewrite.
    clumsiness = tf.repeat(fluency(Sentences(source.ids, had)), count) - fluency(Sentences(found.words, labels))
    is_copy, is_word = found.place >= 0, (words != PAD) & (words != END)
    edits = _count(~is_copy & (found.words > END)) + _count(is_word) - _count(is_copy)
    pauses = [False] * RESERVED + [bool(is_pause(word)) for word in model.language.vocabulary.listed]
    is_mark = tf.where(
        is_copy, tf.gather(marks, tf.maximum(found.place, 0), batch_dims=1), tf.gather(pauses, found.words)
    )
    # Marks that have lost the words between them, as in <b></b> or "(cold,)".
    is_emptied = is_mark & before(is_mark, True)
    # Likewise a number that has lost what it counts, and meets a mark or the next number.
    counts = tf.gather((words == NUMBER) & after(is_word & ~marks, False), tf.maximum(found.place, 0), batch_dims=1)
    is_emptied |= (is_mark | (found.words == NUMBER)) & before(is_copy & counts, False)
    is_whole = ~tf.reduce_any(is_emptied & ~found.follows(), 1)
    lost = _count(is_word & ~marks) - _count(is_copy & ~is_mark)
    is_doubtful = (clumsiness > _CLUMSY) | (lost >= tf.maximum(_count(is_word & ~marks) / 2, 2))

    judged = found.judged
    if config.critic_temperature != 1:
        judged = of_labels(tf.nn.log_softmax(model.critic.judge(found.words) / config.critic_temperature), labels)
    scores = _LABELS * tf.reduce_sum(judged, 1) - _FLUENCY * tf.maximum(clumsiness, 0) - edits
    best = tf.argmax(tf.reshape(scores + mask_bias(is_whole), [-1, count]), 1, output_type=tf.int32)
    best += count * tf.range(tf.size(best))
    return tf.nest.map_structure(lambda field: tf.gather(field, best), Chosen(found, is_whole, is_doubtful))


def _candidates(model: Rewriting, source: Source, had: tf.Tensor, wanted: tf.Tensor, config: TrainConfig) -> Rewrites:
    """[row * candidate]. A sentence's first is its likeliest rewrite, and all depend on nothing but the request."""
    count, time = config.candidates, tf.shape(source.ids)[1]
    number = tf.tile(tf.range(count), tf.shape(had)[:1])
    hashes = tf.reduce_sum(randomness.derive(source.ids, tf.range(time)) * tf.cast(source.ids != PAD, tf.uint32), 1)
    words, stays, labels, hashes = (tf.repeat(each, count, 0) for each in (source.ids, source.stays, wanted, hashes))
    seeds, is_plain = randomness.derive(hashes, number), (number % _WHOLE_EVERY == 0) | (not model.slots)
    limit = tf.reduce_sum(tf.cast(words != PAD, tf.int32), 1) * 3 // 2 + _ROOM
    origin = tf.broadcast_to(tf.range(time), tf.shape(words))
    if model.slots and count > 1:
        telling = tf.repeat(model.critic.telling(Sentences(source.ids, had), wanted), count, 0)
        words, origin = with_gaps(words, telling, seeds, kept=stays | is_plain[:, None])
    stays = tf.gather(stays, origin, batch_dims=1) & (words != PAD) & model.slots
    order = tf.where(stays, tf.cumsum(tf.cast(stays, tf.int32), 1), CONTEXT)
    temperature = tf.where(is_plain & (number > 0), _TEMPERATURE, 0.0)
    job = Job(as_keywords(words, order), labels, tf.zeros_like(temperature), temperature, seeds, words[:, :0])
    tokens = decode(model, job, config, limit).tokens

    size = model.language.vocabulary.size
    slot, written = keyword_of(tokens, size), as_words(tokens, words, size)
    place = tf.where(slot < 0, -1, tf.gather(origin, tf.maximum(slot, 0), batch_dims=1))
    return Rewrites(written, place, of_labels(model.critic.judge(written), labels))


def _count(flags: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(flags, tf.float32), 1)
