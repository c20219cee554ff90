"""A classifier and a language model. They learn from the labelled sentences alone, and no rewriter sees them."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from apex_tf.data.sentences.attributes import Attributes
from apex_tf.data.sentences.reading import LabelledFile
from apex_tf.data.sentences.splitting import split_words
from apex_tf.data.sentences.words import is_number, key_of

_START, _END, _RARE, _NUMBER = "<s>", "</s>", "<unk>", "_num_"
_DISCOUNT = 0.75


class Judges:
    def __init__(self, file: LabelledFile) -> None:
        self.attributes = Attributes.learn(file.attributes, [row.values for row in file.rows], file.path)
        self._sentences = [plain_words(row.text) for row in file.rows]
        self._ngrams = CountVectorizer(analyzer=lambda words: [*words, *map(" ".join, itertools.pairwise(words))])
        features = self._ngrams.fit_transform(self._sentences)
        labels = np.array(list(map(functools.cache(self.attributes.labels), (row.values for row in file.rows))))
        # Requests ask for a rare value as often as for a common one. Unweighted, it would miss most real passives.
        regression = LogisticRegression(solver="liblinear", class_weight="balanced", random_state=0)
        self._classifiers = [OneVsRestClassifier(regression).fit(features[own > 0], own[own > 0]) for own in labels.T]

    def labels(self, texts: Sequence[str]) -> np.ndarray:
        """[text, attribute], by logistic regression on words and pairs of words."""
        features = self._ngrams.transform(map(plain_words, texts))
        return np.stack([classifier.predict(features) for classifier in self._classifiers], 1)

    def perplexity(self, texts: Sequence[str]) -> float:
        return self._language_model.perplexity(list(map(plain_words, texts)))

    @functools.cached_property
    def _language_model(self) -> "KneserNey":
        return KneserNey(self._sentences)


class KneserNey:
    """An interpolated trigram model. Words that it met only once stand for all unknown ones.

    NLTK's counts the continuations anew for each word that it scores, which takes hours on a corpus.
    """

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        counts = Counter(itertools.chain.from_iterable(sentences))
        self.words = {word for word, count in counts.items() if count > 1} | {_END, _RARE}
        trigrams = Counter(itertools.chain.from_iterable(map(self._trigrams, sentences)))
        bigrams = Counter(gram[1:] for gram in trigrams)
        self._counts = [Counter(gram[1:] for gram in bigrams), bigrams, trigrams]
        self._totals, self._kinds = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
        for gram, count in itertools.chain.from_iterable(each.items() for each in self._counts):
            self._totals[gram[:-1]] += count
            self._kinds[gram[:-1]] += 1

    def probability(self, trigram: tuple[str, ...]) -> float:
        probability = 1 / len(self.words)
        for length, counts in enumerate(self._counts, 1):
            gram = trigram[-length:]
            if total := self._totals[gram[:-1]]:
                probability = (
                    max(counts[gram] - _DISCOUNT, 0) + _DISCOUNT * self._kinds[gram[:-1]] * probability
                ) / total
        return probability

    def perplexity(self, sentences: Sequence[Sequence[str]]) -> float:
        logs = [math.log(self.probability(gram)) for sentence in sentences for gram in self._trigrams(sentence)]
        return math.exp(-sum(logs) / len(logs))

    def _trigrams(self, sentence: Sequence[str]) -> list[tuple[str, ...]]:
        words = [_START, _START, *(word if word in self.words else _RARE for word in sentence), _END]
        return list(zip(words, words[1:], words[2:], strict=False))


def plain_words(text: str) -> list[str]:
    """The same for ordinary text as for its lower-cased, tokenised form."""
    return list(filter(None, map(_plain, split_words(text))))


@functools.lru_cache(1 << 18)
def _plain(word: str) -> str:
    return _NUMBER if is_number(key := key_of(word)) else key
