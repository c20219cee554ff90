"""ExpansionNet (Ni and McAuley 2018), for data without users.

There is one unknown user, the item is the product's type, and each keyword label is an aspect, whose words are the
pieces of the request's keywords with that label.
"""

from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import ModelSettings
from apex_tf.data.batches import Keywords
from apex_tf.data.corpus import Language
from apex_tf.data.familiarity import PRODUCT_LABELS
from apex_tf.data.vocabulary import PAD
from apex_tf.layers.attention import attend_to
from apex_tf.layers.basic import Embedding, dense
from apex_tf.layers.randomness import Noise, dropout
from apex_tf.layers.recurrent import GRU, Bidirectional, over_time
from apex_tf.models.baselines.recurrent import RecurrentBaseline
from apex_tf.models.packed import same_text

_TYPE_LABELS = (*PRODUCT_LABELS, "type", "category", "eattype", "类型")


class Source(NamedTuple):
    states: tf.Tensor  # [row, keyword, hidden]
    keys: tf.Tensor  # [row, keyword, hidden]
    visible: tf.Tensor  # [row, time, keyword]
    item: tf.Tensor  # [row, time, item size]
    preference: tf.Tensor  # [row, time, aspect]
    aspects: tf.Tensor  # [row, aspect, keyword]; one-hot
    pieces: tf.Tensor  # [row, keyword, piece]


class ExpansionNet(RecurrentBaseline):
    def __init__(self, settings: ModelSettings, language: Language) -> None:
        super().__init__(settings, language)
        width, hidden, item = settings.width, settings.hidden_size, settings.item_size
        pieces, aspects = language.vocabulary.size, len(language.labels.names) + 1
        self.encoder = Bidirectional(GRU, width, hidden)
        self.user, self.items = Embedding(1, item), Embedding(pieces, item)
        self.item_aspects = Embedding(pieces, aspects)
        # The one user's part of these three is their bias.
        self.from_attributes, self.from_aspects = dense(item, hidden, "tanh"), dense(aspects, hidden, "tanh")
        self.preference = dense(aspects, aspects)
        self.decoder = GRU(width, hidden)
        self.keys, self.attribute_query = dense(hidden, hidden, bias=False), dense(hidden, item, bias=False)
        self.aspect_attention = dense(aspects + width + hidden, aspects, "tanh")
        self.merge = dense(2 * hidden + item, width, "tanh")
        self.out = dense(width, pieces)

    def _encode(self, keywords: Keywords, owner: tf.Tensor, noise: Noise | None = None) -> tuple[Source, tf.Tensor]:
        dtype, names = self.compute_dtype, ("", *self.language.labels.names)
        states, finals = self.encoder.encode(dropout(self._embed_keywords(keywords), noise), keywords.owner)
        visible = same_text(owner, keywords.owner)
        is_type = tf.gather([name in _TYPE_LABELS for name in names], keywords.label)
        types = tf.cast(visible & is_type[:, None], dtype)
        item, aspects = (types @ table.pooled(keywords.pieces) for table in (self.items, self.item_aspects))
        initial = tf.cast(visible, dtype) @ finals
        initial += over_time(self.from_attributes, item) + over_time(self.from_aspects, aspects)
        source = Source(
            states,
            over_time(self.keys, states),
            visible,
            item,
            preference=over_time(self.preference, aspects),
            aspects=tf.one_hot(keywords.label, len(names), axis=1, dtype=dtype),
            pieces=keywords.pieces,
        )
        return source, initial

    def _logits(self, x: tf.Tensor, states: tf.Tensor, source: Source, noise: Noise | None = None) -> tf.Tensor:
        """The three attentions: over the keywords, over the user and the item, and over the aspects."""
        phrases = attend_to(states, source.keys, source.states, source.visible)
        user, query = self.user(tf.constant(0)), over_time(self.attribute_query, states)
        # A softmax over two is a sigmoid of their difference.
        for_item = tf.sigmoid(tf.reduce_sum(query * (source.item - user), -1, keepdims=True) * user.shape[0] ** -0.5)
        merged = tf.concat([states, phrases, for_item * source.item + (1 - for_item) * user], -1)
        logits = self.out(dropout(self.merge(tf.reshape(merged, [-1, merged.shape[-1]])), noise))
        by_aspect = over_time(self.aspect_attention, tf.concat([source.preference, x, states], -1))
        by_keyword = (by_aspect @ source.aspects) * tf.cast(source.visible, x.dtype)
        return logits + tf.reshape(self._spread(by_keyword, source.pieces), tf.shape(logits))

    def _spread(self, by_keyword: tf.Tensor, pieces: tf.Tensor) -> tf.Tensor:
        """Gives each keyword's value [row, time, keyword] to its pieces: [row, time, piece of the vocabulary]."""
        rows, size = tf.shape(pieces)[0], self.language.vocabulary.size
        values = tf.transpose(by_keyword, [0, 2, 1])[:, :, None] * tf.cast(pieces != PAD, by_keyword.dtype)[..., None]
        sums = tf.math.unsorted_segment_sum(values, pieces + size * tf.range(rows)[:, None, None], rows * size)
        return tf.transpose(tf.reshape(sums, [rows, size, -1]), [0, 2, 1])
