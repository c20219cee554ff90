"""What the graph promises whatever the weights: these are random, and so are the rewrites."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apex_tf.data.sentences.corpus import SentenceCorpus
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.models.registry import build
from apex_tf.serving.protocol import NAMES_LOST, Rewrite, as_inputs
from apex_tf.serving.rewriting.graph import RewriterGraph

KEPT = [
    "Zörblatt & Søn",
    "Fresh Food",
    "O'Neil's",
    "$1,200.50",
    "4K",
    "seven",
    "iPhone",
    "blorft",
    "a@b.example",
    "😀",
    "{{ cold }}",
    "dozen",
]
PLAIN = ["the", "food", "was", "cold", ",", "very"]


@pytest.fixture(scope="module")
def untrained(tiny_rewriter, reviews):
    def make(preset, **changes):
        config = tiny_rewriter(preset, **changes)
        language, _ = SentenceCorpus.split(read_labelled(reviews, "", config.attribute_columns), config).prepare(config)
        model, rng = build(config, language), np.random.default_rng(0)
        model.set_weights([weight + rng.normal(0, 0.2, weight.shape) for weight in model.get_weights()])
        model.critic.out.bias.assign([99, 0, 99, 0])  # To it, every sentence is negative and past.
        graph = RewriterGraph(model, config)

        def rewrite(text, choices="sentiment=positive"):
            answer = graph.rewrite(as_inputs([Rewrite(text, choices)]))
            return [answer[name][0].numpy().decode() for name in ("text", "status")]

        return rewrite

    return make


@pytest.fixture(scope="module")
def rewrite(untrained):
    return untrained("rewriter", candidates=1)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(KEPT + PLAIN), min_size=1, max_size=12), st.sampled_from(["", ".", "?!"]))
def test_names_numbers_and_unknown_words_survive_in_order_and_so_does_the_ending(rewrite, parts, ending):
    text, _ = rewrite(f"The food {' '.join(parts)} here{ending}".replace(" ,", ","))
    assert re.findall("|".join(map(re.escape, KEPT)), text) == [part for part in parts if part in KEPT]
    assert re.search("[.,!?]*$", text)[0] == ending
    assert not re.match("[^A-Za-z]*[a-z]", re.sub("(iPhone|blorft|seven|dozen|cold }|a@b|4K).*", "", text))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<p>",
        "<style>p { a: cold. b }</style><!-- The food -->Hm",
        " - ",
        "1.",
        "<b>“Hm?!”</b>\n",
        "• (Hm) 😀 ",
        "<a href='x y'>Hm</a>. Hm",
    ],
)
def test_what_stands_around_a_sentence_stays(rewrite, text):
    rewritten, _ = rewrite(text.replace("Hm", "Zork food"))
    assert re.fullmatch(re.escape(text).replace("Hm", ".*Zork.*"), rewritten, re.DOTALL)


def test_the_status_names_just_the_attributes_that_the_critic_finds_unchanged(rewrite):
    assert rewrite("The food was cold.", "sentiment=positive, tense=past")[1] == "check: sentiment did not change"
    assert rewrite("The food.", "Tense = present|sentiment=positive")[1] == "check: sentiment, tense did not change"
    assert rewrite("Hm.", "tense=past; tense=present")[1] == "error: two values for one attribute"


def test_a_model_that_cannot_copy_says_what_it_lost(untrained):
    text, status = untrained("rewriter_paper")("The food at Zörblatt was cold.")
    assert "Zörblatt" not in text
    assert NAMES_LOST.removeprefix("check: ") in status
