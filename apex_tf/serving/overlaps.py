"""Keywords that repeat or contain one another, as `linen`, `linen blend` and `Linen` do, become one."""

import tensorflow as tf

from apex_tf.decoding.phrases import Units, in_row, longest_of


def merged(units: Units, row: tf.Tensor, label: tf.Tensor, is_keyword: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The entries whose places stay, and those that fill them: each group's first, and its longest.

    `units` has one string an entry, and the other arguments are [entry]. Entries with different labels stay apart,
    as food=Indian and near=Raja Indian Cuisine must, and no keyword gives way to context.
    """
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
