import itertools

import keras
import pytest
import tensorflow as tf

from apex_tf.config import LoopSettings
from apex_tf.models.apex import Apex
from apex_tf.models.interface import Losses, Phase
from apex_tf.training import precision
from apex_tf.training.kl_weight import FixedWeight, kl_weight_rule
from apex_tf.training.schedule import Schedule
from apex_tf.training.step import Stepper


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_a_mixed_precision_step_learns_and_moves_the_controller_inside_one_xla_program(tiny, corpus, dtype):
    config = tiny(kl_target=0.01)
    language, batches = corpus.prepare(config)
    with precision.layers_in(dtype):
        model = Apex(config, language)
    assert (model.decoder.compute_dtype, keras.config.dtype_policy().name) == (dtype, "float32")
    stepper = Stepper(model, kl_weight_rule(config), config, loss_scaling=dtype == "float16")
    means = []
    for step, batch in enumerate(itertools.islice(batches.shuffled(0), 30)):
        stepper.take(step, batch)
        means.append(stepper.report()[0])
    assert means[-1].reconstruction < 0.7 * means[0].reconstruction
    assert float(stepper.rule.integral) > 0
    [compiled] = stepper.compiled.values()
    assert compiled.experimental_get_tracing_count() == 1


def test_each_phase_moves_only_its_own_variables_on_its_own_steps():
    first, second = keras.Variable(1.0, name="first"), keras.Variable(1.0, name="second")

    def losses(batch, seed):
        return Losses(first + second, tf.constant(0.0), tf.constant(1.0))

    class TwoPlayers:
        def phases(self):
            return [Phase("a", losses, [first]), Phase("b", losses, [second], every=3)]

    stepper = Stepper(TwoPlayers(), FixedWeight(1), LoopSettings(learning_rate=0.1, warmup_steps=0))
    for step in range(6):
        stepper.take(step, ())
    assert (float(first), float(second), int(stepper.schedule.step)) == pytest.approx((0.4, 0.8, 6), abs=1e-3)


def test_a_run_of_open_length_slows_down_and_ends_when_validation_stalls():
    schedule = Schedule(LoopSettings(learning_rate=1, warmup_steps=0))
    assert [schedule.record_validation(bound) for bound in (50, 40, 41, 39.99, 30, 31)] == [1, 1, 0, 1, 1, 0]
    assert (schedule.finished(), float(schedule.learning_rate())) == (False, 1 / 8)
    schedule.record_validation(32)
    assert schedule.finished()


@pytest.mark.parametrize(("steps", "rate"), [(None, 1 / 3), (178, 1 / 2)])
def test_root_decay_is_for_a_run_of_open_length(steps, rate):
    schedule = Schedule(LoopSettings(learning_rate=1, warmup_steps=10, decay="root", train_steps=steps))
    schedule.total.assign(steps or 0)
    schedule.step.assign(89)
    assert float(schedule.learning_rate()) == pytest.approx(rate)
