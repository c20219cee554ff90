import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf import UserError
from apex_tf.data.scripts import split_sentences
from apex_tf.evaluation.order import holds_in_order
from apex_tf.serving import protocol

KEYWORDS, CONTEXT = "color=navy | product=printed shirt | feature=slim fit", "brand=Velox | audience=men"
VALUES = ["navy", "printed shirt", "slim fit"]


def result(writer, keywords=KEYWORDS, context=CONTEXT, **options):
    return next(writer.write_many([{"keywords": keywords, "context": context}], **options))


def test_a_catalogue_s_model_writes_sentences_without_the_facts_of_other_products(shop_writer):
    for text in shop_writer.write(KEYWORDS, CONTEXT, num=8):
        assert not re.search(r"collar|sleeves|hem\b|pocket|zip|\d|[Ww]arranty|Quilo|black|women", text)
        assert re.fullmatch(r"[A-Z].* (is|has|features|this|the) .*\.", text)


@given(
    st.lists(
        st.sampled_from(["MADE", "for men", "Is Made", "velox", "has", "your collection", "from", "."]), max_size=3
    ),
    st.just(0) | st.integers(1, 120),
    st.integers(0, 99),
)
def test_a_text_keeps_avoid_and_max_chars_or_there_is_none(shop_writer, avoid, max_chars, seed):
    [*texts], status = result(shop_writer, avoid=avoid, max_chars=max_chars, seed=seed, diversity=seed % 2)
    assert bool(texts) != status.startswith("error")
    for text in texts:
        assert holds_in_order(text, VALUES)
        assert not max_chars or (len(text) <= max_chars and text.endswith("."))
        assert not any(re.search(rf"(?i)\b{re.escape(phrase)}(?!\w)", text) for phrase in avoid)


def test_limits_that_can_be_met_are_met(shop_writer):
    assert all(result(shop_writer, max_chars=limit).text for limit in (50, 65, 80))
    assert all(result(shop_writer, avoid=words).text for words in ("made", {"Velox", "men"}, "has"))


@pytest.mark.parametrize(
    ("options", "reason"), [({"max_chars": 20}, protocol.CANNOT_FIT), ({"avoid": "SLIM"}, protocol.KEYWORD_AVOIDED)]
)
def test_a_limit_that_cannot_be_met_says_so(shop_writer, options, reason):
    assert result(shop_writer, num=2, **options) == ([], protocol.ERROR + reason)
    with pytest.raises(UserError, match=reason):
        shop_writer.write(KEYWORDS, **options)


@pytest.mark.parametrize("keywords", [["linen"], ["shirt", "long sleeves"]])
def test_a_reason_is_one_sentence(shop_writer, keywords):
    for text in shop_writer.write(keywords, style="reason", num=3):
        assert (len(split_sentences(text)), holds_in_order(text, keywords), text[-1]) == (1, True, ".")


def test_a_keyword_without_a_label_is_known_by_its_last_word(shop_writer):
    labelled = "color=navy | product=wrap shirt | feature=relaxed fit"
    assert shop_writer.write("navy | wrap shirt | relaxed fit") == shop_writer.write(labelled)


def test_keywords_that_overlap_do_not_stutter(shop_writer):
    assert shop_writer.write("linen | linen blend | Linen | shirt")[0].lower().count("linen") == 1


def test_a_fashion_model_says_when_it_is_given_sofas(shop_writer):
    assert result(shop_writer, "color=navy | product=velvet sofa").status == protocol.UNFAMILIAR
    assert "keywords are unlike" in result(shop_writer, "sofa | three-seater | navy").status
    assert result(shop_writer, "color=navy | product=velvet shirt").status == protocol.OK
