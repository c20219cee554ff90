"""Keywords that repeat or contain one another, as `linen`, `linen blend` and `Linen` do, become one."""

import tensorflow as tf

from apex_tf.data.scripts import UNSPACED
from apex_tf.decoding.phrases import Units, in_row, longest_of, per_distinct


def merged(lower: tf.Tensor, row: tf.Tensor, label: tf.Tensor, is_keyword: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The entries whose places stay, and those that fill them: each group's first, and its longest.

    All the arguments are [entry], and `lower` has the values. Entries with different labels stay apart,
    as food=Indian and near=Raja Indian Cuisine must, and no keyword gives way to context.
    """
    # Only spaces part words here: "iron" is not in "non-iron", nor "5" in "5.5".
    units = Units.of(per_distinct(lambda values: tf.strings.regex_replace(values, f"([{UNSPACED}])", r" \1 "), lower))
    entries = tf.size(row)
    index, keys = tf.range(entries), in_row(units.keys(), row)
    inside = in_row(units.phrases(longest_of(units.counts)), tf.gather(row, units.source)[:, None])
    holder = tf.concat([index, tf.reshape(units.source[:, None] + tf.zeros_like(inside, tf.int32), [-1])], 0)
    distinct, which = tf.unique(tf.concat([keys, tf.reshape(inside, [-1])], 0))

    count = tf.cast(entries, tf.int64)
    merit = (
        tf.cast(units.counts + 1_000 * tf.cast(is_keyword, tf.int32), tf.int64) * count
        + count
        - 1
        - tf.cast(index, tf.int64)
    )
    best = tf.gather(tf.math.unsorted_segment_max(tf.gather(merit, holder), which, tf.size(distinct)), which[:entries])
    longest = tf.cast(count - 1 - best % tf.maximum(count, 1), tf.int32)
    other = tf.gather(label, longest)
    longest = tf.where((units.counts > 0) & ((label == other) | (label == 0) | (other == 0)), longest, index)
    fillers, group = tf.unique(longest)
    return tf.math.unsorted_segment_min(index, group, tf.size(fillers)), fillers
