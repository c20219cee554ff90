"""Request strings to keywords, inside the graph. A bad row gets a reason and no keywords, never an exception."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf
import tensorflow_text

from apex_tf.data import familiarity, items
from apex_tf.data.batches import ANY_ORDER, CONTEXT, Keywords
from apex_tf.data.claims.lexicon import plain
from apex_tf.data.claims.remarks import REMARKED, Remarks
from apex_tf.data.corpus import Language
from apex_tf.data.vocabulary import SPACED_START
from apex_tf.decoding.guards import Avoided, avoided_in
from apex_tf.decoding.phrases import LONGEST_PHRASE, Units, per_distinct, spaced
from apex_tf.serving.overlaps import merged
from apex_tf.serving.protocol import KEYWORD_AVOIDED

MAX_REQUEST_BYTES = 65_536  # Of one string: more than the longest valid list of keywords.
MAX_AVOIDED = 1_000
OVERSIZED = f"more than {MAX_REQUEST_BYTES:,} bytes of keywords, context or words to avoid"
NOT_UTF8 = "keywords, context or words to avoid that are not valid UTF-8"
BAD_AVOID = f"avoid takes up to {MAX_AVOIDED:,} phrases, each of 1 to {LONGEST_PHRASE} words"

Check = tuple[tf.Tensor, str]  # The rows that fail it, and the reason to give them.


class Parsed(NamedTuple):
    keywords: Keywords  # Context comes after the keywords.
    values: tf.Tensor  # [row, keyword]; as typed, without the label
    spaced: tf.Tensor  # [row]; all the values and the remarks on them, as the guards read them
    avoided: Avoided
    is_unfamiliar: tf.Tensor  # [row]
    problem: tf.Tensor  # [row]; empty if none


class RequestParser(tf.Module):
    def __init__(self, language: Language) -> None:
        super().__init__()
        self._tokenizer = tensorflow_text.SentencepieceTokenizer(language.vocabulary.proto)
        self._pieces, remarks = language.vocabulary.keyword_pieces, language.facts.remarks
        self._remarked = language.labels.ids.get(REMARKED)
        self._remarks = _remarks_table(remarks) if remarks else None
        self._labels = lookup_table({"": 0, **language.labels.ids})
        self._usual = lookup_table(
            {"": 0} | {word: language.labels.ids[name] for word, name in language.usual_labels.items()}
        )
        self._familiar = lookup_table(dict.fromkeys(language.familiar, 1))
        self._names_product = tuple(name in familiarity.PRODUCT_LABELS for name in ("", *language.labels.names))

    def __call__(
        self, keywords: tf.Tensor, context: tf.Tensor, avoid: tf.Tensor, free_order: tf.Tensor, checks: Sequence[Check]
    ) -> Parsed:
        rows = tf.shape(keywords)[0]
        lists = tf.stack([keywords, context, avoid], 1)
        oversized = tf.strings.length(lists) > MAX_REQUEST_BYTES
        lists = tf.where(oversized, "", lists)
        invalid = tf.strings.unicode_transcode(lists, "UTF-8", "UTF-8") != lists
        lists = tf.where(invalid, "", lists)
        avoided, bad_avoid = _avoided(lists[:, 2])
        entries, source = split_lists(tf.reshape(lists[:, :2], [-1]))  # Each row's keywords, then its context.
        counts = tf.math.unsorted_segment_sum(tf.ones_like(source), source, 2 * rows)
        longest = tf.math.unsorted_segment_max(tf.strings.length(entries, "UTF8_CHAR"), source, 2 * rows)

        def either(failing: tf.Tensor) -> tf.Tensor:
            return tf.reduce_any(tf.reshape(failing, [-1, 2]), 1)

        problem = first_failure(
            [
                (tf.reduce_any(oversized, 1), OVERSIZED),
                (tf.reduce_any(invalid, 1), NOT_UTF8),
                (~either(counts > 0), items.EMPTY),
                (either(counts > items.MAX_KEYWORDS), items.TOO_MANY),
                (either(longest > items.MAX_KEYWORD_CHARS), items.TOO_LONG),
                (bad_avoid, BAD_AVOID),
                *checks,
            ],
            otherwise="",
        )
        kept = tf.where(tf.gather(problem == "", source // 2))[:, 0]
        entries, source = tf.gather(entries, kept), tf.gather(source, kept)
        row, is_keyword = source // 2, source % 2 == 0
        # The same few values fill a catalogue, so each is read once.
        distinct, which = tf.unique(entries)
        label, values = self._split_labels(distinct)
        lower, words = tf.strings.lower(values, "utf-8"), spaced(values)
        pieces = self._tokenizer.tokenize(tf.strings.regex_replace(lower, SPACED_START, r" \1"))
        pieces = pieces.to_tensor(shape=[None, self._pieces])

        # Context that holds a word to avoid is left out. A keyword cannot be.
        units = Units.of(tf.gather(words, which))
        holders = tf.gather(units.source, avoided_in(units, tf.gather(row, units.source), avoided).first)
        is_avoided = _count(tf.ones_like(holders), holders, tf.size(row)) > 0
        refused = _count(is_avoided & is_keyword, row, rows) > 0
        places, fillers = merged(tf.gather(lower, which), row, tf.gather(label, which), is_keyword)
        kept = tf.where(~tf.gather(is_avoided, fillers) & ~tf.gather(refused, tf.gather(row, places)))[:, 0]
        row, is_keyword = (tf.gather(field, tf.gather(places, kept)) for field in (row, is_keyword))
        which = tf.gather(which, tf.gather(fillers, kept))
        problem = tf.where((problem == "") & (_count(tf.ones_like(row), row, rows) == 0), KEYWORD_AVOIDED, problem)

        column = tf.range(tf.size(row)) - tf.searchsorted(row, row)
        order = tf.where(is_keyword, tf.where(tf.gather(free_order, row), ANY_ORDER, column + 1), CONTEXT)
        # Every cell of the grid names its entry, or a blank one put before them all.
        shape = [rows, tf.maximum(tf.reduce_max(column) + 1, 1)]
        grid = tf.scatter_nd(tf.stack([row, column], 1), tf.range(tf.size(row)) + 1, shape)

        def laid_out(flat: tf.Tensor) -> tf.Tensor:
            return tf.gather(tf.concat([tf.zeros([1, *flat.shape[1:]], flat.dtype), flat], 0), grid)

        is_strange, is_product = (tf.gather(flags, which) & is_keyword for flags in self._strange(lower, label))
        is_unfamiliar = 2 * _count(is_strange, row, rows) > _count(is_keyword, row, rows)
        is_unfamiliar |= _count(is_strange & is_product, row, rows) > 0
        label = tf.where(label > 0, label, self._usual.lookup(tf.strings.regex_replace(lower, ".* ", "")))
        if self._remarks is not None:
            said = self._remarks.lookup(tf.strings.regex_replace(lower, r"^.*?(\S+) +(\S+)$", r"\1 \2"))
            words = tf.strings.join([words, said], " | ")
            label = tf.where(said == "", label, self._remarked) if self._remarked else label
        chars = tf.strings.length(values, "UTF8_CHAR")
        pieces, label, chars, values, words = (
            tf.gather(field, which) for field in (pieces, label, chars, values, words)
        )
        return Parsed(
            Keywords(*map(laid_out, (pieces, label, order, tf.ones_like(order), chars))),
            laid_out(values),
            tf.strings.reduce_join(laid_out(words), 1, separator=" | "),
            avoided,
            is_unfamiliar,
            problem,
        )

    def _split_labels(self, entries: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        labelled = tf.strings.regex_full_match(entries, items.LABELLED)
        prefixes = tf.where(labelled, tf.strings.regex_replace(entries, items.LABELLED, r"\1"), "")
        label = self._labels.lookup(tf.strings.lower(prefixes, "utf-8"))
        return label, tf.where(label > 0, tf.strings.regex_replace(entries, items.LABELLED, r"\2"), entries)

    def _strange(self, lower: tf.Tensor, label: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Which keywords end in a word that none in training did, and which name the product."""
        is_product = tf.gather(self._names_product, label)
        endings = tf.strings.regex_replace(lower, familiarity.ENDING, r"\1", replace_global=False)
        marked = tf.strings.join([tf.where(is_product, familiarity.AS_PRODUCT, ""), endings])
        return self._familiar.lookup(marked) == 0, is_product


