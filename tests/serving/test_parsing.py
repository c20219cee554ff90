import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from apex_tf.data.batches import ANY_ORDER, CONTEXT
from apex_tf.data.items import as_keywords
from apex_tf.data.vocabulary import keyword_spelling
from apex_tf.serving.parsing import RequestParser, split_lists
from apex_tf.serving.rendering import joined, render


@pytest.fixture(scope="module")
def language(corpus, tiny):
    return corpus.prepare(tiny())[0]


@given(st.lists(st.text() | st.text("a1,，|\\ =\n\u3000\1"), min_size=1, max_size=3))
def test_the_graph_splits_a_string_as_python_does(strings):
    keywords, source = split_lists(tf.constant(strings))
    expected = [(index, keyword) for index, string in enumerate(strings) for keyword in as_keywords(string)]
    assert list(zip(source.numpy(), map(bytes.decode, keywords.numpy()), strict=True)) == expected


def test_the_graph_reads_a_request_as_training_does(language):
    keywords, context = tf.constant(["COLOR = Sky Blue | E=mc2", "linen"]), tf.constant(["fit=slim", ""])
    parsed = RequestParser(language)(keywords, context, tf.constant(["", ""]), tf.constant([False, True]), [])
    assert parsed.values.numpy().tolist() == [[b"Sky Blue", b"E=mc2", b"slim"], [b"linen", b"", b""]]
    assert parsed.keywords.label[0].numpy().tolist() == [language.labels.ids["color"], 0, language.labels.ids["fit"]]
    assert parsed.keywords.order.numpy().tolist() == [[1, 2, CONTEXT], [ANY_ORDER, 0, 0]]
    [pieces] = language.vocabulary.encode([keyword_spelling("Sky Blue")])
    assert parsed.keywords.pieces[0, 0].numpy().tolist() == (pieces + [0] * 6)[:6]


@pytest.mark.parametrize(
    ("keywords", "context", "values"),
    [
        ("linen | shirt | linen blend | Linen", "", ["linen blend", "shirt"]),
        ("material=linen | Linen", "LINEN | blend", ["linen", "blend"]),
        ("裙 | 黑色 | 连衣裙", "", ["连衣裙", "黑色"]),
        ("red | tailored | 20 | 200", "", ["red", "tailored", "20", "200"]),
        ("iron | non-iron | 5 | 5.5 | S | men's", "", ["iron", "non-iron", "5", "5.5", "S", "men's"]),
        ("color=navy | brand=Old Navy", "", ["navy", "Old Navy"]),
        ("silk", "silk scarf", ["silk", "silk scarf"]),
    ],
)
def test_keywords_that_overlap_become_one(language, keywords, context, values):
    parsed = RequestParser(language)(*map(tf.constant, ([keywords], [context], [""], [False])), [])
    assert [value.decode() for value in parsed.values[0].numpy()] == values


@pytest.mark.parametrize(
    ("parts", "keywords", "text"),
    [
        ([1, " is", 3, ".", 1], ["écru", "navy"], "Écru is navy. Écru"),
        ([1, ".", 3, ".", 5], ["iPhone", "ßeta", "👕"], "iPhone. ßeta. 👕"),
        ([" is", 0, "s", 2, "."], ["linen", "-ish"], "is linen s-ish."),
        ([0, 2, 4], ["宽松", "a字", "裙"], "宽松a字裙"),
        ([1, 3], ["navy blue", "blue shirt"], "Navy blue shirt"),
        ([" from", " the", 1, " is", 3, "."], ["The Mill", "Acme Inc."], "from The Mill is Acme Inc."),
    ],
)
def test_a_keyword_is_rendered_as_typed_and_never_runs_into_a_word(language, parts, keywords, text):
    vocabulary = language.vocabulary
    tokens = [
        t
        for part in parts
        for t in ([vocabulary.size + part] if isinstance(part, int) else vocabulary.encode([part])[0])
    ]
    assert joined(render(tf.constant([tokens]), tf.constant([keywords]), vocabulary).parts).numpy()[0].decode() == text
