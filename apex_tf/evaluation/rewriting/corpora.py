"""The public corpora of the rewriting experiments, as the tables that `apex-tf train` and `evaluate` read."""

import csv
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from apex_tf.data.sentences.reading import PAIR
from apex_tf.data.tables.formats import whole_or_nothing
from apex_tf.errors import UserError

Rows = Iterator[Sequence[str]]  # A header, then the rest.

_SENTIMENTS = {"yelp": {"0": "negative", "1": "positive"}, "imdb": {"neg": "negative", "pos": "positive"}}
_YELP_REFERENCES = 4
_GRAMMAR_WORDS = range(3, 16)
_GRAMMAR_SOURCES = 200


class Corpora:
    def __init__(self, folder: Path, out: Path) -> None:
        self.folder, self._out = folder, out

    def file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise UserError(f"{self.folder} lacks {name}. docs/reproducing.md says where the corpora come from.")
        return self.folder / name

    def lines(self, name: str) -> list[str]:
        text = self.file(name).read_text(encoding="utf-8", errors="replace")  # Some Yelp references have stray bytes.
        return [line.strip() for line in text.split("\n") if line.strip()]

    @functools.cache  # noqa: B019 (one for each command)
    def table(self, name: str, split: str) -> Path:
        """`split` is train, dev or test."""
        makers: dict[str, Callable[[], Rows]] = {
            "yelp": lambda: self._sentiment("yelp", split),
            "imdb": lambda: self._sentiment("imdb", split),
            "pairs": lambda: self._shakespeare(split, paired=True, unpaired=False),
            "unpaired": lambda: self._shakespeare(split, paired=False, unpaired=True),
            "shakespeare": lambda: self._shakespeare(split, paired=True, unpaired=True),
            "grammar": lambda: self._grammar(split),
        }
        return _saved(self._out / f"{name}-{split}.csv", makers[name]())

    def yelp_outputs(self) -> dict[str, list[str]]:
        """Each published system's, for the rows of the test table."""
        names = sorted(path.stem for path in self.folder.glob("yelp/system_outputs/*.0"))
        return {name: [line for n in "01" for line in self.lines(f"yelp/system_outputs/{name}.{n}")] for name in names}

    def _sentiment(self, corpus: str, split: str) -> Rows:
        references = range(_YELP_REFERENCES * ((corpus, split) == ("yelp", "test")))
        yield ["text", "sentiment", *(f"reference_{number}" for number in references)]
        for suffix, value in _SENTIMENTS[corpus].items():
            others = (self.lines(f"yelp/references/reference{number}.{suffix}") for number in references)
            for text, *own in zip(self.lines(f"{corpus}/{split}.{suffix}"), *others, strict=True):
                yield [text, value, *own]

    def _shakespeare(self, split: str, paired: bool, unpaired: bool) -> Rows:
        """The direction that is scored is from modern English to the original."""
        name = "valid" if split == "dev" else split
        sides = (self.lines(f"shakespeare/{name}.{style}.nltktok") for style in ("modern", "original"))
        yield ["text", "style", PAIR if split == "train" else "reference"]
        for number, (modern, original) in enumerate(zip(*sides, strict=True)):
            if split == "train":
                yield from ([modern, "modern", str(number) * paired], [original, "original", str(number) * paired])
            else:
                yield [modern, "modern", original]
        if unpaired and split == "train":
            yield from ([line, "original", ""] for line in self.lines("shakespeare/unpaired.original.txt"))

    def _grammar(self, split: str) -> Rows:
        """Short sentences in which the rules find one clause. Those that are scored are spread evenly over Yelp's."""
        from apex_tf.evaluation.rewriting.grammar import Grammar, clauses

        names = [f"yelp/{split}.0", f"yelp/{split}.1"]
        if split == "train":
            names += ["imdb/train.neg", "imdb/train.pos", "shakespeare/train.modern.nltktok"]
        texts = (line.lower() for name in names for line in self.lines(name) if len(line.split()) in _GRAMMAR_WORDS)
        rows = [[text, *found[0]] for text in texts if len(found := list(clauses(text))) == 1]
        yield ["text", *Grammar._fields]
        yield from rows if split == "train" else rows[:: max(len(rows) // _GRAMMAR_SOURCES, 1)][:_GRAMMAR_SOURCES]


def _saved(path: Path, rows: Iterable[Sequence[str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_or_nothing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path
