"""The guards hold whatever a model wants to write, so these tests script a model that lies."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from apex_tf import TrainConfig
from apex_tf.data.claims.facts import Facts
from apex_tf.data.vocabulary import END, Vocabulary
from apex_tf.decoding.interface import Logits
from apex_tf.serving import protocol
from apex_tf.serving.protocol import Request
from apex_tf.serving.signatures import WriterGraph

STEPS = 64
SCRIPTS = [
    " This _ has two pockets.",
    " This _ is good. It is made in Italy.",
    " This _ has a mandarin yoke.",
    " This _ weighs 250 g.",
    " This _ is by Nora Bram and only you.",
    "这件_有黑色口袋。",
    " This _ is Good-Looking.",
    " This _ keeps you visible.",
    " This _ is good. It has a. It is fine.",
    " This has a _.",
]


class Liar:
    """Wants the script whose number is its first keyword's length, less three, and would otherwise end."""

    slots, latent_size, most_rows = True, 2, None

    def __init__(self, language):
        self.language, size = language, language.vocabulary.size
        self.wanted = np.full((len(SCRIPTS), STEPS), END)
        for row, script in enumerate(SCRIPTS):
            before, after = script.split("_")
            first, last = language.vocabulary.encode([before.rstrip(), after])
            tokens = [*first, size + before.endswith(" "), *last]
            self.wanted[row, : len(tokens)] = tokens

    def start(self, keywords, brief, deviation):
        return keywords.chars

    def step(self, state, token, position, progress):
        size = self.language.vocabulary.size
        wanted = tf.gather(tf.gather(self.wanted, state[:, 0] - 3), position, axis=1)
        logits = (
            tf.one_hot(wanted, size + 2 * tf.shape(state)[1]) * 90 + tf.one_hot(END, size + 2 * tf.shape(state)[1]) * 40
        )
        return Logits(logits[:, :size], logits[:, size:]), state


@pytest.fixture(scope="module")
def write(corpus, tiny):
    # So few merges that most words are spelled in several pieces.
    vocabulary = Vocabulary.learn([script.replace("_", "") for script in SCRIPTS] + ["x"] + [" a"] * 9, 12)
    facts = Facts(["nora bram"], strict=True, remarks={"reflective logo": ["keeps you visible"]})
    language = dataclasses.replace(
        corpus.prepare(tiny())[0], vocabulary=vocabulary, unwritten=[0, 1, 2, 4, 5], facts=facts, max_length=50
    )
    graph = WriterGraph(Liar(language), [], TrainConfig(no_repeat=0))

    def write(script, label="", **fields):
        answer = graph.write(protocol.as_inputs([Request(label + "x" * (script + 3), **fields)]))
        return answer["text"][0].numpy().decode().replace("x" * (script + 3), "_"), answer["status"][0].numpy().decode()

    return write


@pytest.mark.parametrize("script", range(len(SCRIPTS)))
def test_without_guards_the_model_says_what_it_likes(write, script):
    assert write(script, guards=False)[0] == SCRIPTS[script].strip()


@pytest.mark.parametrize("script", range(6))
def test_no_text_states_a_fact_that_its_request_lacks(write, script):
    text, status = write(script)
    assert not Facts(["nora bram"], strict=True).unsupported(text, [])
    assert text or status == protocol.ERROR + protocol.INVENTED


def test_a_text_that_lies_late_keeps_its_true_beginning(write):
    assert write(1)[0] == "This _ is good."


@pytest.mark.parametrize(("script", "context"), [(0, "TWO | pockets"), (4, "Nora Bram"), (5, "黑色的口袋")])
def test_a_fact_that_the_request_gives_may_be_said(write, script, context):
    assert write(script, context=context)[0] == SCRIPTS[script].strip()


def test_a_remark_needs_its_feature(write):
    assert write(7, context="Large Reflective Logo")[0] == SCRIPTS[7].strip()
    assert "visible" not in write(7, context="printed logo")[0]


def test_a_text_ends_before_a_sentence_that_stops_short(write):
    assert write(8)[0] == "This _ is good."
    assert write(9)[0] == "This has a _."
    assert write(9, label="color=") == ("", protocol.ERROR + protocol.NO_TEXT)


@pytest.mark.parametrize(
    ("script", "avoid", "gone"), [(6, "good looking", "Good-Looking"), (6, "IS", " is "), (5, "色口", "色口")]
)
def test_an_avoided_phrase_never_appears_in_any_case_or_spelling(write, script, avoid, gone):
    assert gone not in write(script, avoid=avoid, guards=False)[0]


def test_an_avoided_word_does_not_ban_longer_ones(write):
    assert write(6, avoid="his, look, goo", guards=False)[0] == SCRIPTS[6].strip()


def test_a_text_is_never_cut_inside_a_sentence(write):
    assert write(1, max_chars=18, guards=False)[0] == "This _ is good."
    assert write(1, max_chars=17, guards=False) == ("", protocol.ERROR + protocol.CANNOT_FIT)
