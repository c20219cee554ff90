"""A training file made ready: usable rows, a validation split, a vocabulary and a length limit."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from apex_tf.config import MAX_LENGTH, DataSettings
from apex_tf.data.batches import Batches
from apex_tf.data.examples import Examples, align
from apex_tf.data.items import Item, wording
from apex_tf.data.labels import Labels
from apex_tf.data.layouts import ItemFile
from apex_tf.data.vocabulary import END, PLACEHOLDER, RESERVED, Vocabulary
from apex_tf.errors import UserError

log = logging.getLogger(__name__)

MIN_TEXTS = 50
_MAX_VALIDATION_TEXTS = 2_000
_MAX_TEXT_CHARS = 20_000


@dataclass(frozen=True)
class Language:
    """What a model takes from its training data besides weights."""

    vocabulary: Vocabulary
    labels: Labels
    max_length: int  # Tokens, END included.
    unwritten: Sequence[int]  # Pieces that no training text has, so that the model cannot know where they belong.

    def batches(self, items: Sequence[Item], settings: DataSettings) -> Batches:
        aligned = [align(item, self.labels, settings.slots) for item in items]
        return Batches(Examples.encode(aligned, self.vocabulary), settings, self.max_length)


@dataclass(frozen=True)
class Corpus:
    training: list[Item]
    validation: list[Item]
    labels: Labels

    @classmethod
    def split(cls, file: ItemFile, validation_share: float) -> Self:
        """Holds out whole texts: rows whose texts differ only in case, spaces or punctuation stay together."""
        labels = Labels.learn(item for item in file.items if item.text)
        items = usable_items(file, labels)
        keys = [hashlib.sha256(wording(item.text).encode()).digest() for item in items]
        distinct = sorted(set(keys))
        if len(distinct) < MIN_TEXTS:
            raise UserError(
                f"{file.table.path} has {len(distinct)} different texts with keywords, too few to learn from: "
                f"training needs at least {MIN_TEXTS}, and good copy takes thousands."
            )
        held_out = set(distinct[: min(max(5, round(validation_share * len(distinct))), _MAX_VALIDATION_TEXTS)])
        training = [item for item, key in zip(items, keys, strict=True) if key not in held_out]
        validation = [item for item, key in zip(items, keys, strict=True) if key in held_out]
        log.info("%s rows for training and %s for validation.", f"{len(training):,}", f"{len(validation):,}")
        return cls(training, validation, labels)

    def fingerprint(self) -> str:
        """The same for any file that holds the same items, however it was saved."""
        digest = hashlib.sha256()
        for item in self.training + self.validation:
            digest.update(ascii((item.keywords, item.context, item.text)).encode())
        return digest.hexdigest()

    def prepare(self, settings: DataSettings, known: Language | None = None) -> tuple[Language, Batches]:
        """The language, learnt from the training rows unless it is `known`, and their batches."""
        aligned = [align(item, self.labels, settings.slots) for item in self.training]
        if not any(item.found for item in aligned):
            raise UserError(f"No keyword occurs in its own row's text, such as: {self.training[0]}. Check the columns.")
        if known:
            vocabulary = known.vocabulary
        else:
            fragments = [fragment for item in aligned for fragment in item.fragments()]
            vocabulary = Vocabulary.learn(fragments, settings.vocabulary_merges)
        examples = Examples.encode(aligned, vocabulary)
        language = known or Language(
            vocabulary, self.labels, settings.max_length or _length_limit(examples.lengths), _unwritten(examples)
        )
        if cut := int((examples.lengths > language.max_length).sum()):
            log.warning("Cut %d of the texts at %d tokens (--max_length).", cut, language.max_length)
        return language, Batches(examples, settings, language.max_length)


def usable_items(file: ItemFile, labels: Labels) -> list[Item]:
    """The rows that have a text and a valid request. The others are counted and reported."""
    items, skipped = [], defaultdict(list)
    for row, item in zip(file.table.rows, labels.requests(file), strict=True):
        if problem := item.problem() or _text_problem(item.text):
            skipped[problem].append(row.line)
        else:
            items.append(item)
    for problem, lines in skipped.items():
        shown = ", ".join(map(str, lines[:5])) + ", ..." * (len(lines) > 5)
        log.warning("Skipped %d of the rows in %s for %s (line %s).", len(lines), file.table.path, problem, shown)
    return items


def _text_problem(text: str) -> str | None:
    if len(text) > _MAX_TEXT_CHARS:
        return f"a text of more than {_MAX_TEXT_CHARS:,} characters"
    return None if PLACEHOLDER.sub("", text).strip() else "no text"


def _length_limit(lengths: np.ndarray) -> int:
    """Room for every text but an outlier, which would widen each row of each batch."""
    return int(min(lengths.max(), max(64, 1.5 * np.percentile(lengths, 99)), MAX_LENGTH))


def _unwritten(examples: Examples) -> list[int]:
    unused = np.bincount(examples.tokens, minlength=examples.vocabulary_size)[: examples.vocabulary_size] == 0
    unused[:RESERVED] = np.arange(RESERVED) != END
    return np.flatnonzero(unused).tolist()
