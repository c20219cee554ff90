import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf import Item, UserError
from apex_tf.data.items import as_keywords
from apex_tf.evaluation.order import holds_in_order


def test_a_brand_never_seen_in_training_is_spelled_exactly(writer):
    [text] = writer.write(["brand=Zörblatt & Søn", "linen"])
    assert text.index("Zörblatt & Søn") < text.index("linen")
    assert "brand=" not in text


def test_every_order_is_followed_in_whole_sentences(writer):
    orders = list(itertools.permutations(["product=shirt", "material=linen", "color=navy"]))
    for keywords, result in zip(orders, writer.write_many(orders), strict=True):
        assert holds_in_order(result.text, [keyword.partition("=")[2] for keyword in keywords])
        assert (result.status, result.text[0].isupper(), result.text[-1]) == ("ok", True, ".")


@given(st.lists(st.text(min_size=1) | st.sampled_from(["linen", "🧵", "<unk>", "</s>", "a|b", "1, 2"]), max_size=50))
def test_any_keywords_appear_as_typed_and_in_order(writer, parts):
    keywords = as_keywords(["shirt", *parts])[:50]
    for text in writer.write(keywords, num=2):
        assert holds_in_order(text, keywords)
        assert len(text.splitlines()) == 1


def test_fifty_keywords_all_fit(writer):
    keywords = [f"Word{index}" for index in range(50)]
    assert holds_in_order(writer.write(keywords)[0], keywords)


def test_a_free_order_is_the_model_s_own(writer):
    keywords = ["occasion=travel", "detail=side slits", "product=coat"]
    [text] = writer.write(keywords, order="free")
    assert all(word in text.lower() for word in ("travel", "side slits", "coat"))
    assert writer.write(keywords[::-1], order="free") == [text]


def test_context_informs_the_text(writer):
    assert "teal" in writer.write(["product=coat"], context=["color=teal"])[0].lower()
    assert "coat" in writer.write(context="product=coat")[0]


def test_several_texts_differ_and_begin_with_the_most_likely(writer):
    texts = writer.write("coat | silk | teal", num=8)
    assert len(set(texts)) == 8
    assert texts[:1] == writer.write("coat | silk | teal") == writer.write("coat | silk | teal", diversity=0, seed=5)


def test_a_seed_repeats_its_texts_and_another_gives_others(writer):
    first, again, other = (writer.write("coat | silk | teal", num=4, diversity=1, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_a_row_s_text_is_the_same_alone_or_in_any_batch(writer, corpus):
    items = corpus.training[:600]
    batched = list(writer.write_many(items, diversity=0.8, seed=3))
    assert batched == list(writer.write_many(items, diversity=0.8, seed=3))
    chosen = random.Random(0).sample(range(600), 150)
    differing = [i for i in chosen if writer.write(items[i].keywords, diversity=0.8, seed=3) != batched[i].texts]
    assert len(differing) <= 1  # Rounding may flip a near tie.


def test_a_bad_item_gets_a_reason_and_spoils_no_other(writer):
    bad = [[], ["a"] * 51, ["a" * 201], ["a" * 10_000_000], ["\ud83d"], None, {"keywords": {"a": 1}}]
    *refused, good = writer.write_many([*bad, {"keywords": "coat, silk"}], num=2)
    assert good.texts == writer.write(["coat", "silk"], num=2)
    for result, cause in zip(
        refused,
        ["no keyword", "more than 50", "200 characters", "bytes", "UTF-8", "no keyword", "not a dict"],
        strict=True,
    ):
        assert (result.texts, result.status[:7], cause in result.status) == ([], "error: ", True)
    with pytest.raises(UserError, match="no keyword"):
        writer.write([])


def test_results_stream_from_an_endless_input(writer):
    results = writer.write_many(Item([f"Brand{number}"]) for number in itertools.count())
    assert all(f"Brand{number}" in result.text for number, result in zip(range(300), results, strict=False))


def test_temperature_and_diversity_each_vary_the_text_without_the_other(writer):
    def texts(**options):
        return {writer.write("product=coat | material=silk", seed=seed, **options)[0] for seed in range(30)}

    latent, tokens = texts(diversity=1, temperature=0), texts(diversity=0, temperature=1)
    assert len(texts(diversity=0, temperature=0)) == 1 < len(latent)
    assert len(tokens) > 1
