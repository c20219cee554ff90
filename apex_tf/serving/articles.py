"""English "a" and "an" before a keyword. The model can only guess how a word that it never saw begins."""

from collections.abc import Sequence

import tensorflow as tf

from apex_tf.decoding.slots import keyword_of

# Only beginnings whose sound is certain. Before the rest (unisex, hour, XL, 8) the model's choice stands.
VOWEL = "(?i)([ai]|e[^uw]|o[^nu]|ou[^i]).*"
CONSONANT = "([bcdgjkpqtvwyzBCDGJKPQTVWZ]|[flmnrsFLMNRSY][a-z]{2}|[hH](?:[aiuy][a-z]|e[^ir]|o[^nu]|ous)).*"


def agree_articles(tokens: tf.Tensor, values: tf.Tensor, spellings: Sequence[str]) -> tf.Tensor:
    """`tokens` is [row, time] and `values` is [row, keyword]. A vocabulary that is not English is left alone."""
    ids = {spelling: index for index, spelling in enumerate(spellings)}
    if not {" a", " an", " the"} <= set(ids):
        return tokens
    following = keyword_of(tf.pad(tokens, [[0, 0], [0, 1]])[:, 1:], len(spellings))

    def comes_before(pattern: str) -> tf.Tensor:
        matching = tf.strings.regex_full_match(values, pattern)
        return (following >= 0) & tf.gather(matching, tf.maximum(following, 0), batch_dims=1)

    vowel, consonant = comes_before(VOWEL), comes_before(CONSONANT)
    # Inside a text a capital A may be a grade or a vitamin.
    first = tf.range(tf.shape(tokens)[1]) == 0
    swaps = [(" a", " an", vowel), (" an", " a", consonant), (" A", " An", vowel & first), (" An", " A", consonant)]
    for wrong, right, where in swaps:
        if wrong in ids and right in ids:
            tokens = tf.where(where & (tokens == ids[wrong]), ids[right], tokens)
    return tokens
