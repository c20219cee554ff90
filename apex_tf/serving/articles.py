"""English "a" and "an" before a keyword. The model can only guess how a word that it never saw begins."""

from collections.abc import Sequence

import tensorflow as tf

from apex_tf.data.claims.lexicon import PREPOSITION
from apex_tf.decoding.phrases import per_distinct
from apex_tf.decoding.slots import keyword_of

# Only beginnings whose sound is certain. Before the rest (unisex, hour, XL, 8) the model's choice stands.
VOWEL = "(?i)([ai]|e[^uw]|o[^nu]|ou[^i]|u[lm]|up[^f]|un[^ai]).*"
CONSONANT = "([bcdgjkpqtvwyzBCDGJKPQTVWZ]|[flmnrsFLMNRSY][a-z]{2}|[hH](?:[aiuy][a-z]|e[^ir]|o[^nu]|ous)).*"
_PLURAL = "(?i).* [a-z-]+[^asiu' ]s"  # Of several words: "sports" or "kids" alone may come before another noun.


def needless_articles(tokens: tf.Tensor, values: tf.Tensor, spellings: Sequence[str]) -> tf.Tensor:
    """[row, time]; where "a" stands before a plural keyword, or one with its own article, that no other follows."""
    is_article = [piece.lower() in (" a", " an") and " the" in spellings for piece in spellings]
    keywords = keyword_of(tf.pad(tokens, [[0, 0], [0, 2]]), len(spellings))
    bare = tf.reshape(per_distinct(_takes_no_article, tf.reshape(values, [-1])), tf.shape(values))
    takes_none = (keywords[:, 1:-1] >= 0) & tf.gather(bare, tf.maximum(keywords[:, 1:-1], 0), batch_dims=1)
    return tf.gather([*is_article, False], tf.minimum(tokens, len(spellings))) & takes_none & (keywords[:, 2:] < 0)


def _takes_no_article(values: tf.Tensor) -> tf.Tensor:
    matches = tf.strings.regex_full_match
    is_plural = matches(values, _PLURAL) & ~matches(values, f"(?i).*{PREPOSITION.pattern}.*")
    return is_plural | matches(values, "(an?|the) .*")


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
    # Inside a sentence a capital A may be a grade or a vitamin.
    stop = ids.get(".", -1)
    first = tf.pad(tokens, [[0, 0], [1, 0]], constant_values=stop)[:, :-1] == stop
    swaps = [(" a", " an", vowel), (" an", " a", consonant), (" A", " An", vowel & first), (" An", " A", consonant)]
    for wrong, right, where in swaps:
        if wrong in ids and right in ids:
            tokens = tf.where(where & (tokens == ids[wrong]), ids[right], tokens)
    return tokens
