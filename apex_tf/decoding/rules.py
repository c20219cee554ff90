"""The promise of a slot model: every keyword, in order, whatever the logits say."""

import tensorflow as tf

from apex_tf.data.batches import CONTEXT
from apex_tf.data.vocabulary import END
from apex_tf.decoding import slots
from apex_tf.layers.attention import HIDDEN, mask_bias


def keep_keywords(
    logits: tf.Tensor, order: tf.Tensor, own: tf.Tensor, placed: tf.Tensor, steps_left: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Hides keywords out of turn, END while one is owed, and all else once the steps left are needed for them.

    Also says which rows were forced: the model would have ended without a keyword, or has run out of room.
    """
    size = tf.shape(logits)[1] - 2 * tf.shape(order)[1]
    allowed = slots.progress(order, own, placed).allowed
    owed = (order != CONTEXT) & ~placed
    count = tf.reduce_sum(tf.cast(owed, tf.int32), 1)
    owing = count > 0
    hurry = owing & (count >= steps_left)

    # Other rules hide tokens too, so the keywords that must come get a logit that is sure to win.
    keywords = tf.where(
        hurry[:, None],
        tf.where(slots.per_slot(allowed & owed), tf.maximum(logits[:, size:], -1e3) + 1e4, HIDDEN),
        logits[:, size:] + slots.per_slot(mask_bias(allowed)),
    )
    end = logits[:, END]
    kept_end = tf.where(owing, 3 * HIDDEN, end)[:, None]
    logits = tf.concat([logits[:, :END], kept_end, logits[:, END + 1 : size], keywords], 1)
    return logits, hurry | (owing & (end > tf.reduce_max(logits, 1)))
