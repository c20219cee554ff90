"""Write descriptions from keywords, for one product or for each row of a file."""

import contextlib

from absl import flags

from apex_tf.cli.calling import define_file_flags, files, opened
from apex_tf.cli.parsing import all_of, define_model_dir, define_settings, given
from apex_tf.config import ColumnSettings, OutputSettings, WriteSettings
from apex_tf.data.items import Item
from apex_tf.errors import UserError

USAGE = '--model_dir=DIR (--keywords="linen | relaxed fit" | --data=FILE --output=FILE) [--server=HOST:PORT]'


def define(values: flags.FlagValues) -> None:
    define_model_dir(values)
    flags.DEFINE_multi_string("keywords", [], "What must appear, in order, with | or commas between.", values)
    flags.DEFINE_multi_string("context", [], "What informs the text and may appear, in the same form.", values)
    define_settings(values, WriteSettings)
    define_file_flags(values, "A file of products, in place of --keywords")
    define_settings(values, ColumnSettings)


def run(values: flags.FlagValues) -> None:
    from apex_tf.folder import ModelFolder
    from apex_tf.serving.bulk.job import write_file
    from apex_tf.serving.writer import Writer, refusal, write_settings

    options = given(values, WriteSettings)
    settings = write_settings(options)
    if paths := files(values, ["keywords", "context"], list(given(values, ColumnSettings))):
        columns = ColumnSettings(**given(values, ColumnSettings))
        placing = OutputSettings(**given(values, OutputSettings))
        write_file(
            ModelFolder.open(values.model_dir), *paths, columns, settings, placing, lambda: opened(Writer, values)
        )
        return
    if not (values.keywords or values.context):
        raise UserError("`apex-tf write` needs --keywords or --context, or --data and --output.")
    item = Item(all_of(values.keywords), all_of(values.context))
    if problem := item.problem():
        raise refusal(problem)
    with contextlib.closing(opened(Writer, values)) as writer:
        print(*writer.write(item.keywords, item.context, **options), sep="\n")
