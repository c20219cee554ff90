"""Train a model on a file of items, or resume training, and export it."""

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
    config = TrainConfig.preset(values.config, **given(values, TrainConfig))
    if not (config.data and config.model_dir):
        raise UserError("`apex-tf train` needs --data=FILE and --model_dir=DIR.")
    apex_tf.train(config)
