"""Export the best checkpoint as a new SavedModel version."""

from absl import flags

from apex_tf.cli.parsing import define_model_dir

USAGE = "--model_dir=DIR"
define = define_model_dir


def run(values: flags.FlagValues) -> None:
    from apex_tf.folder import ModelFolder

    folder = ModelFolder.open(values.model_dir)
    from apex_tf.runner import export

    print(export(folder))
