from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

import apex_tf
from apex_tf.data.vocabulary import END, PAD, START
from apex_tf.decoding.rollout import rollout
from apex_tf.models.baselines.base import spelled_out
from apex_tf.models.baselines.dpgan import advantages
from apex_tf.training.checkpoints import Checkpoints
from apex_tf.training.events import read_scalars
from apex_tf.training.schedule import Schedule


def test_a_token_s_advantage_is_what_follows_it_above_the_batch_s_mean():
    rewards, counted = tf.constant([[1.0, 0.5, 9], [0.25, 9, 9]]), tf.constant([[1.0, 1, 0], [1, 0, 0]])
    terms = np.array([0.75, 0.375, 0.0625])
    first, second, other = terms - terms.mean()
    np.testing.assert_allclose(advantages(rewards, counted), [[first + 0.9 * second, second, 0], [other, 0, 0]], 1e-5)


def test_a_rollout_samples_the_model_s_distribution_and_pads_after_the_end(tiny, corpus):
    language, batches = corpus.prepare(tiny("dpgan", batch_size=1500))
    batch = tf.nest.map_structure(tf.constant, next(batches.shuffled(0)))
    word = int(batch.targets[0, 0])
    logits = np.full((len(batch.inputs), language.vocabulary.size), -99, np.float32)
    logits[:, [PAD, END, word]] = np.log([5, 0.25, 0.75])
    decoder = SimpleNamespace(
        language=language, latent_size=0, start=lambda *_: (), step=lambda *_: (spelled_out(logits), ())
    )
    sampled = tf.function(lambda: rollout(decoder, batch, tf.constant(1)), jit_compile=True)()
    lengths = sampled.owner.numpy().sum(1)
    assert lengths.mean() == pytest.approx(4, rel=0.15)
    for length, inputs, targets in zip(lengths, sampled.inputs.numpy(), sampled.targets.numpy(), strict=True):
        assert [*targets] == [word] * (length - 1) + [END] + [PAD] * (len(targets) - length)
        assert [*inputs[:length]] == [START] + [word] * (length - 1)


def test_dpgan_turns_adversarial_and_exports_weights_from_after_that(slow, tiny, tmp_path, monkeypatch):
    """However good the likelihood was before. In a run of open length, the stalls mark the stages."""
    bounds, record = iter([5, 6, 6, 8, 7, 9, 9]), Schedule.record_validation
    monkeypatch.setattr(Schedule, "record_validation", lambda self, _: record(self, next(bounds)))
    kept, keep = [], Checkpoints.keep_as_best
    monkeypatch.setattr(Checkpoints, "keep_as_best", lambda self: keep(self) or kept.append(int(self._step)))
    apex_tf.train(tiny("dpgan", model_dir=tmp_path))
    scalars = read_scalars(Path(tmp_path) / "logs" / "train")
    assert (min(scalars["discriminator"]), min(scalars["policy"]), max(scalars["policy"])) == (420, 420, 600)
    assert scalars["policy"][600] < 0.95 * scalars["policy"][420]  # The discriminator learns to expect its texts.
    assert scalars["reconstruction"][600] < scalars["reconstruction"][20] / 3
    assert kept[-1] == 500

    writer, requests = apex_tf.Writer.load(tmp_path), ["product=coat", "color=navy | product=shirt | material=linen"]
    together = [result.text for result in writer.write_many(requests)]
    assert together == [writer.write(request)[0] for request in requests]
    assert all(text.endswith(".") for text in together)
