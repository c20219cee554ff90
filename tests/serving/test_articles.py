import pytest
import tensorflow as tf

from apex_tf.serving.articles import agree_articles, needless_articles

ENGLISH = ["", " a", " an", " the", " A", " An", "."]


def before(keyword, *written, spellings=ENGLISH):
    tokens = tf.constant([[*map(spellings.index, written), len(spellings) + 1]])
    return spellings[agree_articles(tokens, tf.constant([[keyword]]), spellings)[0, -2]]


@pytest.mark.parametrize(
    ("keyword", "article"),
    [("Korean", " a"), ("silk", " a"), ("overcoat", " an"), ("Irish", " an"), ("updated", " an")],
)
def test_the_article_fits_the_keyword(keyword, article):
    assert before(keyword, " a") == before(keyword, " an") == article
    assert before(keyword, " A") == before(keyword, " An") == before(keyword, " the", ".", " A") == article.title()


@pytest.mark.parametrize("keyword", ["unisex", "hourglass", "XL", "LED", "European", "one-piece", "8-pack"])
def test_where_the_spelling_does_not_tell_the_model_s_choice_stands(keyword):
    assert (before(keyword, " a"), before(keyword, " an")) == (" a", " an")


def test_a_grade_and_another_language_are_left_alone():
    assert before("alpaca", " the", " A") == " A"
    assert before("Ancona", " a", spellings=["", " a", " an"]) == " a"


@pytest.mark.parametrize(
    ("keyword", "then", "goes"),
    [
        ("invisible zippers", ".", True),
        ("invisible zippers", "another keyword", False),
        ("a light drape", ".", True),
        ("pair of jeans", ".", False),
        ("wrap dress", ".", False),
        ("waxed canvas", ".", False),
        ("sports", ".", False),
    ],
)
def test_a_plural_keyword_loses_its_article(keyword, then, goes):
    tokens = tf.constant([[ENGLISH.index(" an"), len(ENGLISH) + 1, [*ENGLISH, then].index(then)]])
    assert needless_articles(tokens, tf.constant([[keyword]]), ENGLISH).numpy().tolist() == [[goes, False, False]]
