"""Subword pieces, and the token ids that models and the decoder share.

Ids below the vocabulary's size are pieces. Above it each keyword of a request has two: `size + 2 * k` is keyword k,
and `size + 2 * k + 1` is keyword k after a space.
"""

import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Self

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from apex_tf.data.items import sampled
from apex_tf.data.scripts import UNSPACED
from apex_tf.errors import UserError

PAD, UNKNOWN, START, END, SLOT, SPACED_SLOT = range(6)
RESERVED = 6

# What corpora put in place of a word. It becomes UNKNOWN, which no loss rewards and the decoder never picks.
# BRAND next to another word in capitals is a shop shouting BRAND NEW.
PLACEHOLDER = re.compile(r"(?i:<unk>|_num_)|(?<![A-Za-z])(?<![A-Z]{2} )(?:BRAND)+(?![A-Za-z]|[ -][A-Z]{2})")
SPACED_START = f"^([^{UNSPACED}])"
_spaced_start = re.compile(SPACED_START).match
_SAMPLE = 200_000  # Fragments. More would only slow the learning down.
_STRAIGHT = {"‘": "'", "’": "'", "“": '"', "”": '"'}  # A byte-level vocabulary has no whole piece for a curly quote.
_CHECKED, _MOST_UNKNOWN = 20_000, 0.03  # Fragments, and a share of their characters.


class Vocabulary:
    def __init__(self, proto: bytes, size: int | None = None) -> None:
        """Pieces from `size` on can be read in a keyword, but not written."""
        self.proto = proto
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=proto)
        self.size: int = size or len(self._processor)
        # A model sees this many of a keyword's pieces; a slot writes all. A pretrained one goes by the last word.
        self.keyword_pieces = 6 if self.size == len(self._processor) else 16

    @classmethod
    def learn(cls, fragments: Sequence[str], merges: int, plain: Mapping[str, str] = {}) -> Self:
        """`plain` has characters to read as others."""
        sample = sampled(fragments, _SAMPLE)
        proto = io.BytesIO()
        alphabet = len(set().union(*sample)) + 1
        with tempfile.NamedTemporaryFile("w") as rules:
            # Case, spaces and full-width punctuation stay as they are. The usual rule, tab to space, never applies:
            # with no rule at all, the graph's tokenizer prints a notice each time it loads.
            lines = (f"{ord(odd):X}\t{ord(usual):X}" for odd, usual in {"\t": " ", **plain}.items())
            print(*lines, sep="\n", file=rules, flush=True)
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
        model = ModelProto.FromString(proto.getvalue())
        model.normalizer_spec.ClearField("normalization_rule_tsv")  # A temporary file's name.
        return cls(model.SerializeToString())

    @classmethod
    def borrowed(cls, ranks: Mapping[str, int], fragments: Sequence[str], words: Iterable[str]) -> "Vocabulary":
        """A pretrained model's BPE pieces, each with the rank of the merge that makes it.

        A model writes only those of the `fragments`, and the `words` that are one piece: that is most of its speed.
        """
        model = ModelProto.FromString(cls.learn(["a"], 0, _STRAIGHT).proto)
        reserved = {piece.piece for piece in model.pieces[:RESERVED]}
        ranks = {text: rank for text, rank in ranks.items() if text not in reserved and "▁" not in text}

        def of(spellings: Iterable[str], size: int | None = None) -> "Vocabulary":
            del model.pieces[RESERVED:]
            for text in spellings:
                model.pieces.add(piece=text.replace(" ", "▁"), score=-ranks[text])
            return cls(model.SerializeToString(), size)

        whole = of(ranks)
        spellings = whole.spellings()
        used = {spellings[piece] for own in whole.encode(list(set(fragments))) for piece in own}.union(words)
        return of(sorted(ranks, key=lambda text: text not in used), RESERVED + len(used & ranks.keys()))

    def encode(self, fragments: Sequence[str]) -> list[list[int]]:
        return self._processor.encode(list(fragments))

    def require_spelling(self, fragments: Sequence[str]) -> None:
        """For a vocabulary that was made for other texts."""
        sample = sampled(fragments, _CHECKED)
        characters = Counter("".join(sample))
        unknown = [each for each, ids in zip(characters, self.encode(list(characters)), strict=True) if UNKNOWN in ids]
        if (share := sum(characters[each] for each in unknown) / max(characters.total(), 1)) > _MOST_UNKNOWN:
            raise UserError(
                f"The model to start from cannot spell {share:.0%} of these texts' characters, such as "
                f"{''.join(unknown[:8])}. Start from one for their language, or train anew with --config=default."
            )

    def spellings(self, written_only: bool = True) -> list[str]:
        """What each id adds to a text."""
        pieces = self._processor.id_to_piece(list(range(RESERVED, self.size if written_only else len(self._processor))))
        return [""] * RESERVED + [piece.replace("▁", " ") for piece in pieces]


def with_leading_space(text: str) -> str:
    """Gives a first word the pieces that it has anywhere else."""
    return f" {text}" if _spaced_start(text) else text


@lru_cache(maxsize=1 << 15)  # The same few values fill a catalogue.
def keyword_spelling(value: str) -> str:
    """The form in which the keyword encoder reads a keyword."""
    return with_leading_space(value.lower())
