"""What every model promises."""

import numpy as np
import pytest
import tensorflow as tf

from apex_tf.data.batches import Brief, Keywords
from apex_tf.decoding import slots
from apex_tf.layers.attention import mask_bias
from apex_tf.layers.latent import Gaussian
from apex_tf.models.pretrained.presets import arrays_of, pieces_of
from apex_tf.models.registry import build
from apex_tf.training import precision
from apex_tf.training.checkpoints import named_weights

BRIEFED = {"length_rate": 0.7, "reason_rate": 1}
MODELS = {
    "default": BRIEFED,
    "paper": {**BRIEFED, "key_value_heads": 2, "text_layers": 1},
    "pretrained": {**BRIEFED, "pretrained": "gpt2"},
    "llama": {"pretrained": "llama"},
    "seq2seq": {},
    "dpgan": {},
    "expansionnet": {},
}


@pytest.fixture(scope="module")
def made(tiny, corpus, presets):
    """Gives a model with random weights, its config and a batch."""
    models = {}

    def make(preset):
        if preset not in models:
            config = tiny(preset.replace("llama", "pretrained"), **MODELS[preset], decoder_layers=2, batch_size=4)
            source = presets.get(config.pretrained)
            language, batches = corpus.prepare(config, pieces=source and pieces_of(source))
            model = build(config, language, source and arrays_of(source, language.vocabulary))
            rng = np.random.default_rng(0)
            for weight in model.trainable_variables:
                weight.assign_add(rng.normal(0, 0.05, weight.shape))
            models[preset] = model, config, tf.nest.map_structure(tf.constant, next(batches.shuffled(0)))
        return models[preset]

    return make


def surprise_step_by_step(model, batch, row, text):
    size, mine = model.language.vocabulary.size, batch.keywords.owner[row] == text
    keywords = Keywords(*(field[row][mine][None] for field in batch.keywords))._replace(
        owner=tf.cast(mine[mine], "int32")[None]
    )
    shift = 2 * int(np.argmax(mine))
    inputs, targets = (ids[row][batch.owner[row] == text].numpy() for ids in (batch.inputs, batch.targets))
    inputs, targets = (np.where(ids >= size, ids - shift, ids) for ids in (inputs, targets))
    brief = Brief(*(field[row, text - 1][None, None] for field in batch.brief))
    state, placed, total = model.start(keywords, brief, tf.zeros([1, model.latent_size])), keywords.owner < 0, 0.0
    for position, (token, target) in enumerate(zip(inputs, targets, strict=True)):
        placed |= slots.keyword_of(token, size) == tf.range(placed.shape[1])
        progress = slots.progress(keywords.order, keywords.owner > 0, placed)
        (logits, slot_logits), state = model.step(state, tf.constant([token]), tf.constant(position), progress)
        if model.slots:
            logits = tf.concat([logits, slot_logits + slots.per_slot(mask_bias(progress.allowed))], 1)
        total -= float(tf.nn.log_softmax(logits)[0, target])
    return total


@pytest.mark.parametrize("preset", MODELS)
def test_texts_packed_for_training_score_the_same_as_each_alone_step_by_step(made, preset, monkeypatch):
    # A z that is always zero, so that both ways of reading a text get the same one.
    monkeypatch.setattr(Gaussian, "sample", lambda self, _: tf.zeros_like(self.mean))
    model, _, batch = made(preset)
    texts = [(row, column + 1) for row, column in zip(*np.nonzero(batch.texts), strict=True)]
    losses = model.validation_losses(batch, tf.constant(0))
    assert losses.texts == len(texts) > len(batch.texts)
    alone = sum(surprise_step_by_step(model, batch, row, text) for row, text in texts)
    assert float(losses.reconstruction) == pytest.approx(alone, rel=1e-4)


@pytest.mark.parametrize("preset", MODELS)
def test_a_checkpoint_names_every_weight(made, preset):
    model, _, _ = made(preset)
    assert len(named_weights(model)) == len(model.trainable_variables)


@pytest.mark.parametrize("preset", ["seq2seq", "dpgan", "expansionnet"])
def test_a_baseline_cannot_read_the_order_off_its_keywords(made, preset):
    model, _, batch = made(preset)
    turned = Keywords(*(field[:, ::-1] for field in batch.keywords._replace(order=batch.keywords.order * 0)))
    as_given, blind = (model.validation_losses(each, 0) for each in (batch, batch._replace(keywords=turned)))
    assert float(blind.reconstruction) == pytest.approx(float(as_given.reconstruction), rel=1e-6)


@pytest.mark.parametrize("preset", ["seq2seq", "dpgan", "expansionnet"])
def test_a_baseline_computes_the_same_in_16_bits(made, preset):
    model, config, batch = made(preset)
    with precision.layers_in("bfloat16"):
        half = build(config, model.language)
    half.set_weights(model.get_weights())
    full, rounded = (float(each.validation_losses(batch, 0).reconstruction) for each in (model, half))
    assert rounded == pytest.approx(full, rel=0.02)
