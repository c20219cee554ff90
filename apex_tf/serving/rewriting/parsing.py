"""Request strings to sentences, words and labels, inside the graph. A bad row gets a reason, never an exception."""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.data.sentences import attributes, splitting, words
from apex_tf.data.sentences.corpus import SentenceLanguage
from apex_tf.data.sentences.splitting import BLANK, SENTENCE_END, WORD_END
from apex_tf.data.vocabulary import END, PAD, UNKNOWN
from apex_tf.serving import protocol
from apex_tf.serving.parsing import first_failure, lookup_table
from apex_tf.serving.rewriting.neighbours import after, before, is_first

_replace, _matches = tf.strings.regex_replace, tf.strings.regex_full_match


# A sentence from its first word to its last and the stop after that. Tags, quotes and bullets around it are left out.
_MARK = rf"{BLANK}*(?:<[^{WORD_END}]+>|[^\p{{L}}\p{{N}}{WORD_END}]+){WORD_END}"
_PARTS = f"(?s)^((?:{_MARK})*)(|.*?{WORD_END}(?:{BLANK}*(?:{words.IS_PAUSE}){WORD_END})?)((?:{_MARK})*)$"


class Parsed(NamedTuple):
    sentences: tf.Tensor  # [sentence]; with WORD_END after each word
    around: tuple[tf.Tensor, tf.Tensor]  # [sentence]; what stands before it, and after
    row: tf.Tensor  # [sentence]
    wanted: tf.Tensor  # [row, attribute]; 0 where the request sets none
    problem: tf.Tensor  # [row]; empty if none


class Source(NamedTuple):
    """Sentences, one a row."""

    ids: tf.Tensor  # [row, time]; as the model reads them, with END
    spelled: tf.Tensor  # [row, time]
    spaces: tf.Tensor  # [row, time]; before each word
    stays: tf.Tensor  # [row, time]; names, numbers, unknown words, quotes and symbols
    is_mark: tf.Tensor  # [row, time]; punctuation, symbols and tags


