"""Masks and losses for rows that hold several texts side by side."""

import tensorflow as tf

from apex_tf.data.batches import Batch
from apex_tf.data.vocabulary import PAD, UNKNOWN


def same_text(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """[row, a] and [row, b] owners give [row, a, b]."""
    return first[:, :, None] == second[:, None, :]


def causal_mask(owner: tf.Tensor) -> tf.Tensor:
    time = tf.range(owner.shape[1])
    return same_text(owner, owner) & (time[:, None] >= time)


def is_scored(targets: tf.Tensor) -> tf.Tensor:
    return (targets != PAD) & (targets != UNKNOWN)


def token_surprise(logits: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """The cross-entropy of each of `targets` [row, time], and 0 for one that is not scored."""
    surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.reshape(targets, [-1]), logits)
    return tf.where(is_scored(targets), tf.reshape(surprise, tf.shape(targets)), 0.0)


def text_surprise(logits: tf.Tensor, batch: Batch) -> list[tf.Tensor]:
    """Each text's cross-entropy and its number of scored tokens, both [row * text]."""
    by_token = tf.stack([token_surprise(logits, batch.targets), tf.cast(is_scored(batch.targets), tf.float32)], -1)
    membership = tf.cast(same_text(batch.texts, batch.owner), tf.float32)
    return tf.unstack(tf.reshape(membership @ by_token, [-1, 2]), axis=1)
