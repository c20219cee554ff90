import csv
import itertools
from collections import Counter

import numpy as np
import pytest

from apex_tf import TrainConfig, UserError
from apex_tf.data.sentences.batches import SentenceBatches
from apex_tf.data.sentences.corpus import SentenceCorpus
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.data.sentences.splitting import split_words
from apex_tf.data.sentences.words import NUMBER, Words
from apex_tf.data.vocabulary import END, UNKNOWN

CONFIG = TrainConfig.preset("rewriter")
ROWS = [[f"Thing {n} was {'good' if n % 2 else 'bad'}.", "pos" if n % 2 else "neg"] for n in range(80)]


@pytest.fixture
def corpus_of(tmp_path):
    def read(rows, columns=(), encoding="utf-8", **dialect):
        with (tmp_path / "rows.csv").open("w", newline="", encoding=encoding) as file:
            csv.writer(file, **dialect).writerows(rows)
        return SentenceCorpus.split(read_labelled(tmp_path / "rows.csv", "", columns), CONFIG)

    return read


def sentences(corpus):
    return {
        ("".join(words).strip(), labels) for group in corpus.training + corpus.validation for words, labels in group
    }


def test_a_file_as_people_save_it_is_the_same_corpus(corpus_of):
    untidy = [[f" {text} ", label.upper() if n % 3 else f" {label}"] for n, (text, label) in enumerate(ROWS)]
    saved = corpus_of([["Reviews, May"], [], ["Text", "Tone "], *untidy, ["", ""]], ["tone"], "utf-16", delimiter=";")
    assert saved.fingerprint() == corpus_of([["text", "tone"], *ROWS]).fingerprint()


def test_a_missing_or_mistyped_label_is_unknown_and_each_sentence_has_its_row_s(corpus_of, caplog):
    odd = [["One. Two!", "pos"], ["Empty.", ""], ["Null.", "NaN"], ["Typo.", "psitive"]]
    corpus = corpus_of([["text", "tone"], *ROWS, *odd])
    assert sentences(corpus) > {("One.", (2,)), ("Two!", (2,)), ("Empty.", (0,)), ("Null.", (0,)), ("Typo.", (0,))}
    assert "tone=psitive" in caplog.text


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        ([["body text", "tone"], *ROWS], [], "no text column. It has: body text, tone"),
        ([["text", "tone"], *ROWS], ["mood"], "no column mood. It has: text, tone"),
        ([["text", "tone", "id"], *ROWS], [], "Name the columns that hold labels"),
        ([["text", "tone"], *ROWS], ["text"], "cannot be one of"),
        ([["text", "tone"], *ROWS[::2]], [], r"tone has 1 such. Its most frequent: 'neg' \(40\)"),
        ([["text", "tone", "pair"], *([*row, "yes"] for row in ROWS)], [], "80 rows have pair 'yes'"),
        ([["text", "tone"], *ROWS[:30]], [], "too few to learn from"),
    ],
)
def test_a_file_that_cannot_teach_is_refused_with_its_cause(corpus_of, rows, columns, message):
    with pytest.raises(UserError, match=message):
        corpus_of(rows, columns)


@pytest.mark.parametrize("both", [True, False])
def test_rows_that_share_an_id_are_pairs_and_are_held_out_together(corpus_of, both):
    rows = [[f"Thing {n} is {word}.", word, str(n)] for n in range(60) for word in ("old", "new")]
    corpus = corpus_of([["text", "tone", "pair"], *rows])
    assert {len(group) for group in corpus.training + corpus.validation} == {2}
    _, batches = corpus.prepare(TrainConfig.preset("rewriter", both_directions=both))
    labels = np.concatenate([np.hstack([each.labels for each in batch.pair]) for batch in batches.once()])
    found = Counter(map(tuple, labels[labels.any(1)].tolist()))
    assert found == dict.fromkeys([(2, 1), (1, 2)] if both else [(2, 1)], len(corpus.training))


def test_a_corpus_with_pairs_is_validated_on_some(corpus_of):
    for start in range(0, 30, 6):
        rows = [[*row, str(n // 2) * (start <= n < start + 6)] for n, row in enumerate(ROWS)]
        corpus = corpus_of([["text", "tone", "pair"], *rows])
        assert max(map(len, corpus.validation)) == max(map(len, corpus.training)) == 2


def test_no_number_name_or_symbol_can_be_written():
    words = Words.learn(map(split_words, ["I met Ann (twice) at 5 for five unk, I think."] * 2 + ["rare"]), 100)
    assert set(words.spellings()) == {"", "i", "met", "twice", "at", "for", ",", "think", "."}
    assert words.encode(split_words("rare $9 _num_ ann")) == [UNKNOWN, NUMBER, NUMBER, words.ids["ann"], END]


def test_batches_have_few_shapes_resume_exactly_and_repeat_rare_labels():
    rng = np.random.default_rng(0)
    words = [[7] * length + [END] for length in rng.geometric(0.2, 2000).clip(max=30)]
    labels = np.where(np.arange(2000) < 100, 2, 1)[:, None]
    batches = SentenceBatches(words, labels, None, 16, balance=1)
    run = list(itertools.islice(batches.shuffled(3), 200))
    assert 1 < len({batch.unpaired.words.shape for batch in run}) <= 3
    np.testing.assert_equal(next(batches.shuffled(3, 150)), run[150])
    assert np.mean([batch.unpaired.labels == 2 for batch in run]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([batch.others != batch.unpaired.labels for batch in run]) > 0.99
    assert sum((batch.unpaired.words == END).sum() for batch in batches.once()) == 2000
