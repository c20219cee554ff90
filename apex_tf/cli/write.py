"""Write descriptions from keywords, for one product or for each row of a file."""

import contextlib
import gc
from pathlib import Path

from absl import flags

from apex_tf.cli.parsing import all_of, define_model_dir, define_settings, given
from apex_tf.config import FORMATS, ColumnSettings, OutputSettings, WriteSettings
from apex_tf.data.items import Item
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.serving.bulk.job import write_file
from apex_tf.serving.writer import Writer, refusal, write_settings

USAGE = '--model_dir=DIR (--keywords="linen | relaxed fit" | --data=FILE --output=FILE) [--server=HOST:PORT]'


def define(values: flags.FlagValues) -> None:
    define_model_dir(values)
    flags.DEFINE_multi_string("keywords", [], "What must appear, in order, with | or commas between.", values)
    flags.DEFINE_multi_string("context", [], "What informs the text and may appear, in the same form.", values)
    define_settings(values, WriteSettings)
    flags.DEFINE_string("data", "", f"A file of products, in place of --keywords: {FORMATS}.", values)
    flags.DEFINE_string("output", "", "Where to write that file's rows with their texts.", values)
    flags.DEFINE_string("server", "", "Send the work to these servers: HOST:PORT, with commas between.", values)
    flags.DEFINE_string("model_name", "apex", "The name under which they serve the model.", values)
    define_settings(values, OutputSettings)
    define_settings(values, ColumnSettings)


def run(values: flags.FlagValues) -> None:
    options = given(values, WriteSettings)
    settings = write_settings(options)
    if values.data or values.output:
        if not (values.data and values.output):
            raise UserError("Give --data and --output together: the file to read, and the file to write.")
        if values.keywords or values.context:
            raise UserError("With --data, keywords and context come from the file: leave out --keywords and --context.")
        data, output = Path(values.data).expanduser(), Path(values.output).expanduser()
        columns = ColumnSettings(**given(values, ColumnSettings))
        placing = OutputSettings(**given(values, OutputSettings))
        write_file(
            ModelFolder.open(values.model_dir), data, output, columns, settings, placing, lambda: _writer(values)
        )
        return
    if misplaced := [*given(values, OutputSettings), *given(values, ColumnSettings)]:
        raise UserError(f"--{misplaced[0]} is for files: give --data and --output too.")

    if not (values.keywords or values.context):
        raise UserError("`apex-tf write` needs --keywords or --context, or --data and --output.")
    item = Item(all_of(values.keywords), all_of(values.context))
    if problem := item.problem():
        raise refusal(problem)
    with contextlib.closing(_writer(values)) as writer:
        print(*writer.write(item.keywords, item.context, **options), sep="\n")


def _writer(values: flags.FlagValues) -> Writer:
    gc.set_threshold(100_000)  # A file's rows are many small objects without cycles.
    return (
        Writer.connect(values.server, values.model_name) if values["server"].present else Writer.load(values.model_dir)
    )
