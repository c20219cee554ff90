import io

import numpy as np
import pytest

from apex_tf import UserError
from apex_tf.models.apex import Apex
from apex_tf.training.checkpoints import Checkpoints, restore_best
from apex_tf.training.kl_weight import kl_weight_rule
from apex_tf.training.step import Stepper


@pytest.fixture
def new_run(tiny, corpus):
    config = tiny(text_layers=1, decoder_layers=2)
    language, _ = corpus.prepare(config)
    return lambda: Stepper(Apex(config, language), kl_weight_rule(config), config)


def save(stepper, checkpoints, step):
    for index, variable in enumerate(stepper.variables):
        variable.assign(np.full(variable.shape, index + step, variable.numpy().dtype))
    stepper.schedule.step.assign(step)
    stepper.report()
    checkpoints.keep_as_best()
    checkpoints.save()
    return [variable.numpy() for variable in stepper.variables]


def test_every_variable_of_a_run_comes_back(new_run, tmp_path):
    first, second, model = new_run(), new_run(), new_run().model
    state = save(first, Checkpoints(tmp_path, first), 1)
    Checkpoints(tmp_path, second).resume()
    restore_best(tmp_path, model)
    np.testing.assert_equal([variable.numpy() for variable in second.variables], state)
    np.testing.assert_equal(model.get_weights(), first.model.get_weights())


def cut(content):
    return content[:1000]


def flipped(content):
    return content[:20_000] + bytes([content[20_000] ^ 1]) + content[20_001:]


def pickled(content):
    class Trap:
        def __reduce__(self):
            return pytest.fail, ("A checkpoint was unpickled.",)

    np.savez(file := io.BytesIO(), weights=np.array([Trap()]))
    return file.getvalue()


@pytest.mark.parametrize("damage", [cut, flipped, pickled, lambda _: b""])
def test_a_damaged_checkpoint_gives_way_to_the_one_before_and_is_set_aside(new_run, tmp_path, damage):
    first, second = new_run(), new_run()
    checkpoints = Checkpoints(tmp_path, first)
    older = save(first, checkpoints, 1)
    best = first.model.get_weights()
    save(first, checkpoints, 2)
    newest = tmp_path / "step-000000002.npz"
    newest.write_bytes(damage(newest.read_bytes()))
    restore_best(tmp_path, second.model)
    np.testing.assert_equal(second.model.get_weights(), best)
    Checkpoints(tmp_path, second).resume()
    np.testing.assert_equal([variable.numpy() for variable in second.variables], older)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["step-000000001.npz", "step-000000002.damaged"]


def test_with_no_good_checkpoint_a_run_starts_over_and_nothing_is_exported(new_run, tmp_path):
    stepper = new_run()
    (tmp_path / "step-000000009.npz").write_bytes(b"PK")
    with pytest.raises(UserError, match="no validated checkpoint"):
        restore_best(tmp_path, stepper.model)
    Checkpoints(tmp_path, stepper).resume()
    assert stepper.schedule.step == 0
