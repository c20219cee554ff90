"""A rewrite as text. Copied words keep their spelling and spaces; new ones follow the habits of their sentence."""

import tensorflow as tf

from apex_tf.data.scripts import UNSPACED
from apex_tf.data.sentences.splitting import BLANK, CLITIC
from apex_tf.data.sentences.words import IS_PAUSE, Words
from apex_tf.data.vocabulary import END, PAD
from apex_tf.serving.articles import CONSONANT, VOWEL
from apex_tf.serving.rewriting.choosing import Rewrites
from apex_tf.serving.rewriting.neighbours import after, before, is_first
from apex_tf.serving.rewriting.parsing import Source

_replace, _matches = tf.strings.regex_replace, tf.strings.regex_full_match
_PAUSES = f"(?:{BLANK}*(?:{IS_PAUSE}))"
_CLINGS = f"[{UNSPACED}，。！？；：、]"


def render(rewrites: Rewrites, source: Source, vocabulary: Words) -> tf.Tensor:
    """[row]"""
    place, is_word = rewrites.place, (rewrites.words != PAD) & (rewrites.words != END)
    is_copy, at_start = place >= 0, tf.range(tf.shape(place)[1]) == 0
    follows = rewrites.follows()
    original = tf.strings.reduce_join(source.spaces + source.spelled, 1)

    def copied(field: tf.Tensor) -> tf.Tensor:
        return tf.gather(field, tf.maximum(place, 0), batch_dims=1)

    def source_is(pattern: str) -> tf.Tensor:
        return _matches(original, f"(?s:{pattern})")[:, None]

    new = tf.gather(vocabulary.spellings(), tf.where(is_copy, PAD, rewrites.words))
    new = tf.where(source_is(".*’.*"), _replace(new, "'", "’"), new)
    has_capitals, stays = source_is(r".*\p{Lu}.*"), is_copy & copied(source.stays)
    words = tf.where(is_copy, copied(source.spelled), tf.where(has_capitals & (new == "i"), "I", new))
    words = _with_agreeing_articles(words, is_seam=~after(follows, False) & ~stays)

    # The capital of the source's first word belongs to the sentence, and goes to whatever word is first now.
    opens = is_first(_are(source.spelled, r"\p{L}.*"))
    starts_large = tf.reduce_any(opens & _are(source.spelled, r"\p{Lu}.*"), 1, keepdims=True)
    is_shouted = ~source_is(r".*\p{Ll}.*") & source_is(r".*\p{Lu}{2}.*")
    is_heading = ~tf.reduce_any(_are(source.spelled, r"\p{Ll}{2}.*"), 1, keepdims=True) & source_is(r".* \p{Lu}.*")
    now_opens = is_first(_are(words, r"\p{L}.*"))
    is_demoted = is_copy & copied(opens) & ~now_opens & ~stays & ~is_heading & (words != "I")
    words = tf.where(is_demoted, tf.strings.lower(words, "utf-8"), words)
    is_promoted = ((now_opens & starts_large) | (is_heading & ~is_copy & ~_are(words, CLITIC))) & ~stays
    words = tf.where(is_shouted & ~stays, tf.strings.upper(words, "utf-8"), tf.where(is_promoted, _large(words), words))

    is_tokenised = source_is(f".* (?:[,.!?]|{CLITIC})(?: .*)?")
    clings = _are(words, IS_PAUSE) & ~is_tokenised
    clings |= _are(words, CLITIC) & ~(is_tokenised & vocabulary.spaces_clitics)
    is_unspaced = _are(words, _CLINGS)
    # A quote, a bracket or a tag has the spaces on each side that it had.
    is_mark = stays & copied(source.is_mark)
    clings |= is_mark & (copied(source.spaces) == "")
    clings |= before(is_mark & (copied(after(source.spaces, " ")) == ""), False)
    spaces = tf.where(clings | is_unspaced | before(is_unspaced, False), "", " ")
    # Where a line broke, it still does.
    for near in (
        tf.where(is_copy, copied(source.spaces), ""),
        before(tf.where(is_copy, copied(after(source.spaces, "")), ""), ""),
    ):
        spaces = tf.where(_are(near, "(?s:.*\n.*)") & ~_are(words, IS_PAUSE), near, spaces)
    spaces = tf.where(at_start, source.spaces[:, :1], tf.where(follows, copied(source.spaces), spaces))
    text = tf.strings.reduce_join(tf.where(is_word, spaces + words, ""), 1)
    # It ends as its source does, or without a stop if that has none.
    return _replace(text, f"{_PAUSES}+$", "") + _replace(original, f"(?s)^.*?({_PAUSES}*)$", r"\1")


def _with_agreeing_articles(words: tf.Tensor, is_seam: tf.Tensor) -> tf.Tensor:
    """Only where the next word is not the one that the source had."""
    following = after(words, "")
    for pattern, swaps in ((VOWEL, {"a": "an", "A": "An"}), (CONSONANT, {"an": "a", "An": "A"})):
        applies = is_seam & _are(following, pattern)
        for wrong, right in swaps.items():
            words = tf.where(applies & (words == wrong), right, words)
    return words


def _are(words: tf.Tensor, pattern: str) -> tf.Tensor:
    distinct, which = tf.unique(tf.reshape(words, [-1]))
    return tf.reshape(tf.gather(_matches(distinct, pattern), which), tf.shape(words))


def _large(words: tf.Tensor) -> tf.Tensor:
    first = tf.strings.substr(words, 0, 1, "UTF8_CHAR")
    rest = tf.strings.substr(words, tf.strings.length(first), tf.strings.length(words))
    return tf.strings.upper(first, "utf-8") + rest
