import itertools
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf import UserError
from apex_tf.data.batches import ANY_ORDER, CONTEXT
from apex_tf.data.corpus import Corpus
from apex_tf.data.items import Item, wording
from apex_tf.data.packing import Shape, pack
from apex_tf.data.reading import read_items
from apex_tf.data.vocabulary import START


@pytest.fixture
def split(tmp_path, tiny):
    def split(rows):
        (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"keywords": k, "text": t}) for k, t in rows))
        return Corpus.split(read_items(tmp_path / "a.jsonl", tiny()), tiny(validation_share=0.1))

    return split


def shirts(count, words=1):
    return [("shirt", f"A shirt number {index}{' so nice' * words}.") for index in range(count)]


def test_validation_shares_no_text_with_training(split):
    corpus = split(shirts(100) + [(keywords, text.upper() + "!") for keywords, text in shirts(100)])
    assert len(corpus.validation) == 20
    assert not {wording(item.text) for item in corpus.validation} & {wording(item.text) for item in corpus.training}


def test_skipped_rows_are_counted_with_their_lines(split, caplog):
    corpus = split([("", "No keywords."), ("a", ""), ("a", "<UNK>"), *shirts(60)])
    assert len(corpus.training + corpus.validation) == 60
    assert "Skipped 1 of the rows" in caplog.text
    assert "for no text (line 2, 3)" in caplog.text


def test_too_few_different_texts_are_refused(split):
    with pytest.raises(UserError, match="has 10 different texts"):
        split(shirts(10) * 10)


def test_long_descriptions_are_not_cut_but_an_outlier_is_and_is_counted(split, tiny, caplog):
    language, _ = split(shirts(300, words=150)).prepare(tiny())
    assert language.max_length > 300
    assert "Cut" not in caplog.text
    language, _ = split([*shirts(300), ("shirt", "shirt" + " so nice" * 500)]).prepare(tiny())
    assert language.max_length == 64
    assert "Cut 1 of the texts at 64 tokens" in caplog.text


@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 12)), min_size=1, max_size=150))
def test_packing_places_each_text_once_within_the_shape(sizes):
    lengths, counts = np.array(sizes).T
    shape = Shape.fit(lengths, counts, 8)
    rows = list(pack(range(len(sizes)), lengths, counts, shape))
    assert sorted(itertools.chain(*rows)) == list(range(len(sizes)))
    for row in rows:
        assert (lengths[row].sum(), counts[row].sum(), len(row)) <= shape[1:]
        assert counts[row].sum() <= shape.keywords


def test_batches_spell_their_texts_and_number_keywords_in_the_text_s_order(corpus, tiny):
    language, batches = corpus.prepare(tiny(guards=False, reason_rate=0))
    size, spellings, skeletons = language.vocabulary.size, language.vocabulary.spellings(), Counter()
    for batch in batches.once():
        for row, text in zip(*np.nonzero(batch.texts), strict=True):
            mine = batch.owner[row] == text + 1
            targets = batch.targets[row, mine]
            assert batch.inputs[row, mine].tolist() == [START, *targets[:-1]]
            chars = [
                len(spellings[t]) if t < size else batch.keywords.chars[row, (t - size) // 2] + (t - size) % 2
                for t in targets
            ]
            assert batch.brief.max_chars[row, text] == 0 or batch.brief.max_chars[row, text] >= sum(chars) - 1
            mentioned = list(dict.fromkeys((targets[targets >= size] - size) // 2))
            assert set(batch.keywords.owner[row, mentioned]) == {text + 1}
            ranks = [order for order in batch.keywords.order[row, mentioned] if order not in (CONTEXT, ANY_ORDER)]
            assert ranks == list(range(1, len(ranks) + 1))
            skeletons["".join(spellings[t] if t < size else " " * ((t - size) % 2) + "_" for t in targets)] += 1
    assert skeletons.total() == len(corpus.training)
    assert " _ suits this _ well. It has a _." in skeletons


def test_a_step_s_batch_depends_only_on_the_seed_and_the_step(corpus, tiny):
    _, batches = corpus.prepare(tiny())
    step = batches.steps_per_epoch + 3
    unbroken = next(itertools.islice(batches.shuffled(7), step, None))
    np.testing.assert_equal(next(batches.shuffled(7, step)), unbroken)
    assert not np.array_equal(next(batches.shuffled(8, step)).targets, unbroken.targets)
    assert (unbroken.owner > 0).mean() > 0.85


@pytest.mark.parametrize(
    ("preset", "keywords", "context"),
    [
        ("default", ("name=Zizzi", "area=riverside"), ("kids=yes", "price=low")),
        ("paper", ("area=riverside", "name=Zizzi", "price=low"), ("kids=yes",)),
    ],
)
def test_a_model_that_knows_no_free_order_gets_attributes_as_its_texts_usually_had_them(
    tiny, tmp_path, preset, keywords, context
):
    rows = [
        f'"name[Inn {n}], kids[yes], price[{price}], area[centre]",In the centre Inn {n} is {word} and welcomes all.'
        for n, (price, word) in enumerate([("low", "low priced"), ("high", "dear"), ("high", "costly")] * 20)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["mr,ref", *rows]))
    labels = Corpus.split(read_items(tmp_path / "a.csv", tiny()), tiny(preset)).labels
    asked = Item((), ["name=Zizzi", "kids=yes", "price=low", "area=riverside"])
    assert labels.parted(asked) == Item(keywords, context)
    assert labels.parted(Item((), ["price=high"])).keywords == ()
