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
    stepper.means()
    stepper.readings()
    checkpoints.save_latest()
    checkpoints.save_best()
    return [variable.numpy() for variable in stepper.variables]


def test_every_variable_of_a_run_comes_back(new_run, tmp_path):
    first, second, model = new_run(), new_run(), new_run().model
    state = save(first, Checkpoints(tmp_path, first), 1)
    Checkpoints(tmp_path, second).resume()
    restore_best(tmp_path, model)
    np.testing.assert_equal([variable.numpy() for variable in second.variables], state)
    np.testing.assert_equal(model.get_weights(), first.model.get_weights())


def test_a_damaged_checkpoint_gives_way_to_the_one_before(new_run, tmp_path):
    first, second = new_run(), new_run()
    checkpoints = Checkpoints(tmp_path, first)
    older, _ = (save(first, checkpoints, step) for step in (1, 2))
    for path in tmp_path.glob("*/ckpt-2.data*"):
        path.write_bytes(path.read_bytes()[:1000])
    Checkpoints(tmp_path, second).resume()
    np.testing.assert_equal([variable.numpy() for variable in second.variables], older)
    with pytest.raises(UserError, match="no readable checkpoint"):
        restore_best(tmp_path, second.model)
