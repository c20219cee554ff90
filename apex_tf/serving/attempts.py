"""Decodes, checks the finished texts, and decodes again for the rows that fail."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import DecodeSettings
from apex_tf.data.batches import CONTEXT
from apex_tf.data.claims.lexicon import COLOR, QUALITY
from apex_tf.data.vocabulary import END, PAD
from apex_tf.decoding import guards
from apex_tf.decoding.guards import Avoided, FactGuard, Faults
from apex_tf.decoding.interface import WritingDecoder
from apex_tf.decoding.loop import Decoded, Job, decode, growable
from apex_tf.decoding.rules import Strain
from apex_tf.decoding.slots import keyword_of
from apex_tf.layers import randomness
from apex_tf.serving import protocol
from apex_tf.serving.parsing import first_failure
from apex_tf.serving.rendering import Rendered, as_units, first_break, joined, render

ATTEMPTS = 12
_BARE = 3  # From this attempt on, a text that is too long or cannot avoid a word goes without its context.
_PATIENT = 2  # Attempts in which a model of recast prose may not drop its last sentences, which hold the context.
_FIRST_BAN = 6  # Another sample reads better than a text with a word knocked out of it, so bans wait.
_RETRY_DIVERSITY, _WIDENING = 0.7, 0.04  # Of the second attempt, and what each further one adds.
_SHRINKING = 0.85  # Of the room that the model is told, after a text that was too long.


class Wanted(NamedTuple):
    """One request a row."""

    job: Job
    values: tf.Tensor  # [row, keyword]
    spaced: tf.Tensor  # [row]; all the values, as the guards read them
    avoided: Avoided
    max_chars: tf.Tensor  # [row]
    guarded: tf.Tensor  # [row]


class Written(NamedTuple):
    text: tf.Tensor  # [row]
    status: tf.Tensor  # [row]
    score: tf.Tensor  # [row]


class _Verdict(NamedTuple):
    written: Written
    failed: tf.Tensor  # [row]
    lies_late: tf.Tensor  # [row]; it lost sentences to the guards
    too_long: tf.Tensor  # [row]
    is_cramped: tf.Tensor  # [row]; by the user's limits, not by facts
    banned: tf.Tensor  # [row, time]


def write_checked(decoder: WritingDecoder, guard: FactGuard, settings: DecodeSettings, wanted: Wanted) -> Written:
    """A row without keywords gets an empty text. One that fails every attempt gets that, and an error status."""
    if not (most := decoder.most_rows):
        return _attempts(decoder, guard, settings, wanted)

    def chunk(start: tf.Tensor, done: Written) -> tuple[tf.Tensor, Written]:
        own = _attempts(
            decoder, guard, settings, tf.nest.map_structure(lambda field: field[start : start + most], wanted)
        )
        return start + most, Written(*(tf.concat(pair, 0) for pair in zip(done, own, strict=True)))

    first = (tf.constant(0), _blank([0]))
    return tf.while_loop(
        lambda start, _: start < tf.size(wanted.guarded),
        chunk,
        first,
        shape_invariants=tf.nest.map_structure(growable, first),
        parallel_iterations=1,
    )[1]


def _blank(shape: tf.Tensor | list[int]) -> Written:
    return Written(tf.fill(shape, ""), tf.fill(shape, ""), tf.zeros(shape))


def _attempts(decoder: WritingDecoder, guard: FactGuard, settings: DecodeSettings, wanted: Wanted) -> Written:
    def attempt(
        number: tf.Tensor, row: tf.Tensor, now: Wanted, out: Written
    ) -> tuple[tf.Tensor, tf.Tensor, Wanted, Written]:
        job = now.job
        verdict = _judge(decoder, guard, now, decode(decoder, job, settings))
        out = Written(
            *(
                tf.tensor_scatter_nd_update(old, row[:, None], new)
                for old, new in zip(out, verdict.written, strict=True)
            )
        )
        told = tf.cast(tf.cast(job.brief.max_chars, tf.float32) * _SHRINKING, tf.int32) + 1
        is_keyword = job.keywords.order != CONTEXT
        bare = verdict.is_cramped & tf.reduce_any(is_keyword, 1) & (number + 1 >= _BARE)
        least = _RETRY_DIVERSITY + _WIDENING * tf.cast(number, tf.float32)
        job = job._replace(
            keywords=job.keywords._replace(owner=tf.where(bare[:, None] & ~is_keyword, 0, job.keywords.owner)),
            brief=job.brief._replace(max_chars=tf.where(verdict.too_long[:, None], told, job.brief.max_chars)),
            diversity=tf.maximum(job.diversity, least),
            temperature=tf.maximum(job.temperature, least),
            seed=randomness.derive(job.seed, 2),
            banned=tf.concat([job.banned, verdict.banned * tf.cast(number + 1 >= _FIRST_BAN, tf.int32)], 1),
        )
        again = verdict.failed
        if decoder.language.facts.remarks is not None:
            again |= verdict.lies_late & (number < _PATIENT)
        return number + 1, *_rows_where(again, (row, now._replace(job=job))), out

    rows = tf.shape(wanted.guarded)
    asking = tf.reduce_any(wanted.job.keywords.owner > 0, 1)
    first = (tf.constant(0), *_rows_where(asking, (tf.range(rows[0]), wanted)), _blank(rows))
    return tf.while_loop(
        lambda number, row, now, out: (number < ATTEMPTS) & (tf.size(row) > 0),
        attempt,
        first,
        shape_invariants=tf.nest.map_structure(growable, first),
        parallel_iterations=1,
    )[-1]


def _rows_where(chosen: tf.Tensor, nest: tuple[tf.Tensor, Wanted]) -> tuple[tf.Tensor, Wanted]:
    rows = tf.where(chosen)[:, 0]
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), nest)


def _judge(decoder: WritingDecoder, guard: FactGuard, wanted: Wanted, decoded: Decoded) -> _Verdict:
    """A text that fails late keeps its first sentences, if they hold every keyword: a short true text will do."""
    vocabulary, is_reason = decoder.language.vocabulary, wanted.job.brief.is_reason[:, 0] > 0
    rendered = render(decoded.tokens, wanted.values, vocabulary)
    tokens, time = rendered.tokens, tf.range(tf.shape(rendered.tokens)[1])
    keyword = keyword_of(tokens, vocabulary.size)
    is_required = (keyword >= 0) & (
        tf.gather(wanted.job.keywords.order, tf.maximum(keyword, 0), batch_dims=1) != CONTEXT
    )

    def search() -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        text = as_units(rendered, vocabulary)
        invented = guard.invented(text, wanted.spaced, wanted.guarded)
        avoided = guards.avoided_in(text.units, text.units.source, wanted.avoided)
        faults = Faults(*(tf.concat(pair, 0) for pair in zip(invented, avoided, strict=True)))
        banned = tf.where(guards.to_ban(text, faults, ~is_required), tokens, PAD)
        return guards.first_fault(text, invented), guards.first_fault(text, avoided), banned

    clean = tf.fill(tf.shape(is_reason), tf.int32.max)
    is_checked = tf.reduce_any(wanted.guarded) | tf.reduce_any(wanted.avoided.keys != 0)
    invented, avoided, banned = tf.cond(is_checked, search, lambda: (clean, clean, tf.zeros_like(tokens)))

    # The positions after which the text may end, as each rule has its say.
    is_last = time == tf.reduce_sum(tf.cast((tokens != PAD) & (tokens != END), tf.int32), 1, keepdims=True) - 1
    ended, is_limited = tf.reduce_any(tokens == END, 1), wanted.max_chars > 0
    any_end = ~(is_limited | is_reason) | (ended & (not decoder.language.closes_sentences))
    ends = (rendered.closes_sentence | (is_last & any_end[:, None])) & (time >= _last_needed(keyword, is_required))
    sentences_before = tf.cumsum(tf.cast(rendered.closes_sentence, tf.int32), 1, exclusive=True)
    in_style = ends & ((sentences_before == 0) | ~is_reason[:, None])
    fitting = in_style & ((_lengths(rendered) <= wanted.max_chars[:, None]) | ~is_limited[:, None])
    avoiding = fitting & (time < avoided[:, None])
    adjectival = [name in (COLOR, QUALITY) for name in ("", *decoder.language.labels.names)]
    broken = first_break(rendered, vocabulary, tf.gather(adjectival, wanted.job.keywords.label))
    unbroken = avoiding & ((time < broken[:, None]) | ~wanted.guarded[:, None])
    true = unbroken & (time < invented[:, None])
    cut = tf.reduce_max(tf.where(true, time, -1), 1)

    def none(positions: tf.Tensor) -> tf.Tensor:
        return ~tf.reduce_any(positions, 1)

    strain = Strain(*tf.unstack(decoded.strain > 0, axis=1))
    is_whole = tf.reduce_any(true & is_last, 1)
    status = first_failure(
        [
            (none(in_style) & is_reason, protocol.ERROR + protocol.NO_REASON),
            (none(fitting) & is_limited, protocol.ERROR + protocol.CANNOT_FIT),
            (none(fitting), protocol.ERROR + protocol.NO_TEXT),
            (none(avoiding), protocol.ERROR + protocol.NOT_AVOIDED),
            (none(unbroken), protocol.ERROR + protocol.NO_TEXT),
            (none(true), protocol.ERROR + protocol.INVENTED),
            (strain.forced, protocol.FORCED),
            (tf.reduce_any(wanted.job.banned != PAD, 1), protocol.BANNED),
            (~ended & is_whole, protocol.CUT),
            (strain.held, protocol.HELD),
        ],
        otherwise=protocol.OK if decoder.slots else protocol.UNCHECKED,
    )
    text = joined(tf.where(time <= cut[:, None], rendered.parts, ""))
    written, lies_late = Written(text, status, decoded.log_probability), tf.reduce_any(avoiding & ~true, 1)
    return _Verdict(written, cut < 0, lies_late, none(fitting) & is_limited, none(avoiding), banned)


def _last_needed(keyword: tf.Tensor, is_required: tf.Tensor) -> tf.Tensor:
    """[row, 1]; the position at which the last of the keywords is first mentioned."""
    cells = tf.cast(tf.where(is_required), tf.int32)
    mentioned, which = tf.unique(cells[:, 0] * 256 + tf.gather_nd(keyword, cells))
    first = tf.math.unsorted_segment_min(cells[:, 1], which, tf.size(mentioned))
    return tf.math.unsorted_segment_max(first, mentioned // 256, tf.shape(keyword)[0])[:, None]


def _lengths(rendered: Rendered) -> tf.Tensor:
    """[row, time]; of the text up to each token, without the space that it opens with."""
    opening_space = tf.cast(tf.strings.regex_full_match(rendered.parts[:, :1], " .*"), tf.int32)
    return tf.cumsum(tf.strings.length(rendered.parts, "UTF8_CHAR"), 1) - opening_space
