"""A rewriter's training file made ready: sentences and pairs, a validation split, and a vocabulary."""

import hashlib
import itertools
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from apex_tf.config import TrainConfig
from apex_tf.data.corpus import held_out
from apex_tf.data.sentences.attributes import Attributes
from apex_tf.data.sentences.batches import SentenceBatches
from apex_tf.data.sentences.reading import PAIR, Labelled, LabelledFile
from apex_tf.data.sentences.splitting import split_sentences, split_words
from apex_tf.data.sentences.words import Words
from apex_tf.data.vocabulary import END, RESERVED
from apex_tf.errors import UserError

log = logging.getLogger(__name__)

_LONGEST = 48  # Words, unless --max_length says otherwise. A longer sentence would widen many batches.
_MOST_VERSIONS = 20


class Sentence(NamedTuple):
    words: list[str]
    labels: tuple[int, ...]


Group = list[Sentence]  # One sentence, or several versions of one.


@dataclass(frozen=True)
class SentenceLanguage:
    """What a rewriter takes from its training data besides weights."""

    vocabulary: Words
    attributes: Attributes
    max_length: int  # Words, END included.
    paired_share: float  # Of the training sentences.

    unwritten = tuple(token for token in range(RESERVED) if token != END)
    mentions_again = False

    def batches(self, groups: Sequence[Group], config: TrainConfig, balance: float = 0.0) -> SentenceBatches:
        sentences, labels, pairs = list[list[int]](), [], list[tuple[int, ...]]()
        for group in groups:
            encoded = [(self.vocabulary.encode(each.words), each.labels) for each in group]
            fitting = [each for each in encoded if len(each[0]) <= self.max_length]
            numbers = range(len(sentences), len(sentences) + len(fitting))
            pairs += (itertools.permutations if config.both_directions else itertools.combinations)(numbers, 2)
            sentences += [words for words, _ in fitting]
            labels += [each for _, each in fitting]
        if not sentences:
            raise UserError(f"Too few sentences have under {self.max_length} words. Raise --max_length.")
        paired = np.array(pairs) if self.paired_share else None
        return SentenceBatches(sentences, np.array(labels), paired, config.batch_size, balance)


@dataclass(frozen=True)
class SentenceCorpus:
    training: list[Group]
    validation: list[Group]
    attributes: Attributes

    @classmethod
    def split(cls, file: LabelledFile, config: TrainConfig) -> Self:
        attributes = Attributes.learn(file.attributes, [row.values for row in file.rows], file.path)
        groups = _groups(file, attributes)
        training, validation = held_out(groups, ["".join(group[0].words) for group in groups], config, file.path)
        if len(pairs := [group for group in training if len(group) > 1]) > 1 and max(map(len, validation)) == 1:
            training.remove(pairs[0])  # The pairs may be what a run is judged by.
            validation.append(pairs[0])
        return cls(training, validation, attributes)

    def fingerprint(self) -> str:
        """The same for any file that holds the same rows, however it was saved."""
        digest = hashlib.sha256(ascii(self.attributes).encode())
        for group in self.training + self.validation:
            digest.update(ascii([(" ".join(words).split(), labels) for words, labels in group]).encode())
        return digest.hexdigest()

    def prepare(
        self, config: TrainConfig, known: SentenceLanguage | None = None, base: SentenceLanguage | None = None
    ) -> tuple[SentenceLanguage, SentenceBatches]:
        """The language, learnt from the training sentences unless it is `known`, and their batches.

        One that goes on from a `base` keeps that one's words, for which there are weights.
        """
        if base and base.attributes.ids != self.attributes.ids:
            raise UserError(
                f"The model to start from has {base.attributes}, and this file has {self.attributes}. "
                "Give it the same attributes and values, or train anew."
            )
        sentences = [sentence.words for group in self.training for sentence in group]
        lengths = np.array(list(map(len, sentences))) + 1
        language = known or SentenceLanguage(
            base.vocabulary if base else Words.learn(sentences, config.written_words),
            self.attributes,
            max_length=config.max_length or int(min(np.percentile(lengths, 99), _LONGEST)),
            paired_share=sum(len(group) for group in self.training if len(group) > 1) / len(sentences),
        )
        log.info("Attributes: %s. %.0f%% of the sentences are paired.", self.attributes, 100 * language.paired_share)
        if long := int((lengths > language.max_length).sum()):
            log.info("Left out %s sentences of %d words or more (--max_length).", f"{long:,}", language.max_length)
        return language, language.batches(self.training, config, config.balance)


def _groups(file: LabelledFile, attributes: Attributes) -> list[Group]:
    """A row on its own gives each of its sentences its labels. Paired rows stay whole."""
    labels = {values: attributes.labels(values) for values in {row.values for row in file.rows}}
    by_pair: dict[object, list[Labelled]] = defaultdict(list)
    for number, row in enumerate(file.rows):
        by_pair[row.pair or number].append(row)
    groups: list[Group] = []
    for pair, rows in by_pair.items():
        if len(rows) > _MOST_VERSIONS:
            raise UserError(
                f"In {file.path}, {len(rows):,} rows have {PAIR} {pair!r}. That column gives the versions of one "
                f"sentence, {_MOST_VERSIONS} at most, the same id. Leave it empty for an unpaired row."
            )
        if len(rows) > 1:
            groups.append([Sentence(split_words(row.text.strip()), labels[row.values]) for row in rows])
        else:
            worded = (each for each in split_sentences(rows[0].text.strip()) if _has_words(each))
            groups += [[Sentence(words, labels[rows[0].values])] for words in worded]
    return groups


def _has_words(sentence: list[str]) -> bool:
    return any(word[-1].isalpha() for word in sentence)
