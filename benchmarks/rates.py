"""Tunes the learning rates of `apex-tf reproduce --scale=cpu`: short runs, judged on the held-out training texts."""

import itertools
import time
from pathlib import Path

from absl import app, flags

from apex_tf.evaluation.experiments.systems import BENCHMARKS, SYSTEMS  # isort: skip (quiets TensorFlow)

import keras

from apex_tf.models.registry import build
from apex_tf.preparation import TrainingData
from apex_tf.training.kl_weight import kl_weight_rule
from apex_tf.training.step import Stepper, Validator

CORPORA = flags.DEFINE_string("corpora", None, "The folder of the corpora.", required=True)
CORPUS = flags.DEFINE_enum("corpus", "e2e", list(BENCHMARKS), "The corpus.")
NAMES = flags.DEFINE_list("systems", "pi-2,seq2seq,expansionnet,dpgan,slots", "The systems.")
HIGHEST = flags.DEFINE_float("highest", 0.032, "The first rate; each next one is half of it.")
RATES = flags.DEFINE_integer("rates", 3, "How many rates.")
STEPS = flags.DEFINE_integer("steps", 500, "Steps of each run.")


def main(_):
    for system in (system for system in SYSTEMS if system.name in NAMES.value):
        overrides = {"model_dir": "unused", "learning_rate": HIGHEST.value}
        config = system.config(BENCHMARKS[CORPUS.value], "cpu", Path(CORPORA.value), **overrides)
        data = TrainingData.of(config)
        keras.utils.set_random_seed(0)
        model = build(config, data.language)
        stepper, validator = Stepper(model, kl_weight_rule(config), config), Validator(model)
        validation = list(data.language.batches(data.validation, config).once())
        start = [variable.numpy() for variable in stepper.variables]
        for halvings in range(RATES.value):
            for variable, value in zip(stepper.variables, start, strict=True):
                variable.assign(value)
            stepper.schedule.total.assign(STEPS.value)
            stepper.schedule.stalls.assign(halvings)  # Each halves the rate, and the step is compiled only once.
            began = time.monotonic()
            for step, batch in enumerate(itertools.islice(data.batches.shuffled(0), STEPS.value)):
                stepper.take(step, batch)
            seconds, bound = time.monotonic() - began, validator(validation).bound
            print(
                f"{system.title}: rate {HIGHEST.value / 2**halvings:g}, bound {bound:.2f}, {seconds:.0f} s", flush=True
            )


if __name__ == "__main__":
    app.run(main)
