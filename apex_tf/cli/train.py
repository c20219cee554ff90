"""Train a model on a file of items, or resume training, and export it."""

import time

from absl import flags

import apex_tf
from apex_tf.cli.parsing import define_settings, given
from apex_tf.config import TrainConfig, preset_names
from apex_tf.errors import UserError

USAGE = "--data=FILE --model_dir=DIR [--config=NAME] [--train_minutes=N | --train_steps=N]"


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("config", "default", f"Preset that other flags override: {', '.join(preset_names())}.", values)
    define_settings(values, TrainConfig)


def run(values: flags.FlagValues) -> None:
    started, own = time.monotonic(), given(values, TrainConfig)
    is_named = values["config"].present or "model" in own
    if values.init_from and not is_named:
        config = TrainConfig.continuing(**own)
    else:
        config = TrainConfig.preset("pretrained" if values.pretrained and not is_named else values.config, **own)
    if not (config.data and config.model_dir):
        raise UserError("`apex-tf train` needs --data=FILE and --model_dir=DIR.")
    from apex_tf.preparation import TrainingData  # It does without TensorFlow.

    data = TrainingData.of(config, checks_size=not (is_named or config.init_from or config.pretrained))
    apex_tf.train(config, data, started=started)
