"""Subword pieces, and the token ids that models and the decoder share.

Ids below the vocabulary's size are pieces. Above it each keyword of a request has two: `size + 2 * k` is keyword k,
and `size + 2 * k + 1` is keyword k after a space.
"""

import io
import re
import tempfile
from collections.abc import Sequence
from typing import Self

import sentencepiece

from apex_tf.data.scripts import UNSPACED

PAD, UNKNOWN, START, END, SLOT, SPACED_SLOT = range(6)
RESERVED = 6
KEYWORD_PIECES = 6  # The model sees this many pieces of a keyword; a slot still writes it whole.

# What corpora put in place of a word. It becomes UNKNOWN, which no loss rewards and the decoder never picks.
# BRAND next to another word in capitals is a shop shouting BRAND NEW.
PLACEHOLDER = re.compile(r"(?i:<unk>|_num_)|(?<![A-Za-z])(?<![A-Z]{2} )(?:BRAND)+(?![A-Za-z]|[ -][A-Z]{2})")
SPACED_START = f"^([^{UNSPACED}])"
_spaced_start = re.compile(SPACED_START).match
_SAMPLE = 200_000  # Fragments. More would only slow the learning down.


class Vocabulary:
    def __init__(self, proto: bytes) -> None:
        self.proto = proto
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=proto)
        self.size: int = len(self._processor)

    @classmethod
    def learn(cls, fragments: Sequence[str], merges: int) -> Self:
        sample = fragments[:: len(fragments) // _SAMPLE + 1]
        proto = io.BytesIO()
        alphabet = len(set().union(*sample)) + 1
        with tempfile.NamedTemporaryFile("w") as rules:
            # Case, spaces and full-width punctuation stay as they are. The one rule, tab to space, never applies:
            # with no rule at all, the graph's tokenizer prints a notice each time it loads.
            print("9\t20", file=rules, flush=True)
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sample),
                model_writer=proto,
                model_type="bpe",
                vocab_size=RESERVED + alphabet + merges,
                hard_vocab_limit=False,
                character_coverage=1.0,
                normalization_rule_tsv=rules.name,
                add_dummy_prefix=False,
                remove_extra_whitespaces=False,
                max_sentence_length=1 << 16,
                pad_id=PAD,
                unk_id=UNKNOWN,
                bos_id=START,
                eos_id=END,
                control_symbols=["<slot>", "<spaced slot>"],
                num_threads=1,
                minloglevel=2,
            )
        return cls(proto.getvalue())

    def encode(self, fragments: Sequence[str]) -> list[list[int]]:
        return self._processor.encode(list(fragments))

    def spellings(self) -> list[str]:
        """What each id adds to a text."""
        pieces = self._processor.id_to_piece(list(range(RESERVED, self.size)))
        return [""] * RESERVED + [piece.replace("▁", " ") for piece in pieces]


def with_leading_space(text: str) -> str:
    """Gives a first word the pieces that it has anywhere else."""
    return f" {text}" if _spaced_start(text) else text


def keyword_spelling(value: str) -> str:
    """The form in which the keyword encoder reads a keyword."""
    return with_leading_space(value.lower())
