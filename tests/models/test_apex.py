import numpy as np
import pytest
import tensorflow as tf

from apex_tf.data.batches import Brief, Keywords
from apex_tf.decoding import slots
from apex_tf.layers.attention import mask_bias
from apex_tf.layers.latent import Gaussian
from apex_tf.models.apex import Apex, _favour_typical


@pytest.fixture(params=[{}, {"preset": "paper", "key_value_heads": 2, "text_layers": 1}], ids=["default", "paper"])
def model_and_batch(request, tiny, corpus, monkeypatch):
    """Random weights, and a z that is always zero, so that both ways of reading a text get the same one."""
    monkeypatch.setattr(Gaussian, "sample", lambda self, _: tf.zeros_like(self.mean))
    config = tiny(**request.param, decoder_layers=2, batch_size=4, length_rate=0.7, reason_rate=1)
    language, batches = corpus.prepare(config)
    model = Apex(config, language, config.slots)
    rng = np.random.default_rng(0)
    model.set_weights([weight + rng.normal(0, 0.05, weight.shape) for weight in model.get_weights()])
    return model, tf.nest.map_structure(tf.constant, next(batches.shuffled(0)))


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


def test_texts_packed_for_training_score_the_same_as_each_alone_through_the_cache(model_and_batch):
    model, batch = model_and_batch
    texts = [(row, column + 1) for row, column in zip(*np.nonzero(batch.texts), strict=True)]
    losses = model.validation_losses(batch, tf.constant(0))
    assert losses.texts == len(texts) > len(batch.texts)
    alone = sum(surprise_step_by_step(model, batch, row, text) for row, text in texts)
    assert float(losses.reconstruction) == pytest.approx(alone, rel=1e-4)


def test_the_kl_of_two_gaussians():
    posterior = Gaussian(tf.constant([[1.0, 0.0]]), tf.math.log([[1.0, 4.0]]))
    prior = Gaussian(tf.zeros([1, 2]), tf.zeros([1, 2]))
    assert float(posterior.kl_from(prior)[0]) == pytest.approx(0.5 + (4 - 1 - np.log(4)) / 2)


def test_typical_texts_weigh_more_at_the_prior_s_mean_and_the_reported_loss_stays_the_same():
    surprise, length = tf.constant([10.0, 20.0, 30.0]), tf.constant([10.0, 10.0, 10.0])
    with tf.GradientTape() as tape:
        tape.watch(surprise)
        weighted = _favour_typical(surprise, length, tf.constant([True, True, False]))
    usual, odd, untouched = tape.gradient(weighted, surprise).numpy()
    assert weighted.numpy().tolist() == [10, 20, 30]
    assert (usual / odd, usual + odd, untouched) == pytest.approx((np.exp(3), 2, 1), rel=1e-4)
