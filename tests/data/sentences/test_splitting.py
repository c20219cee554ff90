import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from apex_tf.data.sentences import splitting
from apex_tf.data.sentences.splitting import split_sentences, split_words

PIECES = ["don't", "It’s", "Mr.", "J.", "e.g.", "$4.50", "a@b.co", "<br>", "<b >", "&amp;", "好", "。", "é", "😀", "'s"]
texts = st.lists(st.sampled_from([*PIECES, *" \n\t\u00a0.!?,\"()-'<>aZ7"]), max_size=25).map("".join)


@given(texts)
def test_nothing_is_lost(text):
    assert "".join(split_words(text)) == text
    assert [word for sentence in split_sentences(text) for word in sentence] == split_words(text)


@given(texts)
def test_the_graph_splits_as_training_does(text):
    marked = tf.constant(text)
    for pattern, replacement in splitting.WORD_RULES + splitting.SENTENCE_RULES:
        marked = tf.strings.regex_replace(marked, pattern, replacement)
    sentences = filter(None, marked.numpy().decode().split(splitting.SENTENCE_END))
    assert [sentence.split(splitting.WORD_END)[:-1] for sentence in sentences] == split_sentences(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I won't pay $1,200.50!", "I wo n't pay $1,200.50 !"),
        ("i wo n't , it 's over-priced ...", "i wo n't , it 's over-priced ..."),
        ("O'Neil’s 4K-TV (20%)", "O'Neil ’s 4K-TV ( 20% )"),
        ("See https://a.example/x?y=1.", "See https://a.example/x?y=1 ."),
        ("wasn&#39;t isn´t AT&T {x}", "was n&#39;t is n´t AT&T {x}"),
        ("很好，iPhone", "很 好 ， iPhone"),
    ],
)
def test_ordinary_text_has_the_words_of_a_tokenised_corpus(text, words):
    assert [word.strip() for word in split_words(text)] == words.split()


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. J. Smith was late.| We left at 7.30, e.g. after tea!| why?",
        'He said "no."| Fine...  so be it',
        "Soft\r\nlinen|\nWashes well.|Fades fast",
        "<p>|Soft <b>linen</b>.|</p>",
        "<ul>|<li>|<!-- No. Yes -->|Soft|</li>|</ul>",
        "很好。|不贵！",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(marked):
    assert list(map("".join, split_sentences(marked.replace("|", "")))) == marked.split("|")
