"""Whatever stops a run, the same command ends with the weights of an unbroken one."""

import dataclasses
import random
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import apex_tf

KILL = "lambda *_: os.kill(os.getpid(), signal.SIGKILL)"


def at_call(target, number, action=KILL):
    """Python lines that act just after a function's call of that number."""
    return (
        f"import itertools, {target.rpartition('.')[0]}\n"
        f"def spied(*arguments, calls=itertools.count(1), real={target}, **options):\n"
        f"    result = real(*arguments, **options)\n"
        f"    if next(calls) == {number}: ({action})()\n"
        f"    return result\n"
        f"{target} = spied"
    )


def in_a_checkpoint(array):
    return at_call("numpy.lib.format.write_array", array)


IN_AN_EXPORT = at_call("apex_tf.serving.export.sync", 2)
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"


@pytest.fixture(scope="module")
def unbroken(slow, tiny, tmp_path_factory):
    config = tiny(model_dir=tmp_path_factory.mktemp("unbroken"), train_steps=300, batch_size=8)
    apex_tf.train(config)
    return config


def wait_for_a_checkpoint(config, process):
    before = set(Path(config.model_dir).glob("checkpoints/*.npz"))
    while before.issuperset(Path(config.model_dir).glob("checkpoints/*.npz")) and process.poll() is None:
        time.sleep(0.02)


def assert_whole(config, unbroken, last_state):
    ours, theirs = (last_state(each.model_dir) for each in (config, unbroken))
    # The best validation bound is summed outside XLA, in an order that can differ in its last bit.
    assert ours.pop("schedule/0") == pytest.approx(theirs.pop("schedule/0"), rel=1e-6)
    np.testing.assert_equal(ours, theirs)
    folder = Path(config.model_dir)
    assert [path.name for path in folder.glob("export/*")] == ["1"]
    assert not list(folder.rglob("*partial*"))
    digests = (Path(each.model_dir, "export/1/assets.extra/weights.sha256").read_text() for each in (config, unbroken))
    assert len(set(digests)) == 1


def test_a_kill_in_a_checkpoint_a_full_disk_and_a_kill_in_the_export_lose_nothing(
    unbroken, tmp_path, start, last_state
):
    config, arrays = dataclasses.replace(unbroken, model_dir=tmp_path), len(last_state(unbroken.model_dir))
    assert start(config, in_a_checkpoint(arrays + 20)).wait() == -signal.SIGKILL
    assert [path.name for path in sorted(tmp_path.glob("checkpoints/*"))] == [
        ".step-000000200.npz.partial",
        "step-000000100.npz",
    ]
    full = start(config, FULL_DISK)
    *earlier, last = full.communicate()[1].splitlines()
    assert (full.returncode, "Resuming at step 100." in earlier) == (1, True)
    assert last.endswith("cannot be written: File too large. Make room, and the same command resumes.")
    assert start(config, IN_AN_EXPORT).wait() == -signal.SIGKILL
    assert [path.name for path in tmp_path.glob("export/*")] == ["partial"]
    apex_tf.train(config)
    assert_whole(config, unbroken, last_state)


def test_twenty_kills_at_random_moments_lose_nothing(tiny, tmp_path, start, last_state):
    kills, rng = 20, random.Random(0)
    unbroken, config = (tiny(model_dir=tmp_path / name, train_steps=2_000) for name in ("unbroken", "broken"))
    apex_tf.train(unbroken)
    often = "import apex_tf.training.loop as loop; loop._CHECKPOINT_SECONDS = 0.2\n"
    for kill in range(kills):
        if kill >= kills - 2:
            process = start(config, at_call("apex_tf.serving.export.sync", rng.randint(1, 6)))
        elif kill % 3 == 0:
            process = start(config, often + in_a_checkpoint(rng.randint(1, 3 * len(last_state(unbroken.model_dir)))))
        else:
            process = start(config, often)
            if rng.random() < 1 / 3:  # While it starts up.
                time.sleep(rng.uniform(0, 4))
            else:
                wait_for_a_checkpoint(config, process)
                time.sleep(rng.uniform(0, 0.3))
            process.kill()
        assert process.wait() == -signal.SIGKILL
    assert start(config).wait() == 0
    assert_whole(config, unbroken, last_state)
