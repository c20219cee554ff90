"""A training file made ready: a validation split, lessons, a vocabulary and a length limit."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from apex_tf.config import MAX_LENGTH, DataSettings
from apex_tf.data.batches import Batches
from apex_tf.data.claims.facts import Facts
from apex_tf.data.claims.lessons import Lesson
from apex_tf.data.claims.teacher import Teacher
from apex_tf.data.examples import Examples, align
from apex_tf.data.familiarity import familiar_endings, usual_labels
from apex_tf.data.items import Item, wording
from apex_tf.data.labels import Labels
from apex_tf.data.reading import ItemFile
from apex_tf.data.scripts import ends_sentence
from apex_tf.data.shop.habits import Habits
from apex_tf.data.vocabulary import END, RESERVED, Vocabulary
from apex_tf.errors import UserError

log = logging.getLogger(__name__)

T = TypeVar("T")

MIN_TEXTS = 50
_MAX_VALIDATION_TEXTS = 2_000


@dataclass(frozen=True)
class Language:
    """What a model takes from its training data besides weights."""

    vocabulary: Vocabulary
    labels: Labels
    max_length: int  # Tokens, END included.
    unwritten: Sequence[int]  # Pieces that no training text has, so that the model cannot know where they belong.
    facts: Facts
    habits: Habits | None  # If the data was a catalogue.
    familiar: Sequence[str]  # How the training keywords end.
    usual_labels: Mapping[str, str]  # By last word, for keywords that come without one.
    closes_sentences: bool  # Whether texts usually end with a full stop or the like.
    mentions_again: bool  # Whether texts come back to a keyword often enough for the model to learn when.

    def batches(self, items: Sequence[Item], settings: DataSettings) -> Batches:
        lessons = _lessons(items, self.facts, self.habits, settings)
        aligned = [align(lesson, self.labels, settings.slots) for lesson in lessons]
        return Batches(Examples.encode(aligned, self.vocabulary), settings, self.max_length, self.habits is not None)


@dataclass(frozen=True)
class Corpus:
    training: list[Item]
    validation: list[Item]
    labels: Labels
    habits: Habits | None
    has_free_order: bool

    @classmethod
    def split(cls, file: ItemFile, settings: DataSettings) -> Self:
        labels = Labels.learn(file.items)
        if file.is_attribute_list and not (settings.free_order_rate or settings.context_rate):
            labels = labels.with_places(file.items)
        items = labels.requests(file)
        training, validation = held_out(items, [item.text for item in items], settings, file.path)
        return cls(training, validation, labels, file.habits, file.has_free_order)

    def fingerprint(self) -> str:
        """The same for any file that holds the same items, however it was saved."""
        digest = hashlib.sha256()
        for item in self.training + self.validation:
            digest.update(ascii((item.keywords, item.context, item.text)).encode())
        return digest.hexdigest()

    def prepare(self, settings: DataSettings, known: Language | None = None) -> tuple[Language, Batches]:
        """The language, learnt from the training rows unless it is `known`, and their batches."""
        facts = known.facts if known else Facts.learn(self.training, self.habits is not None)
        lessons = _lessons(self.training, facts, self.habits, settings)
        items = [lesson.item for lesson in lessons]
        labels = replace(self.labels, names=Labels.learn(items).names) if self.habits else self.labels
        aligned = [align(lesson, labels, settings.slots) for lesson in lessons]
        if not any(each.found for each in aligned):
            raise UserError(f"No keyword occurs in its own row's text, such as: {self.training[0]}. Check the columns.")
        if known:
            vocabulary = known.vocabulary
        else:
            fragments = [fragment for each in aligned for fragment in each.fragments()]
            vocabulary = Vocabulary.learn(fragments, settings.vocabulary_merges)
        examples = Examples.encode(aligned, vocabulary)
        language = known or Language(
            vocabulary,
            labels,
            max_length=settings.max_length or _length_limit(examples.lengths),
            unwritten=_unwritten(examples),
            facts=facts,
            habits=self.habits,
            familiar=familiar_endings(items, labels),
            usual_labels=usual_labels(items) if self.habits else {},
            closes_sentences=sum(bool(ends_sentence(item.text)) for item in items) > 0.8 * len(items),
            mentions_again=sum(each.mentions > each.found for each in aligned) > 0.04 * len(items),
        )
        if cut := int((examples.lengths > language.max_length).sum()):
            log.warning("Cut %d of the texts at %d tokens (--max_length).", cut, language.max_length)
        return language, Batches(examples, settings, language.max_length, self.habits is not None)


def held_out(rows: Sequence[T], texts: Sequence[str], settings: DataSettings, path: Path) -> tuple[list[T], list[T]]:
    """The training and the validation rows. Those whose texts differ only in case, spaces or marks stay together."""
    keys = [hashlib.sha256(wording(text).encode()).digest() for text in texts]
    distinct = sorted(set(keys))
    if len(distinct) < MIN_TEXTS:
        raise UserError(
            f"{path} has {len(distinct)} different texts that can be used, too few to learn from: "
            f"training needs at least {MIN_TEXTS}, and good copy takes thousands."
        )
    chosen = set(distinct[: min(max(5, round(settings.validation_share * len(distinct))), _MAX_VALIDATION_TEXTS)])
    training = [row for row, key in zip(rows, keys, strict=True) if key not in chosen]
    validation = [row for row, key in zip(rows, keys, strict=True) if key in chosen]
    log.info("%s texts for training and %s for validation.", f"{len(training):,}", f"{len(validation):,}")
    return training, validation


def _lessons(items: Sequence[Item], facts: Facts, habits: Habits | None, settings: DataSettings) -> list[Lesson]:
    teacher = Teacher(
        facts if settings.guards else None,
        habits is not None,
        settings.whole_sentences,
        settings.reason_rate,
        mostly_captions=bool(habits and habits.mostly_captions),
    )
    if lessons := [lesson for number, item in enumerate(items) for lesson in teacher.lessons(item, number)]:
        return lessons
    raise UserError(f"No text has both a sentence and a keyword, such as: {items[0]}. Check the columns.")


def _length_limit(lengths: np.ndarray) -> int:
    """Room for every text but an outlier, which would widen each row of each batch."""
    return int(min(lengths.max(), max(64, 1.5 * np.percentile(lengths, 99)), MAX_LENGTH))


def _unwritten(examples: Examples) -> list[int]:
    unused = np.bincount(examples.tokens, minlength=examples.vocabulary_size)[: examples.vocabulary_size] == 0
    unused[:RESERVED] = np.arange(RESERVED) != END
    return np.flatnonzero(unused).tolist()
