import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf.data.alignment import find_mentions
from apex_tf.data.vocabulary import PLACEHOLDER


@pytest.mark.parametrize(
    ("text", "keywords", "found"),
    [
        ("Linen blend, not linen.", ["linen", "linen blend"], [("Linen blend", 1), ("linen", 0)]),
        ("A tailored coat in red.", ["red"], [("red", 0)]),
        ("İİ red", ["red"], [("red", 0)]),
        ("宽松的a字裙", ["a字", "宽松"], [("宽松", 1), ("a字", 0)]),
        ("A men’s polo shirt", ["Men's", "polo\u00a0 shirt"], [("men’s", 0), ("polo shirt", 1)]),
        ("Only linen and silk by AND", ["AND", "ONLY"], [("AND", 0)]),
        ("From £200", ["£20"], []),
    ],
)
def test_mentions_are_whole_words_longest_first(text, keywords, found):
    assert [(text[start:end], keyword) for start, end, keyword in find_mentions(text, keywords)] == found


@given(st.text("aAb 宽."), st.lists(st.text("ab 宽", min_size=1, max_size=3), max_size=4))
def test_mentions_never_overlap_and_spell_their_keyword(text, keywords):
    done = 0
    for start, end, keyword in find_mentions(text, keywords):
        assert start >= done
        assert text[start:end].lower() == (" ".join(keywords[keyword].split()) or keywords[keyword])
        done = end


def test_a_shop_s_own_capitals_are_no_placeholder():
    assert PLACEHOLDER.findall("BRAND的<UNK>, _num_ from BRAND.") == ["BRAND", "<UNK>", "_num_", "BRAND"]
    assert not PLACEHOLDER.search("BRAND NEW and BRANDED, by OUR BRAND, a brand")
