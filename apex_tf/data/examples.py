"""Items as token ids, with each keyword's mentions turned into its slot."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from apex_tf.data.alignment import find_mentions, mention_order
from apex_tf.data.claims.lessons import Lesson
from apex_tf.data.items import split_label
from apex_tf.data.labels import Labels
from apex_tf.data.vocabulary import (
    END,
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
    is_terse: bool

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
        is_terse=lesson.is_terse,
    )


@dataclass(frozen=True)
class Examples:
    """Texts and their keywords in flat arrays: example i has `lengths[i]` tokens from `token_starts[i]` on."""

    vocabulary_size: int
    tokens: np.ndarray  # [token]; each text ends with END
    lengths: np.ndarray  # [example]
    keyword_counts: np.ndarray  # [example]
    pieces: np.ndarray  # [keyword, piece]
    labels: np.ndarray  # [keyword]
    required: np.ndarray  # [keyword]
    found: np.ndarray  # [keyword]
    keyword_chars: np.ndarray  # [keyword]
    chars: np.ndarray  # [example]
    is_reason: np.ndarray  # [example]
    is_terse: np.ndarray  # [example]

    @classmethod
    def encode(cls, items: Sequence[Aligned], vocabulary: Vocabulary) -> Self:
        distinct = list({"", *(fragment for item in items for fragment in item.fragments())})
        ids = dict(zip(distinct, vocabulary.encode(distinct), strict=True))
        size, spellings = vocabulary.size, [spelling for item in items for spelling in item.spellings]
        rows = {spelling: row for row, spelling in enumerate(set(spellings))}
        written = {
            fragment: own if max(own, default=0) < size else [piece if piece < size else UNKNOWN for piece in own]
            for fragment, own in ids.items()
            if fragment not in rows or not PLACEHOLDER.search(fragment)
        }

        def tokens(item: Aligned) -> list[int]:
            own: list[int] = []
            for part in item.parts:
                if isinstance(part, int):
                    own.append(size + part)
                elif part in written:  # It has no placeholder.
                    own += written[part]
                else:
                    own += [token for each in PLACEHOLDER.split(part) for token in (UNKNOWN, *written[each])][1:]
            return [*own, END]

        texts = list(map(tokens, items))
        seen = vocabulary.keyword_pieces
        pieces = np.array([(ids[spelling] + [PAD] * seen)[:seen] for spelling in rows])
        return cls(
            vocabulary_size=vocabulary.size,
            tokens=_compact(itertools.chain.from_iterable(texts)),
            lengths=np.array(list(map(len, texts))),
            keyword_counts=np.array([len(item.labels) for item in items]),
            pieces=_compact(pieces)[list(map(rows.__getitem__, spellings))],
            labels=_compact(label for item in items for label in item.labels),
            required=np.fromiter(itertools.chain.from_iterable(item.required for item in items), bool),
            found=np.fromiter((k < item.found for item in items for k in range(len(item.labels))), bool),
            keyword_chars=_compact(chars for item in items for chars in item.keyword_chars),
            chars=_compact(item.chars for item in items),
            is_reason=np.array([item.is_reason for item in items], bool),
            is_terse=np.array([item.is_terse for item in items], bool),
        )

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> Self:
        arrays = [part.arrays() for part in parts]
        return cls(
            parts[0].vocabulary_size, **{name: np.concatenate([own[name] for own in arrays]) for name in arrays[0]}
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def token_starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def keyword_starts(self) -> np.ndarray:
        return np.cumsum(self.keyword_counts) - self.keyword_counts


def _compact(numbers: np.ndarray | Iterable[int]) -> np.ndarray:
    """In 16 bits where they fit, which halves a large corpus's memory."""
    array = numbers if isinstance(numbers, np.ndarray) else np.fromiter(numbers, np.int32)
    return array.astype(np.int16 if array.max() < 2**15 else np.int32)
