"""Items as token ids, with each keyword's mentions turned into its slot."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from apex_tf.data.alignment import find_mentions, mention_order
from apex_tf.data.claims.lessons import Lesson
from apex_tf.data.items import split_label
from apex_tf.data.labels import Labels
from apex_tf.data.vocabulary import (
    END,
    KEYWORD_PIECES,
    PAD,
    PLACEHOLDER,
    UNKNOWN,
    Vocabulary,
    keyword_spelling,
    with_leading_space,
)


class Aligned(NamedTuple):
    """An item whose keywords and context are one list: those in the text first, in the text's order."""

    spellings: list[str]
    labels: list[int]
    required: list[bool]  # The item gave it as a keyword, not as context.
    found: int
    parts: list[str | int]  # The text: fragments, and slots as `2 * keyword + has a space before it`.
    keyword_chars: list[int]
    chars: int
    is_reason: bool

    @property
    def mentions(self) -> int:
        return sum(isinstance(part, int) for part in self.parts)

    def fragments(self) -> Iterator[str]:
        """All that the vocabulary has to spell."""
        yield from self.spellings
        for part in self.parts:
            if isinstance(part, str):
                yield from filter(None, PLACEHOLDER.split(part))


def align(lesson: Lesson, labels: Labels, slots: bool) -> Aligned:
    item = lesson.item
    entries = [split_label(entry, labels.ids) for entry in item.keywords + item.context]
    text = with_leading_space(item.text)
    mentions = find_mentions(text, [value for _, value in entries])
    found = mention_order(mentions)
    order = found + [index for index in range(len(entries)) if index not in found]
    parts: list[str | int] = []
    done = 0
    for start, end, keyword in mentions if slots else ():
        spaced = text[done:start].endswith(" ")
        parts += [text[done : start - spaced], 2 * found.index(keyword) + spaced]
        done = end
    return Aligned(
        spellings=[keyword_spelling(entries[index][1]) for index in order],
        labels=[labels.ids.get(entries[index][0], 0) for index in order],
        required=[index < len(item.keywords) for index in order],
        found=len(found),
        parts=[part for part in (*parts, text[done:]) if part != ""],
        keyword_chars=[len(entries[index][1]) for index in order],
        chars=len(item.text),
        is_reason=lesson.is_reason,
    )


@dataclass(frozen=True)
class Examples:
    """Texts and their keywords in flat arrays: example i has `tokens[token_starts[i] : token_starts[i + 1]]`."""

    vocabulary_size: int
    tokens: np.ndarray  # [token]; each text ends with END
    token_starts: np.ndarray  # [example + 1]
    keyword_starts: np.ndarray  # [example + 1]
    pieces: np.ndarray  # [keyword, piece]
    labels: np.ndarray  # [keyword]
    required: np.ndarray  # [keyword]
    found: np.ndarray  # [keyword]
    keyword_chars: np.ndarray  # [keyword]
    chars: np.ndarray  # [example]
    is_reason: np.ndarray  # [example]

    @classmethod
    def encode(cls, items: Sequence[Aligned], vocabulary: Vocabulary) -> Self:
        distinct = list({"", *(fragment for item in items for fragment in item.fragments())})
        ids = dict(zip(distinct, vocabulary.encode(distinct), strict=True))

        def tokens(item: Aligned) -> Iterator[int]:
            for part in item.parts:
                if isinstance(part, int):
                    yield vocabulary.size + part
                    continue
                for index, fragment in enumerate(PLACEHOLDER.split(part)):
                    yield from [UNKNOWN] * (index > 0) + ids[fragment]
            yield END

        texts = [np.fromiter(tokens(item), np.int32) for item in items]
        padding = [PAD] * KEYWORD_PIECES
        return cls(
            vocabulary_size=vocabulary.size,
            tokens=np.concatenate(texts),
            token_starts=np.cumsum([0, *map(len, texts)]),
            keyword_starts=np.cumsum([0, *(len(item.labels) for item in items)]),
            pieces=np.array([(ids[s] + padding)[:KEYWORD_PIECES] for item in items for s in item.spellings], np.int32),
            labels=np.fromiter(itertools.chain.from_iterable(item.labels for item in items), np.int32),
            required=np.fromiter(itertools.chain.from_iterable(item.required for item in items), bool),
            found=np.fromiter((k < item.found for item in items for k in range(len(item.labels))), bool),
            keyword_chars=np.fromiter(itertools.chain.from_iterable(item.keyword_chars for item in items), np.int32),
            chars=np.array([item.chars for item in items], np.int32),
            is_reason=np.array([item.is_reason for item in items], bool),
        )

    def __len__(self) -> int:
        return len(self.token_starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.token_starts)

    @property
    def keyword_counts(self) -> np.ndarray:
        return np.diff(self.keyword_starts)
