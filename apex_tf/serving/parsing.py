"""Request strings to keywords, inside the graph. A bad row gets a reason and no keywords, never an exception."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf
import tensorflow_text

from apex_tf.data import items
from apex_tf.data.batches import ANY_ORDER, CONTEXT, Keywords
from apex_tf.data.corpus import Language
from apex_tf.data.vocabulary import KEYWORD_PIECES, SPACED_START

MAX_REQUEST_BYTES = 65_536  # Of one string: more than the longest valid list of keywords.
OVERSIZED = f"more than {MAX_REQUEST_BYTES:,} bytes of keywords or context"
NOT_UTF8 = "keywords or context that are not valid UTF-8"

Check = tuple[tf.Tensor, str]  # The rows that fail it, and the reason to give them.


class Parsed(NamedTuple):
    keywords: Keywords  # Context comes after the keywords.
    values: tf.Tensor  # [row, keyword]; as typed, without the label
    problem: tf.Tensor  # [row]; empty if none


class RequestParser(tf.Module):
    def __init__(self, language: Language) -> None:
        super().__init__()
        self._tokenizer = tensorflow_text.SentencepieceTokenizer(language.vocabulary.proto)
        ids = {"": 0, **language.labels.ids}
        self._labels = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list(ids), list(ids.values())), 0)

    def __call__(
        self, keywords: tf.Tensor, context: tf.Tensor, free_order: tf.Tensor, checks: Sequence[Check]
    ) -> Parsed:
        rows = tf.shape(keywords)[0]
        lists = tf.reshape(tf.stack([keywords, context], 1), [-1])  # Each row's keywords, then its context.
        oversized = tf.strings.length(lists) > MAX_REQUEST_BYTES
        lists = tf.where(oversized, "", lists)
        invalid = tf.strings.unicode_transcode(lists, "UTF-8", "UTF-8") != lists
        entries, source = split_lists(tf.where(invalid, "", lists))
        counts = tf.math.unsorted_segment_sum(tf.ones_like(source), source, 2 * rows)
        longest = tf.math.unsorted_segment_max(tf.strings.length(entries, "UTF8_CHAR"), source, 2 * rows)

        def either(failing: tf.Tensor) -> tf.Tensor:
            return tf.reduce_any(tf.reshape(failing, [-1, 2]), 1)

        problem = first_failure(
            [
                (either(oversized), OVERSIZED),
                (either(invalid), NOT_UTF8),
                (~either(counts > 0), items.EMPTY),
                (either(counts > items.MAX_KEYWORDS), items.TOO_MANY),
                (either(longest > items.MAX_KEYWORD_CHARS), items.TOO_LONG),
                *checks,
            ],
            otherwise="",
        )
        kept = tf.where(tf.gather(problem == "", source // 2))[:, 0]
        entries, source = tf.gather(entries, kept), tf.gather(source, kept)
        row = source // 2
        column = tf.range(tf.size(row)) - tf.searchsorted(row, row)
        # The same few values fill a catalogue, so each is read once.
        distinct, which = tf.unique(entries)
        label, values = self._split_labels(distinct)
        spellings = tf.strings.regex_replace(tf.strings.lower(values, "utf-8"), SPACED_START, r" \1")
        pieces = self._tokenizer.tokenize(spellings).to_tensor(shape=[None, KEYWORD_PIECES])
        label, values, pieces = (tf.gather(field, which) for field in (label, values, pieces))
        order = tf.where(source % 2 == 1, CONTEXT, tf.where(tf.gather(free_order, row), ANY_ORDER, column + 1))

        # Every cell of the grid names its entry, or a blank one put before them all.
        shape = [rows, tf.maximum(tf.reduce_max(column) + 1, 1)]
        grid = tf.scatter_nd(tf.stack([row, column], 1), tf.range(tf.size(row)) + 1, shape)

        def laid_out(flat: tf.Tensor) -> tf.Tensor:
            return tf.gather(tf.concat([tf.zeros([1, *flat.shape[1:]], flat.dtype), flat], 0), grid)

        fields = (pieces, label, order, tf.ones_like(order))
        return Parsed(Keywords(*map(laid_out, fields)), laid_out(values), problem)

    def _split_labels(self, entries: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        labelled = tf.strings.regex_full_match(entries, items.LABELLED)
        prefixes = tf.where(labelled, tf.strings.regex_replace(entries, items.LABELLED, r"\1"), "")
        label = self._labels.lookup(tf.strings.lower(prefixes, "utf-8"))
        return label, tf.where(label > 0, tf.strings.regex_replace(entries, items.LABELLED, r"\2"), entries)


def split_lists(lists: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """`items.as_keywords` on each string: all the keywords, and the index of the string that each came from."""
    replace = tf.strings.regex_replace
    lists = replace(replace(lists, items.CONTROL, " "), r"\\\|", items.KEPT_BAR)
    by_commas = lists
    for _ in range(2):
        by_commas = replace(by_commas, items.COMMA_IN_NUMBER, f"\\1{items.KEPT_COMMA}\\2")
    lists = tf.where(tf.strings.regex_full_match(lists, r".*\|.*"), lists, replace(by_commas, items.COMMA, items.BAR))
    cells, parts, _ = tf.raw_ops.StringSplitV2(input=lists, sep=items.BAR)
    parts = replace(replace(replace(parts, items.KEPT_BAR, items.BAR), items.KEPT_COMMA, ","), items.EDGE_BLANKS, "")
    kept = tf.where(parts != "")[:, 0]
    return tf.gather(parts, kept), tf.cast(tf.gather(cells[:, 0], kept), tf.int32)


def first_failure(checks: Sequence[Check], otherwise: str) -> tf.Tensor:
    """For each row, the reason of the first check that it fails."""
    failing = tf.cast(tf.stack([rows for rows, _ in checks], 1), tf.int32)
    passed = tf.reduce_sum(tf.cast(tf.cumsum(failing, 1) == 0, tf.int32), 1)
    return tf.gather([*(reason for _, reason in checks), otherwise], passed)
