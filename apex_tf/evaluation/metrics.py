"""Measures of written texts. Scores run from 0 to 100, case is ignored, and Chinese is scored by character."""

import bisect
import functools
import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from types import SimpleNamespace

import nltk
import sacrebleu
from nltk.translate.meteor_score import meteor_score
from rapidfuzz.distance import LCSseq

from apex_tf.data.scripts import UNSPACED
from apex_tf.evaluation import Report

References = Sequence[Sequence[str]]  # For each text.

SELF_BLEU_TEXTS = 1_000
_ORDERS = (1, 2, 3)
_SMOOTHING = 0.1  # What NLTK's method 1 counts in place of no match.
_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(f"[{UNSPACED}]|[^\\W{UNSPACED}]+")


def text_scores(texts: Sequence[str], references: References) -> Report:
    report: Report = {"bleu": bleu(texts, references), "rouge_l": rouge_l(texts, references)}
    report["meteor"], report["meteor_stages"] = meteor(texts, references)
    for n in _ORDERS:
        report[f"dis_{n}"], report[f"dis_{n}_share"] = distinct_ngrams(texts, n)
    return report | {f"self_bleu_{n}": score for n, score in zip(_ORDERS, self_bleu(texts), strict=True)}


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def bleu(texts: Sequence[str], references: References, order: int = 4) -> float:
    """sacrebleu's corpus BLEU, against all the references of each text."""
    streams = [[group[i] if i < len(group) else None for group in references] for i in range(max(map(len, references)))]
    tokenizer = "zh" if _is_chinese(references) else "13a"
    metric = sacrebleu.BLEU(lowercase=True, tokenize=tokenizer, force=True, max_ngram_order=order)
    return metric.corpus_score(texts, streams).score  # type: ignore[arg-type]


def rouge_l(texts: Sequence[str], references: References) -> float:
    """The mean F1 of each text against its closest reference, as rouge-score gives it far more slowly."""

    def f1(own: list[str], other: list[str]) -> float:
        return 2 * LCSseq.similarity(own, other) / max(len(own) + len(other), 1)

    pairs = zip(map(words, texts), references, strict=True)
    return 100 * fmean(max(f1(own, words(reference)) for reference in group) for own, group in pairs)


def meteor(texts: Sequence[str], references: References) -> tuple[float, str]:
    """NLTK's mean METEOR, and the stages that matched words. Synonyms need a WordNet that the user has installed."""
    english = not _is_chinese(references)
    synonyms = english and _has_wordnet()
    stemmer = SimpleNamespace(stem=functools.cache(nltk.PorterStemmer().stem) if english else str)
    wordnet = SimpleNamespace(synsets=functools.cache(nltk.corpus.wordnet.synsets) if synonyms else lambda word: [])
    score = fmean(
        meteor_score(map(words, group), words(text), stemmer=stemmer, wordnet=wordnet)
        for text, group in zip(texts, references, strict=True)
    )
    return 100 * score, "exact" + "+stem" * english + "+synonym" * synonyms


def distinct_ngrams(texts: Sequence[str], n: int) -> tuple[int, float]:
    """Dis-n: the number of different n-grams in all the texts, and its share of all their n-grams."""
    grams = [gram for text in texts for gram in nltk.ngrams(words(text), n)]
    different = len(set(grams))
    return different, different / max(len(grams), 1)


def self_bleu(texts: Sequence[str]) -> Sequence[float | None]:
    """The mean BLEU-1, -2 and -3 of each of the first 1,000 texts against the others; lower is more varied.

    It equals NLTK's `sentence_bleu` with smoothing method 1, which counts the others' n-grams again for every text.
    """
    sentences = [words(text) for text in texts[:SELF_BLEU_TEXTS]]
    if len(sentences) < 2:
        return [None] * len(_ORDERS)
    matches = zip(*(_matches_in_others(sentences, n) for n in _ORDERS), strict=True)
    lengths, scores = sorted(map(len, sentences)), []
    for length, matched in zip(map(len, sentences), matches, strict=True):
        own = bisect.bisect_left(lengths, length)
        neighbours = lengths[max(own - 1, 0) : own] + lengths[own + 1 : own + 2]
        closest = min(neighbours, key=lambda other: abs(other - length))
        logs = [math.log((count or _SMOOTHING) / max(length - k, 1)) for k, count in enumerate(matched)]
        scores.append([math.exp(fmean(logs[:n]) + min(1 - closest / length, 0)) if matched[0] else 0 for n in _ORDERS])
    return [100 * fmean(each) for each in zip(*scores, strict=True)]


def _matches_in_others(sentences: list[list[str]], n: int) -> list[int]:
    """How many of each sentence's n-grams some other has. An n-gram's two highest counts are enough to tell."""
    counts = [Counter(nltk.ngrams(sentence, n)) for sentence in sentences]
    highest: dict[tuple[str, ...], list[int]] = {}
    for own in counts:
        for gram, count in own.items():
            highest[gram] = sorted([*highest.get(gram, [0, 0]), count])[1:]
    return [sum(min(count, highest[gram][0]) for gram, count in own.items()) for own in counts]


def _is_chinese(references: References) -> bool:
    sample = "".join(group[0] for group in references)
    return len(_UNSPACED.findall(sample)) > len(sample) / 4


def _has_wordnet() -> bool:
    try:
        nltk.corpus.wordnet.ensure_loaded()
    except LookupError:
        return False
    return True
