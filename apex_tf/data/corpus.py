"""A training file made ready: a validation split, lessons, a vocabulary and a length limit."""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from apex_tf.config import MAX_LENGTH, DataSettings
from apex_tf.data.batches import Batches
from apex_tf.data.claims.facts import Facts
from apex_tf.data.claims.lessons import Lesson
from apex_tf.data.claims.lexicon import ORDINARY
from apex_tf.data.claims.teacher import Teacher
from apex_tf.data.examples import Aligned, Examples, align
from apex_tf.data.familiarity import familiar_endings, usual_labels
from apex_tf.data.items import Item, sampled, wording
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
_SAMPLE = 50_000  # Rows that a language is learnt from.
_CHUNK = 5_000  # Rows that are encoded together, where there are more than that sample.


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

    @classmethod
    def of(cls, record: Mapping[str, Any], proto: bytes) -> Self:
        parts: dict[str, Any] = {
            "vocabulary": Vocabulary(proto, record["vocabulary"]),
            "labels": Labels(**record["labels"]),
            "facts": Facts(**record["facts"]),
            "habits": record["habits"] and Habits(**record["habits"]),
        }
        return cls(**{field.name: record[field.name] for field in fields(cls)} | parts)

    def as_record(self) -> dict[str, Any]:
        """For JSON. With the vocabulary's `proto`, it gives the language back."""
        return asdict(replace(self, vocabulary=self.vocabulary.size))  # type: ignore[arg-type]

    def is_same(self, other: "Language") -> bool:
        mine, theirs = (json.dumps(each.as_record()) for each in (self, other))
        return mine == theirs and self.vocabulary.proto == other.vocabulary.proto

    def examples(self, items: Sequence[Item], settings: DataSettings) -> Examples:
        teacher = _teacher(self.facts, self.habits, settings)
        if len(items) <= _SAMPLE:
            return Examples.encode(_aligned(_lessons(items, teacher), self.labels, settings.slots), self.vocabulary)
        import joblib  # Only a large file is worth other processes.

        chunks = (
            joblib.delayed(_encoded)(items[start : start + _CHUNK], start, teacher, self, settings.slots)
            for start in range(0, len(items), _CHUNK)
        )
        return Examples.joined([part for part in joblib.Parallel(-1, idle_worker_timeout=2)(chunks) if part])

    def batches(self, items: Sequence[Item], settings: DataSettings) -> Batches:
        return self.batches_of(self.examples(items, settings), settings)

    def batches_of(self, examples: Examples, settings: DataSettings) -> Batches:
        return Batches(examples, settings, self.max_length, self.habits is not None)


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
        if file.is_attribute_list and (settings.usual_order or not (settings.free_order_rate or settings.context_rate)):
            labels = labels.with_places(sampled(file.items, _SAMPLE), by_label=settings.usual_order)
        items = labels.requests(file)
        training, validation = held_out(items, [item.text for item in items], settings, file.path)
        return cls(training, validation, labels, file.habits, file.has_free_order and not labels.places)

    def fingerprint(self) -> str:
        """The same for any file that holds the same items, however it was saved."""
        digest = hashlib.sha256()
        for item in self.training + self.validation:
            digest.update(ascii((item.keywords, item.context, item.text)).encode())
        return digest.hexdigest()

    def prepare(
        self,
        settings: DataSettings,
        known: Language | None = None,
        base: Language | None = None,
        pieces: Mapping[str, int] | None = None,
    ) -> tuple[Language, Batches]:
        """The language, learnt from the training rows unless it is `known`, and their batches.

        One that goes on from a `base` keeps that one's pieces and labels, for which there are weights. So does one
        with a pretrained model's `pieces`.
        """
        if known:
            language, examples = known, known.examples(self.training, settings)
        else:
            language, examples = self._learn(settings, base, pieces)
        if cut := int((examples.lengths > language.max_length).sum()):
            log.warning("Cut %d of the texts at %d tokens (--max_length).", cut, language.max_length)
        return language, language.batches_of(examples, settings)

    def _learn(
        self, settings: DataSettings, base: Language | None, pieces: Mapping[str, int] | None
    ) -> tuple[Language, Examples]:
        recast = settings.recast and settings.guards and settings.whole_sentences
        facts, sample = Facts.learn(self.training, self.habits is not None, recast), sampled(self.training, _SAMPLE)
        adds_labels = self.habits is not None or facts.remarks is not None
        lessons = _lessons(sample, _teacher(facts, self.habits, settings))
        items = [lesson.item for lesson in lessons]
        labels = self.labels
        if adds_labels:  # A file with its own keywords keeps all its labels, or a request would write one out.
            labels = replace(labels, names=sorted({*Labels.learn(items).names, *(() if self.habits else labels.names)}))
        if base:
            labels = replace(labels, names=list(dict.fromkeys([*base.labels.names, *labels.names])))
        aligned = _aligned(lessons, labels, settings.slots)
        if not any(each.found for each in aligned):
            raise UserError(f"No keyword occurs in its own row's text, such as: {self.training[0]}. Check the columns.")
        vocabulary = _vocabulary(aligned, settings, base, pieces)
        is_sampled = len(sample) < len(self.training)
        language = Language(
            vocabulary,
            labels,
            max_length=MAX_LENGTH,
            unwritten=(),
            facts=facts,
            habits=self.habits,
            familiar=sorted(
                {*familiar_endings(items + self.training * is_sampled, labels), *(base.familiar if base else ())}
            ),
            usual_labels=usual_labels(items, from_lists=facts.remarks is not None) if adds_labels else {},
            closes_sentences=sum(bool(ends_sentence(item.text)) for item in items) > 0.8 * len(items),
            # A pretrained model has too few texts to learn when, and would say a keyword over and over.
            mentions_again=not pieces and sum(each.mentions > each.found for each in aligned) > 0.04 * len(items),
        )
        if is_sampled:
            del lessons, items, aligned
            examples = language.examples(self.training, settings)
        else:
            examples = Examples.encode(aligned, vocabulary)
        # A model with other knowledge of its pieces may write those that these texts lack.
        knows = range(RESERVED) if pieces else base.unwritten if base else range(vocabulary.size)
        unwritten = sorted(set(_unwritten(examples)).intersection(knows))
        max_length = settings.max_length or _length_limit(examples.lengths)
        return replace(language, max_length=max_length, unwritten=unwritten), examples


