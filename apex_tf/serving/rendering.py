"""Tokens to text, inside the graph. A slot becomes its keyword, as typed."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.scripts import UNSPACED, ends_sentence, inside_word
from apex_tf.data.vocabulary import END, Vocabulary
from apex_tf.decoding.guards import Text
from apex_tf.decoding.phrases import Units, per_distinct, spaced
from apex_tf.decoding.slots import keyword_of
from apex_tf.serving.articles import agree_articles, needless_articles

_WORD_CHARACTER = f"[^\\PL{UNSPACED}]|\\pN"  # A letter of a script with spaces, or a digit.
_LEADING_ON = {" a", " an", " the", " and", " or", ","}


class Rendered(NamedTuple):
    tokens: tf.Tensor  # [row, time]; as decoded, but for articles and doubled words
    parts: tf.Tensor  # [row, time]; what each adds to the text
    closes_sentence: tf.Tensor  # [row, time]


def render(tokens: tf.Tensor, values: tf.Tensor, vocabulary: Vocabulary) -> Rendered:
    """`tokens` is [row, time] and `values` is [row, keyword]."""
    size, spellings = vocabulary.size, vocabulary.spellings()
    distinct, which = tf.unique(tf.reshape(values, [-1]))
    which, matches, replace = tf.reshape(which, tf.shape(values)), tf.strings.regex_full_match, tf.strings.regex_replace

    def look_up(pieces: list[bool] | list[str] | tf.Tensor, keywords: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.concat([pieces, keywords], 0), entry)

    def entries() -> tf.Tensor:
        keyword = tf.gather(which, tf.maximum(keyword_of(tokens, size), 0), batch_dims=1)
        return tf.where(tokens < size, tokens, size + keyword)

    # The model cannot see how a keyword begins, so it may write "near the" before "The Mill".
    entry, first_words = entries(), replace(distinct, " .*", "")
    with tf.init_scope():
        own_words = _hashes([piece[1:].lower() if piece[:1] == " " and piece[1:] else "  " for piece in spellings])
    never = tf.fill([size], tf.constant(-1, tf.int64))
    opening = look_up(never, _hashes(tf.strings.lower(first_words, "utf-8")))
    doubled = look_up(own_words, tf.fill(tf.shape(distinct), never[0] - 1)) == _following(opening)
    tokens = agree_articles(_without(tokens, doubled | needless_articles(tokens, values, spellings)), values, spellings)
    entry, is_slot, no = entries(), tokens >= size, tf.zeros_like(distinct, tf.bool)

    opens_word = look_up([inside_word(f"a{s}", 1) for s in spellings], matches(distinct, f"({_WORD_CHARACTER}).*"))
    closes_word = look_up(
        [inside_word(f"{s}a", len(s)) for s in spellings], matches(distinct, f".*({_WORD_CHARACTER})")
    )
    # A keyword never runs into its neighbour, whatever the model chose.
    space = (is_slot & ((tokens - size) % 2 == 1)) | (
        (is_slot | _previous(is_slot)) & opens_word & _previous(closes_word)
    )
    goes_on = _following(look_up([s[:1] not in ("", " ") for s in spellings], ~no) & ~space)  # As in 4.5.
    stops = look_up([bool(ends_sentence(s)) for s in spellings], no)
    closes_sentence = (stops & ~goes_on) | look_up([bool(ends_sentence(s)) and not s.isascii() for s in spellings], no)

    parts = look_up(spellings, distinct)
    is_first = tf.range(tf.shape(tokens)[1]) == 0
    parts = _edited(parts, is_slot & (is_first | (space & _previous(closes_sentence))), _capitalised)
    # "navy blue" and "blue shirt" share a word, and "Acme Inc." shares its full stop with the sentence.
    last_words = look_up(never - 1, tf.where(matches(distinct, ".* .*"), _hashes(replace(distinct, ".* ", "")), -2))
    shared = (last_words == _following(look_up(never, _hashes(first_words)))) & _following(space)
    parts = _edited(parts, shared, lambda words: replace(words, " [^ ]*$", ""))
    before_stop = is_slot & _following(look_up([s.startswith(".") for s in spellings], no))
    parts = _edited(parts, before_stop, lambda words: replace(words, r"\.$", ""))
    return Rendered(tokens, _edited(parts, space, lambda words: tf.strings.join([" ", words])), closes_sentence)


def as_units(rendered: Rendered, vocabulary: Vocabulary) -> Text:
    """The text as the guards read it, with the token that each unit came from."""
    with tf.init_scope():
        pieces = spaced(vocabulary.spellings())
        counts = Units.of(pieces).counts
        opens, closes = (tf.strings.regex_full_match(pieces, pattern) for pattern in ("[^ ].*", ".*[^ ]"))
    is_slot = rendered.tokens >= vocabulary.size
    piece, slots = tf.where(is_slot, 0, rendered.tokens), tf.where(is_slot)
    keywords = per_distinct(
        lambda words: tf.strings.join([" ", spaced(words), " "]), tf.gather_nd(rendered.parts, slots)
    )
    units = Units.of(tf.strings.reduce_join(tf.tensor_scatter_nd_update(tf.gather(pieces, piece), slots, keywords), 1))
    begun = tf.gather(counts, piece) - tf.cast(tf.gather(opens, piece) & _previous(tf.gather(closes, piece)), tf.int32)
    begun = tf.tensor_scatter_nd_update(begun, slots, per_distinct(lambda words: Units.of(words).counts, keywords))
    cell = tf.searchsorted(tf.cumsum(tf.reshape(begun, [-1])), tf.range(tf.size(units.source)) + 1)
    return Text(units, cell % tf.shape(piece)[1], ~tf.gather(tf.reshape(is_slot, [-1]), cell))


def first_break(rendered: Rendered, vocabulary: Vocabulary, is_adjective: tf.Tensor) -> tf.Tensor:
    """[row]; where a sentence first stops short, as in "a hood and a." or "and a navy.", or a very large number.

    `is_adjective` is [row, keyword].
    """
    tokens, keyword = rendered.tokens, keyword_of(rendered.tokens, vocabulary.size)

    def is_one_of(pieces: set[str]) -> tf.Tensor:
        known = [piece in pieces for piece in vocabulary.spellings()]
        return tf.gather([*known, False], tf.minimum(tokens, vocabulary.size))

    awaits_noun = (keyword >= 0) & tf.gather(is_adjective, tf.maximum(keyword, 0), batch_dims=1)
    broken = is_one_of(_LEADING_ON) | (awaits_noun & _previous(is_one_of({" a", " an"})))
    broken &= _following(rendered.closes_sentence) | (_following(tokens) == END)
    return tf.reduce_min(tf.where(broken, tf.range(tf.shape(broken)[1]), tf.int32.max), 1)


def joined(parts: tf.Tensor) -> tf.Tensor:
    return tf.strings.strip(tf.strings.reduce_join(parts, 1))


def _previous(values: tf.Tensor) -> tf.Tensor:
    return tf.pad(values, [[0, 0], [1, 0]])[:, :-1]


def _following(values: tf.Tensor) -> tf.Tensor:
    return tf.pad(values, [[0, 0], [0, 1]])[:, 1:]


def _hashes(strings: tf.Tensor | list[str]) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(strings, 2**62)


def _without(tokens: tf.Tensor, dropped: tf.Tensor) -> tf.Tensor:
    kept = tf.cast(tf.where(~dropped), tf.int32)
    shift = tf.gather_nd(tf.cumsum(tf.cast(dropped, tf.int32), 1), kept)
    return tf.scatter_nd(kept - shift[:, None] * [0, 1], tf.gather_nd(tokens, kept), tf.shape(tokens))


def _edited(parts: tf.Tensor, where: tf.Tensor, edit: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    cells = tf.where(where)
    return tf.tensor_scatter_nd_update(parts, cells, per_distinct(edit, tf.gather_nd(parts, cells)))


def _capitalised(values: tf.Tensor) -> tf.Tensor:
    """Only what is all lower case gains a capital, and only one that lower-cases back: not ß, not iPhone."""
    head, tail = (tf.strings.substr(values, 0, 1, "UTF8_CHAR"), tf.strings.regex_replace(values, "^.", "", False))
    capitalised = tf.strings.join([tf.strings.upper(head, "utf-8"), tail])
    return tf.where(tf.strings.lower(capitalised, "utf-8") == values, capitalised, values)
