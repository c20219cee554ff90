"""Tokens to text, inside the graph. A slot becomes its keyword, as typed."""

import re

import tensorflow as tf

from apex_tf.data.alignment import UNSPACED, inside_word
from apex_tf.data.vocabulary import Vocabulary
from apex_tf.decoding.slots import keyword_of
from apex_tf.serving.articles import agree_articles

_WORD_CHARACTER = f"[^\\PL{UNSPACED}]|\\pN"  # A letter of a script with spaces, or a digit.
_SENTENCE_END = re.compile(r"[.!?][\"”’)]*$")


def render(tokens: tf.Tensor, values: tf.Tensor, vocabulary: Vocabulary) -> tf.Tensor:
    """`tokens` is [row, time] and `values` is [row, keyword]."""
    size, spellings = vocabulary.size, vocabulary.spellings()
    tokens = agree_articles(tokens, values, spellings)
    is_slot = tokens >= size
    flat = tf.reshape(values, [-1])
    first_keyword = tf.range(tf.shape(values)[0])[:, None] * tf.shape(values)[1]
    entry = tf.where(is_slot, size + first_keyword + keyword_of(tokens, size), tokens)

    def look_up(pieces: list[bool], keywords: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.concat([pieces, keywords], 0), entry)

    def previous(flags: tf.Tensor, at_start: bool = False) -> tf.Tensor:
        return tf.pad(flags, [[0, 0], [1, 0]], constant_values=at_start)[:, :-1]

    matches = tf.strings.regex_full_match
    opens_word = look_up([inside_word(f"a{piece}", 1) for piece in spellings], matches(flat, f"({_WORD_CHARACTER}).*"))
    closes_word = look_up([inside_word(f"{s}a", len(s)) for s in spellings], matches(flat, f".*({_WORD_CHARACTER})"))
    closes_sentence = look_up([bool(_SENTENCE_END.search(piece)) for piece in spellings], tf.zeros_like(flat, tf.bool))

    # A keyword never runs into its neighbour, whatever the model chose.
    space = (is_slot & ((tokens - size) % 2 == 1)) | (
        (is_slot | previous(is_slot)) & opens_word & previous(closes_word)
    )
    is_first = previous(tf.zeros_like(is_slot), at_start=True)
    capital = is_slot & (is_first | (space & previous(closes_sentence)))
    words = tf.gather(
        tf.concat([spellings, flat, _capitalised(flat)], 0), entry + tf.cast(capital, tf.int32) * tf.size(flat)
    )
    parts = tf.stack([tf.gather(["", " "], tf.cast(space, tf.int32)), words], -1)
    return tf.strings.strip(tf.strings.reduce_join(parts, [2, 1]))


def _capitalised(values: tf.Tensor) -> tf.Tensor:
    """Only what is all lower case gains a capital, and only one that lower-cases back: not ß, not iPhone."""
    head, tail = (tf.strings.substr(values, 0, 1, "UTF8_CHAR"), tf.strings.regex_replace(values, "^.", "", False))
    capitalised = tf.strings.join([tf.strings.upper(head, "utf-8"), tail])
    return tf.where(tf.strings.lower(capitalised, "utf-8") == values, capitalised, values)
