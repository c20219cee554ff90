import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf import Item, UserError
from apex_tf.data.items import as_keywords, join_keywords, split_label


@pytest.mark.parametrize(
    ("typed", "keywords"),
    [
        ("linen | relaxed fit|navy", ("linen", "relaxed fit", "navy")),
        ("linen, relaxed fit,navy", ("linen", "relaxed fit", "navy")),
        ("light, airy | navy", ("light, airy", "navy")),
        ("1,000,000 stitches, 1,5 kg", ("1,000,000 stitches", "1,5 kg")),
        ("宽松，显瘦、高腰", ("宽松", "显瘦", "高腰")),
        (r"A\|X | tee", ("A|X", "tee")),
        (" | linen ||\u00a0navy\n", ("linen", "navy")),
        ("  ", ()),
    ],
)
def test_one_string_splits_as_documented(typed, keywords):
    assert Item(typed).keywords == keywords


@given(st.lists(st.text() | st.text("a|\\, 1")))
def test_any_list_survives_being_joined_into_one_string(parts):
    keywords = as_keywords(parts)
    assert as_keywords(join_keywords(keywords)) == keywords


def test_a_prefix_is_a_label_only_if_it_is_known():
    assert split_label("Material = linen", {"material"}) == ("material", "linen")
    assert split_label("E=mc2", {"material"}) == ("", "E=mc2")


def test_the_limits_of_an_item():
    assert Item(["a" * 200] * 50, ["b"] * 50).problem() is None
    assert Item(context="b").problem() is None
    assert "no keyword" in Item(" | ").problem()
    assert "more than 50" in Item(["a"] * 51).problem()
    assert "200 characters" in Item(["a" * 201]).problem()


def test_an_empty_cell_is_no_keyword_and_a_number_is_one():
    assert Item(["linen", None, float("nan"), 42], context=float("nan")) == Item("linen | 42")


@pytest.mark.parametrize("wrong", [{"material": "linen"}, {"linen", "navy"}, b"linen", [["linen"]]])
def test_another_type_is_refused_and_never_written(wrong):
    with pytest.raises(UserError, match="a string or a list of strings"):
        Item(wrong)
