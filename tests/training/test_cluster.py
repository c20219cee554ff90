import dataclasses
import itertools
import json
import os
import signal
import socket
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import apex_tf
from apex_tf import UserError, tasks
from apex_tf.models.apex import Apex
from apex_tf.training.cluster import Cluster
from apex_tf.training.events import read_scalars
from apex_tf.training.kl_weight import kl_weight_rule
from apex_tf.training.replicas import Replicas
from apex_tf.training.step import Stepper

SAYS_ITS_INTEGRAL = """
import sys
from apex_tf.training.loop import Loop
run = Loop.run
Loop.run = lambda own, total: run(own, total) or print("integral", float(own._stepper.rule.integral), file=sys.stderr)
"""
DIES_AT_STEP_110 = """
from apex_tf.training.step import Stepper
take = Stepper.take
Stepper.take = lambda own, step, *rest: os.kill(os.getpid(), signal.SIGKILL) if step == 110 else take(own, step, *rest)
"""


@pytest.fixture(scope="module")
def alone(slow, tiny, tmp_path_factory):
    """It has dropout and a controller that is at work."""
    config = tiny(model_dir=tmp_path_factory.mktemp("alone"), train_steps=140, learning_rate=0.002, kl_target=0.5)
    apex_tf.train(config)
    return config


def assert_same_losses(config, alone):
    ours, theirs = (read_scalars(Path(each.model_dir, "logs", "train")) for each in (config, alone))
    assert min(theirs["kl_weight"].values()) < max(theirs["kl_weight"].values())
    for name in ("reconstruction", "kl", "kl_weight"):
        assert ours[name] == pytest.approx(theirs[name], rel=0.005)


def test_two_local_devices_have_the_losses_and_the_controller_of_one(tiny, corpus):
    config = tiny(batch_size=7, kl_target=0.01)
    language, batches = corpus.prepare(config)
    assert batches.shape.rows % 2  # So one replica's share is short.

    def run(strategy):
        steppers, reports = [], []

        def make():
            keras.utils.set_random_seed(0)
            steppers.append(Stepper(Apex(config, language), kl_weight_rule(config), config))
            return steppers[-1]

        first = Replicas(Cluster(strategy), make).first
        for step, batch in enumerate(itertools.islice(batches.shuffled(0), 15)):
            first.take(step, batch)
            reports.append(first.report()[0])
        return steppers, reports

    [one], expected = run(None)
    (first, second), reports = run(tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]))
    np.testing.assert_allclose(reports, expected, rtol=0.002)
    assert second.rule.integral.device.endswith("CPU:1")
    assert (
        float(first.rule.integral) == float(second.rule.integral) == pytest.approx(float(one.rule.integral), rel=0.002)
    )
    assert float(one.rule.integral) > 0
    np.testing.assert_equal(first.model.get_weights(), second.model.get_weights())


def test_two_workers_resume_after_one_is_killed_and_have_the_losses_of_one(alone, tmp_path, start, last_state):
    configs = [dataclasses.replace(alone, model_dir=tmp_path / name) for name in ("chief", "other")]

    def workers(*before):
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
        settings = (json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}}) for n in range(2))
        return [
            start(*own, env=os.environ | {"TF_CONFIG": next(settings)}) for own in zip(configs, before, strict=True)
        ]

    chief, other = workers("", DIES_AT_STEP_110)
    assert other.wait(timeout=300) == -signal.SIGKILL
    messages = chief.communicate(timeout=300)[1]
    assert "Another worker has stopped" in messages
    assert "Traceback" not in messages

    again = workers(SAYS_ITS_INTEGRAL, SAYS_ITS_INTEGRAL)
    messages = [process.communicate(timeout=300)[1] for process in again]
    assert [process.returncode for process in again] == [0, 0]
    integral = last_state(configs[0].model_dir)["kl_weight/0"]
    assert all("Resuming at step 100." in own and f"integral {integral.item()!r}" in own for own in messages)
    np.testing.assert_allclose(integral, last_state(alone.model_dir)["kl_weight/0"], rtol=0.005)
    assert_same_losses(configs[0], alone)
    assert [path.name for path in tmp_path.iterdir()] == ["chief"]


@pytest.mark.parametrize(
    ("cluster", "kind", "index", "is_chief"),
    [
        ({"worker": ["a:1", "b:1"]}, "worker", 0, True),
        ({"worker": ["a:1", "b:1"]}, "worker", 1, False),
        ({"chief": ["a:1"], "worker": ["b:1"]}, "worker", 0, False),
        ({"chief": ["a:1"], "worker": ["b:1"]}, "chief", 0, True),
    ],
)
def test_one_task_is_the_chief(monkeypatch, cluster, kind, index, is_chief):
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": {"type": kind, "index": index}}))
    assert tasks.is_chief() is is_chief


@pytest.mark.parametrize(
    "text",
    [
        "worker 0",
        '{"cluster": {"worker": ["a:1"]}}',
        '{"cluster": {"worker": ["a:1"]}, "task": {"type": "worker", "index": 1}}',
        '{"cluster": {"worker": ["a", "b"]}, "task": {"type": "worker", "index": 1}}',
        '{"cluster": {"worker": ["a:1"], "ps": ["b:1"]}, "task": {"type": "worker", "index": 0}}',
    ],
)
def test_a_bad_tf_config_is_refused_before_anything_is_written(monkeypatch, tiny, tmp_path, text):
    monkeypatch.setenv("TF_CONFIG", text)
    with pytest.raises(UserError, match="TF_CONFIG must be JSON"):
        apex_tf.train(tiny(model_dir=tmp_path / "new"))
    assert not list(tmp_path.iterdir())
