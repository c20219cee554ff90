"""Measures of written texts. Chinese is scored by character."""

import re
from collections.abc import Sequence
from statistics import fmean

import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from apex_tf.data.claims.lexicon import holds
from apex_tf.data.scripts import UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(f"[{UNSPACED}]|[^\\W{UNSPACED}]+")


class _Words:
    """rouge-score's own tokenizer drops all but a to z and digits."""

    @staticmethod
    def tokenize(text: str) -> list[str]:
        return _WORD.findall(text.lower())


def bleu(texts: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """sacrebleu's corpus BLEU, lower-cased, against all the references of each text."""
    sample = "".join(group[0] for group in references)
    chinese = len(_UNSPACED.findall(sample)) > len(sample) / 4
    streams = [[group[i] if i < len(group) else None for group in references] for i in range(max(map(len, references)))]
    metric = sacrebleu.BLEU(lowercase=True, tokenize="zh" if chinese else "13a", force=True)
    return metric.corpus_score(texts, streams).score  # type: ignore[arg-type]


def rouge_l(texts: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """The mean F1 of each text against its closest reference, from 0 to 100."""
    scorer = RougeScorer(["rougeL"], tokenizer=_Words())
    pairs = zip(texts, references, strict=True)
    return 100 * fmean(scorer.score_multi(group, text)["rougeL"].fmeasure for text, group in pairs)


def distinct_ngrams(texts: Sequence[str], n: int) -> tuple[int, float]:
    """Dis-n: the number of different n-grams in all the texts, and its share of all their n-grams."""
    grams = [tuple(words[i : i + n]) for words in map(_Words.tokenize, texts) for i in range(len(words) - n + 1)]
    different = len(set(grams))
    return different, different / max(len(grams), 1)


def holds_in_order(text: str, keywords: Sequence[str]) -> bool:
    """Each keyword follows the one before it, spelled as given. One in lower case may have gained a capital.

    Keywords that contain one another may count as the longest of them, and neighbours may share a word.
    """
    words = [" ".join(_UNSPACED.sub(r" \g<0> ", keyword.lower()).split()) for keyword in keywords]
    longest = [
        max((i for i, other in enumerate(words) if holds(other, own)), key=lambda i: len(words[i])) for own in words
    ]
    return _in_order(text, keywords) or _in_order(text, [keywords[index] for index in dict.fromkeys(longest)])


def _in_order(text: str, keywords: Sequence[str]) -> bool:
    position = 0
    for keyword in keywords:
        forms = {keyword, keyword[0].upper() + keyword[1:]} if keyword == keyword.lower() else {keyword}
        ends = [start + form.rfind(" ") + 1 for form in forms if (start := text.find(form, position)) >= 0]
        if not ends:
            return False
        position = min(ends)
    return True