def held_out(rows: Sequence[T], texts: Sequence[str], settings: DataSettings, path: Path) -> tuple[list[T], list[T]]:
    """The training and the validation rows. Those whose texts differ only in case, spaces or marks stay together."""
    keys = [hashlib.sha256(wording(text).encode()).digest() for text in texts]
    distinct = sorted(set(keys))
    if len(distinct) < MIN_TEXTS:
        raise UserError(
            f"{path} has {len(distinct)} different texts that can be used, too few to learn from: "
            f"training needs at least {MIN_TEXTS}."
        )
    chosen = set(distinct[: min(max(5, round(settings.validation_share * len(distinct))), _MAX_VALIDATION_TEXTS)])
    training = [row for row, key in zip(rows, keys, strict=True) if key not in chosen]
    validation = [row for row, key in zip(rows, keys, strict=True) if key in chosen]
    log.info("%s texts for training and %s for validation.", f"{len(training):,}", f"{len(validation):,}")
    return training, validation


def _vocabulary(
    aligned: Sequence[Aligned], settings: DataSettings, base: Language | None, pieces: Mapping[str, int] | None
) -> Vocabulary:
    if not (base or pieces):
        return Vocabulary.learn([part for each in aligned for part in each.fragments()], settings.vocabulary_merges)
    texts = [part for each in aligned for part in each.parts if isinstance(part, str)]
    vocabulary = base.vocabulary if base else Vocabulary.borrowed(pieces or {}, texts, (f" {w}" for w in ORDINARY))
    vocabulary.require_spelling(texts)
    return vocabulary


def _teacher(facts: Facts, habits: Habits | None, settings: DataSettings) -> Teacher:
    return Teacher(
        facts if settings.guards else None,
        habits is not None,
        settings.whole_sentences,
        settings.reason_rate,
        mostly_captions=bool(habits and habits.mostly_captions),
    )


def _lessons(items: Sequence[Item], teacher: Teacher) -> list[Lesson]:
    if lessons := [lesson for number, item in enumerate(items) for lesson in teacher.lessons(item, number)]:
        return lessons
    raise UserError(f"No text has both a sentence and a keyword, such as: {items[0]}. Check the columns.")


def _aligned(lessons: Iterable[Lesson], labels: Labels, slots: bool) -> list[Aligned]:
    return [align(lesson, labels, slots) for lesson in lessons]


def _encoded(items: Sequence[Item], first: int, teacher: Teacher, language: Language, slots: bool) -> Examples | None:
    """One chunk of a large file. Its teacher starts afresh, whichever process this is."""
    teacher = replace(teacher)
    lessons = (lesson for number, item in enumerate(items, first) for lesson in teacher.lessons(item, number))
    aligned = _aligned(lessons, language.labels, slots)
    return Examples.encode(aligned, language.vocabulary) if aligned else None


def _length_limit(lengths: np.ndarray) -> int:
    """Room for every text but an outlier, which would widen each row of each batch."""
    return int(min(lengths.max(), max(64, 1.5 * np.percentile(lengths, 99)), MAX_LENGTH))


def _unwritten(examples: Examples) -> list[int]:
    unused = np.ones(examples.vocabulary_size, bool)
    for tokens in np.array_split(examples.tokens, 64):  # NumPy would copy all of them, four times as large.
        unused[tokens[tokens < len(unused)]] = False
    unused[:RESERVED] = np.arange(RESERVED) != END
    return np.flatnonzero(unused).tolist()
