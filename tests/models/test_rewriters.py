"""What every rewriter promises, whatever its weights."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from apex_tf.config import REWRITERS
from apex_tf.data.sentences.batches import SentenceBatch, Sentences
from apex_tf.data.sentences.corpus import SentenceCorpus
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.data.sentences.words import MASK, NUMBER
from apex_tf.data.vocabulary import END, PAD, START, UNKNOWN
from apex_tf.decoding import slots
from apex_tf.models.interface import Objective
from apex_tf.models.registry import build
from apex_tf.models.rewriting import editor
from apex_tf.models.rewriting.base import as_keywords
from apex_tf.models.rewriting.editor import align
from apex_tf.models.rewriting.gaps import with_gaps
from apex_tf.training import precision
from apex_tf.training.checkpoints import named_weights

SOURCE = Sentences(tf.constant([[6, 7, 8, 9, END, PAD]]), tf.constant([[1, 3]]))
TARGET = Sentences(tf.constant([[6, 10, 11, 9, 7, END]]), tf.constant([[2, 3]]))
BATCH = SentenceBatch(
    Sentences(tf.constant([[6, 7, END], [8, END, PAD]]), tf.constant([[1, 0], [2, 4]])),
    tf.constant([[2, 0], [1, 4]]),
    (),
)


@pytest.fixture(scope="module")
def made(tiny_rewriter, reviews):
    config = tiny_rewriter()
    language, _ = SentenceCorpus.split(read_labelled(reviews, "", config.attribute_columns), config).prepare(config)

    def make(preset, **changes):
        model, rng = build(tiny_rewriter(preset, dropout=0, **changes), language), np.random.default_rng(0)
        model.set_weights([weight + rng.normal(0, 0.05, weight.shape) for weight in model.get_weights()])
        return model

    return make


@pytest.mark.parametrize("preset", REWRITERS)
def test_a_target_scores_the_same_in_training_as_step_by_step(made, preset, monkeypatch):
    monkeypatch.setattr(editor, "_SKIPPING", 0.0)
    model = made(preset)
    size, keywords = model.language.vocabulary.size, as_keywords(SOURCE.words)
    places = align(SOURCE.words, TARGET.words)[0].numpy() if model.slots else [-1] * 6
    tokens = [word if at < 0 else size + 2 * at for word, at in zip(TARGET.words[0].numpy(), places, strict=True)]
    progress = slots.progress(keywords.order, keywords.owner > 0, keywords.owner < 0)
    state, total = model.start(keywords, TARGET.labels, None), 0.0
    for last, token in zip([START, *tokens], tokens, strict=False):
        logits, state = model.step(state, tf.constant([last], tf.int32), None, progress)
        total -= float(tf.nn.log_softmax(tf.concat(logits, 1))[0, token])
    forced = model.surprise(SOURCE.words, TARGET)
    assert float(tf.reduce_sum(forced)) == pytest.approx(total, rel=1e-4)
    assert len(named_weights(model)) == len(model.trainable_variables)


@pytest.mark.parametrize("preset", REWRITERS)
def test_in_16_bits_each_phase_reaches_all_its_weights_and_all_weights_have_a_phase(made, preset):
    with precision.layers_in("bfloat16"):
        model = made(preset)
    for phase in model.phases():
        with tf.GradientTape() as tape:
            losses = phase.losses(BATCH, tf.constant(1, tf.uint32))
            loss = losses.loss if isinstance(losses, Objective) else losses.reconstruction + losses.other
        gradients = tape.gradient(loss, [variable.value for variable in phase.variables])
        assert all(np.isfinite(tf.convert_to_tensor(gradient)).all() for gradient in gradients)
    assert {id(each) for phase in model.phases() for each in phase.variables} == set(map(id, model.weights))


def test_the_paper_s_gate_mixes_the_two_codes_coordinate_by_coordinate(made, monkeypatch):
    def code(content_loss):
        model, seen, codes = made("rewriter_paper", content_loss=content_loss, adversarial_weight=0), [], iter([1, 2])
        states = model.states
        monkeypatch.setattr(model, "sample", lambda *_: BATCH.unpaired)
        monkeypatch.setattr(model, "encode", lambda *_: tf.fill([2, 32], float(next(codes))))
        monkeypatch.setattr(model, "states", lambda z, *rest: seen.append(z) or states(z, *rest))
        model.phases()[1].losses(BATCH, 1)
        return seen[0].numpy()

    assert (set(code("autoencoding").flat), set(code("backtranslation").flat)) == ({1}, {2})
    assert all(8 <= (row == 1).sum() == 32 - (row == 2).sum() <= 24 for row in code("interpolated"))


def test_the_paper_s_discriminator_has_three_terms_and_counts_the_real_one_twice(made, monkeypatch):
    model = made("rewriter_paper")
    # Real states score 1, sampled ones -2, and the first attribute's first value adds 0.5.
    reads = tf.constant([[1.0, 0.5, 0, 0, 0]] * 2 + [[-2.0, 0.5, 0, 0, 0]] * 2)
    monkeypatch.setattr(model.discriminator, "read", lambda *_: reads)

    def row(own, other):
        d = 1 / (1 + np.exp(-np.array([1 + own, -2 + other, 1 + other])))
        return -(2 * np.log(d[0]) + np.log(1 - d[1]) + np.log(1 - d[2]))

    assert float(model.phases()[2].losses(BATCH, 1).loss) == pytest.approx((row(0.5, 0) + row(0, 0.5)) / 2, rel=1e-5)


def padded(words):
    return tf.constant([[*words, END] + [PAD] * (9 - len(words))])


sentences = st.lists(st.sampled_from([UNKNOWN, NUMBER, 6, 7, 8, 9]), max_size=9)


@settings(max_examples=50)
@given(sentences, sentences)
def test_a_word_is_copied_at_most_once_and_only_to_its_like(source, target):
    places = align(padded(source), padded(target))[0].numpy()
    copies = [(target[time], source[place]) for time, place in enumerate(places) if place >= 0]
    assert all(written == read for written, read in copies)
    assert len(set(places) - {-1}) == len(copies)
    assert [*align(padded(source), padded(source))[0].numpy()[: len(source)]] == [*range(len(source))]


@settings(max_examples=50)
@given(sentences, st.integers(0, 999))
def test_gaps_keep_the_order_and_never_take_a_number_or_an_unknown_word(words, seed):
    gapped = with_gaps(padded(words), tf.ones([1, 10]), tf.constant([seed]))
    left = [
        (word, at) for word, at in zip(*(each[0].numpy() for each in gapped), strict=True) if word not in (PAD, MASK)
    ]
    assert left == [([*words, END][at], at) for at in sorted({at for _, at in left})]
    assert [word for word, _ in left if word < 6] == [*(word for word in words if word < 6), END]
    assert (len(left) <= len(words)) == any(word >= 6 for word in words)
