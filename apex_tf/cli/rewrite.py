"""Change the attributes of a text, or of each row of a file, and keep its content."""

import contextlib

from absl import flags

from apex_tf.cli.calling import define_file_flags, files, opened
from apex_tf.cli.parsing import define_model_dir, given
from apex_tf.config import OutputSettings
from apex_tf.errors import UserError

USAGE = '--model_dir=DIR --set="sentiment=positive" (--text=TEXT | --data=FILE --output=FILE) [--server=HOST:PORT]'


def define(values: flags.FlagValues) -> None:
    define_model_dir(values)
    flags.DEFINE_multi_string("set", [], "The values wanted, as NAME=VALUE, with commas between.", values)
    flags.DEFINE_multi_string("text", [], "What to rewrite. Give it again for a further text.", values)
    define_file_flags(values, "A file of texts, in place of --text")
    flags.DEFINE_string("text_column", "", "Column that holds the texts. Unset: found by its name.", values)


def run(values: flags.FlagValues) -> None:
    from apex_tf.folder import ModelFolder
    from apex_tf.serving.bulk.rewriting import rewrite_file
    from apex_tf.serving.protocol import Rewrite
    from apex_tf.serving.rewriter import Rewriter

    choices, paths = ", ".join(values.set), files(values, ["text"], ["text_column"])
    if paths or not values["server"].present:
        folder = ModelFolder.open(values.model_dir).require(rewrites=True)
        folder.attributes().chosen(choices)
    if paths:
        placing = OutputSettings(**given(values, OutputSettings))
        rewrite_file(folder, *paths, values.text_column, choices, placing, lambda: opened(Rewriter, values))
    elif values.text:
        with contextlib.closing(opened(Rewriter, values)) as rewriter:
            for text in values.text:
                print(rewriter.checked(Rewrite(text, choices)), flush=True)
    else:
        raise UserError("`apex-tf rewrite` needs --text, or --data and --output.")