class SentenceParser(tf.Module):
    def __init__(self, language: SentenceLanguage) -> None:
        super().__init__()
        self._words, self._labels = lookup_table(language.vocabulary.ids), lookup_table(language.attributes.ids)
        self._owners, self._known = tuple(language.attributes.owners), str(language.attributes)

    def __call__(self, texts: tf.Tensor, choices: tf.Tensor) -> Parsed:
        both = tf.stack([texts, choices], 1)
        oversized = tf.strings.length(both) > protocol.MAX_TEXT_BYTES
        both = tf.where(oversized, "", both)
        invalid = tf.strings.unicode_transcode(both, "UTF-8", "UTF-8") != both
        texts, choices = tf.unstack(tf.where(invalid, "", both), axis=1)
        wanted, is_unknown, is_twice = self._wanted(choices)
        problem = first_failure(
            [
                (tf.reduce_any(oversized, 1), protocol.TEXT_TOO_LONG),
                (tf.reduce_any(invalid, 1), "a text or attributes that are not valid UTF-8"),
                (is_unknown, f"{protocol.UNKNOWN_CHOICE} (the model has {self._known})"),
                (is_twice, "two values for one attribute"),
                (tf.reduce_all(wanted == 0, 1), f"no attribute to set (the model has {self._known})"),
                (_matches(texts, f"{BLANK}*"), protocol.NOTHING_TO_REWRITE),
                (_matches(texts, f"(?s:.*{splitting.CONTROL}.*)"), "a control character in the text"),
            ],
            otherwise="",
        )
        marked = tf.where(problem == "", texts, "")
        for pattern, replacement in splitting.WORD_RULES + splitting.SENTENCE_RULES:
            marked = _replace(marked, pattern, replacement)
        cells, sentences, _ = tf.raw_ops.StringSplitV2(input=marked, sep=SENTENCE_END)
        parts = _replace(sentences, _PARTS, SENTENCE_END.join([r"\1", r"\2", r"\3"]))
        ahead, sentences, behind = tf.unstack(
            tf.reshape(tf.raw_ops.StringSplitV2(input=parts, sep=SENTENCE_END)[1], [-1, 3]), axis=1
        )
        return Parsed(
            sentences,
            (_replace(ahead, WORD_END, ""), _replace(behind, WORD_END, "")),
            tf.cast(cells[:, 0], tf.int32),
            wanted,
            problem,
        )

    def source(self, sentences: tf.Tensor) -> Source:
        cells, pieces, shape = tf.raw_ops.StringSplitV2(input=sentences, sep=WORD_END)
        distinct, which = tf.unique(tf.concat([[""], pieces], 0))  # The empty piece stands after the last word.
        grid = tf.scatter_nd(cells, which[1:], shape)
        spelled = _replace(distinct, f"^{BLANK}+", "")
        keys = tf.strings.lower(_replace(spelled, splitting.APOSTROPHE, "'"), "utf-8")
        ids = tf.where(_matches(keys, words.IS_NUMBER), words.NUMBER, tf.maximum(self._words.lookup(keys), UNKNOWN))
        spaces = _replace(distinct, f"(?s)^({BLANK}*).*", r"\1")

        def are(pattern: str, strings: tf.Tensor = spelled) -> tf.Tensor:
            return tf.gather(_matches(strings, pattern), grid)

        is_word, ids = grid > 0, tf.where(grid > 0, tf.gather(ids, grid), PAD)
        has_capital, is_alphabetic = are(r".*\p{Lu}.*") & ~are("I"), are(r"\p{L}.*")
        # A first word's capital says nothing, and nor does any in a heading, where no word is without one.
        has_capital &= tf.reduce_any(are(r"\p{Ll}.*") & ~are(splitting.CLITIC), 1, keepdims=True)
        is_name = has_capital & ~is_first(is_alphabetic)
        stays = (
            is_name | (ids == UNKNOWN) | (ids == words.NUMBER) | are(words.IS_AMOUNT, keys) | ~are(words.IS_PLAIN, keys)
        )
        stays |= (has_capital & after(is_name, False)) | (are("'s", keys) & before(is_name | (ids == UNKNOWN), False))
        # A name tells nothing about its sentence's attributes, even if it is made of words: the Happy Panda.
        ids = tf.where(is_name & (ids != words.NUMBER), UNKNOWN, ids)
        ids = tf.where(is_word, ids, tf.where(is_first(~is_word), END, PAD))
        return Source(
            ids, tf.gather(spelled, grid), tf.gather(spaces, grid), stays & is_word, are(r"(?s:<.+>|[^\p{L}\p{N}]+)")
        )

    def _wanted(self, choices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The labels, [row, attribute], and the rows that name an unknown one or two for one attribute."""
        keys = _replace(tf.strings.lower(choices, "utf-8"), attributes.IGNORED, "")
        for pattern, replacement in attributes.CHOICE_RULES:
            keys = _replace(keys, pattern, replacement)
        cells, parts, _ = tf.raw_ops.StringSplitV2(input=keys, sep="\n")
        label, row, rows = self._labels.lookup(parts), cells[:, 0], tf.size(choices)
        owner = tf.gather([-1, *self._owners], label)
        labels = tf.one_hot(owner, self._owners[-1] + 1, dtype=tf.int32) * label[:, None]
        wanted = tf.maximum(tf.math.unsorted_segment_max(labels, row, rows), 0)
        is_overruled = tf.reduce_any((labels > 0) & (labels != tf.gather(wanted, row)), 1)
        flags = tf.cast(tf.stack([(label == 0) & (parts != ""), is_overruled], 1), tf.int32)
        is_unknown, is_twice = tf.unstack(tf.math.unsorted_segment_sum(flags, row, rows) > 0, axis=1)
        return wanted, is_unknown, is_twice