def split_lists(lists: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """`items.as_keywords` on each string: all the keywords, and the index of the string that each came from."""
    replace = tf.strings.regex_replace
    lists = replace(replace(lists, items.CONTROL, " "), r"\\\|", items.KEPT_BAR)
    by_commas = lists
    for _ in range(2):
        by_commas = replace(by_commas, items.COMMA_IN_NUMBER, f"\\1{items.KEPT_COMMA}\\2")
    lists = tf.where(tf.strings.regex_full_match(lists, r".*\|.*"), lists, replace(by_commas, items.COMMA, items.BAR))
    cells, parts, _ = tf.raw_ops.StringSplitV2(input=lists, sep=items.BAR)

    def tidied(parts: tf.Tensor) -> tf.Tensor:
        return replace(replace(replace(parts, items.KEPT_BAR, items.BAR), items.KEPT_COMMA, ","), items.EDGE_BLANKS, "")

    parts = per_distinct(tidied, parts)
    kept = tf.where(parts != "")[:, 0]
    return tf.gather(parts, kept), tf.cast(tf.gather(cells[:, 0], kept), tf.int32)


def first_failure(checks: Sequence[Check], otherwise: str) -> tf.Tensor:
    """For each row, the reason of the first check that it fails."""
    failing = tf.cast(tf.stack([rows for rows, _ in checks], 1), tf.int32)
    passed = tf.reduce_sum(tf.cast(tf.cumsum(failing, 1) == 0, tf.int32), 1)
    return tf.gather([*(reason for _, reason in checks), otherwise], passed)


def _avoided(lists: tf.Tensor) -> tuple[Avoided, tf.Tensor]:
    """Each row's phrases, and whether its list is past the limits. Rows mostly share one list."""
    distinct, which = tf.unique(lists)
    phrases, source = split_lists(distinct)
    units, count = Units.of(spaced(phrases)), tf.size(distinct)
    place = tf.range(tf.size(source)) - tf.searchsorted(source, source)
    is_bad = (units.counts == 0) | (units.counts > LONGEST_PHRASE) | (place >= MAX_AVOIDED)
    place = tf.minimum(place, MAX_AVOIDED)
    keys = tf.scatter_nd(tf.stack([source, place], 1), units.keys(), [count, tf.maximum(tf.reduce_max(place) + 1, 1)])
    longest = tf.math.unsorted_segment_max(units.counts, source, count)
    return Avoided(tf.gather(keys, which), tf.gather(longest, which)), tf.gather(
        _count(is_bad, source, count) > 0, which
    )


def _count(flags: tf.Tensor, group: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    return tf.math.unsorted_segment_sum(tf.cast(flags, tf.int32), group, groups)


def _remarks_table(remarks: Remarks) -> tf.lookup.StaticHashTable:
    words = [plain(" ".join(own)) for own in remarks.values()]
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list(remarks), words), "")


def lookup_table(values: dict[str, int]) -> tf.lookup.StaticHashTable:
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list(values), list(values.values())), 0)
