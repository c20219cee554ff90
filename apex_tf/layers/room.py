"""Tells a model how much room is left, so that it plans a text of the right length and need not be cut off."""

import tensorflow as tf

from apex_tf.data.vocabulary import Vocabulary
from apex_tf.layers.basic import Built, Embedding

_STEPS = 48  # They grow with the root of the room. More than the last one holds, about 1,000 characters, is no limit.


class RoomGuide(Built):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.steps = Embedding(_STEPS, width, blank=True)

    def call(self, max_chars: tf.Tensor, taken: tf.Tensor) -> tf.Tensor:
        """`taken` counts the characters written, and those of the keywords still owed."""
        step = 1 + tf.cast(1.5 * tf.sqrt(tf.cast(tf.maximum(max_chars - taken, 0), tf.float32) + 0.01), tf.int32)
        return self.steps(tf.where((max_chars > 0) & (step < _STEPS), step, 0))


def token_chars(tokens: tf.Tensor, keyword_chars: tf.Tensor, vocabulary: Vocabulary) -> tf.Tensor:
    """What each of `tokens` [row, time] adds to its text, given `keyword_chars` [row, keyword]."""
    past_pieces = tf.maximum(tokens - vocabulary.size, 0)
    piece = tf.gather(list(map(len, vocabulary.spellings())), tf.minimum(tokens, vocabulary.size - 1))
    keyword = tf.gather(keyword_chars, past_pieces // 2, batch_dims=1) + past_pieces % 2
    return tf.where(tokens < vocabulary.size, piece, keyword)
