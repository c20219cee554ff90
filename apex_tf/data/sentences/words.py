"""A rewriter's vocabulary: whole words, without their case."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import regex

from apex_tf.data.sentences.splitting import APOSTROPHE, BLANK, CLITIC
from apex_tf.data.vocabulary import END, RESERVED, UNKNOWN

MASK, NUMBER = 4, 5  # Where the writers have their slot tokens.

# These patterns take a word in lower case, and mean the same to RE2.
IS_NUMBER = (
    r"(?s:.*\p{N}.*)|_num_|(?:zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    "|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million)(?:-.*)?"
)
IS_AMOUNT = "one|half|dozen|twice|first|second|third"  # These have other uses, so a model reads them, but they stay.
IS_PAUSE = r"[,.!?;:，。！？；：、]|\.\.\."
IS_PLAIN = rf"[\p{{L}}\p{{M}}]+(?:[-'][\p{{L}}\p{{M}}]+)*|{CLITIC}|{IS_PAUSE}"  # What a model may write or take out.

_PLACEHOLDERS = ("unk", "<unk>")
_MOST_KNOWN = 12_000
is_number, is_pause = regex.compile(IS_NUMBER).fullmatch, regex.compile(IS_PAUSE).fullmatch
_is_plain, _is_clitic = regex.compile(IS_PLAIN).fullmatch, regex.compile(CLITIC).fullmatch
_blanks, _apostrophes = regex.compile(f"^{BLANK}+"), regex.compile(APOSTROPHE)


@functools.lru_cache(1 << 18)
def key_of(word: str) -> str:
    return _apostrophes.sub("'", _blanks.sub("", word)).lower()


@dataclass(frozen=True)
class Words:
    """The most frequent first. A model reads them all, and writes only those whose id is below `size`."""

    listed: Sequence[str]
    size: int
    spaces_clitics: bool  # Whether the corpus has "did n't".

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]], written: int) -> Self:
        counts, inside = Counter[str](), Counter[str]()
        for sentence in sentences:
            counts.update(map(key_of, sentence))
            inside.update(sentence[1:])
        spellings = {key_of(word): _blanks.sub("", word) for word, _ in reversed(inside.most_common())}
        known = [
            key
            for key, count in sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
            if count > 1 and key and key not in _PLACEHOLDERS and not is_number(key)
        ][:_MOST_KNOWN]
        # A word that the corpus nearly always capitalises is a name, and no model may bring one in.
        writable = [key for key in known if _is_plain(key) and not (key[1:] and spellings.get(key, key).istitle())][
            :written
        ]
        chosen = set(writable)
        clitics = Counter[bool]()
        for word, count in inside.items():
            if _is_clitic(key_of(word)):
                clitics[word[0] == " "] += count
        listed = [*writable, *(key for key in known if key not in chosen)]
        return cls(listed, RESERVED + len(writable), clitics[True] > clitics[False])

    @property
    def known(self) -> int:
        return RESERVED + len(self.listed)

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.listed, RESERVED)}

    def spellings(self) -> list[str]:
        """What each id that a model can write adds to a text."""
        return [""] * RESERVED + list(self.listed[: self.size - RESERVED])

    def encode(self, sentence: Sequence[str]) -> list[int]:
        ids = self.ids
        return [ids.get(key) or (NUMBER if is_number(key) else UNKNOWN) for key in map(key_of, sentence) if key] + [END]
