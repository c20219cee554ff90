"""Score a model, or a file of any system's outputs, against reference texts."""

import json
from pathlib import Path

from absl import flags

from apex_tf.cli.parsing import define_model_dir, define_settings, given, require_evaluate_extra
from apex_tf.config import FORMATS, ColumnSettings, WriteSettings
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder

USAGE = "(--model_dir=DIR | --outputs=FILE) --data=FILE [--json]"


def define(values: flags.FlagValues) -> None:
    define_model_dir(values)
    flags.DEFINE_string("outputs", "", "In place of a model: a table of inputs and outputs, or a text a line.", values)
    flags.DEFINE_string("data", "", f"A file of items or products with texts: {FORMATS}.", values)
    flags.DEFINE_boolean("json", False, "Print the figures as one JSON object.", values)
    define_settings(values, WriteSettings)
    define_settings(values, ColumnSettings)


def run(values: flags.FlagValues) -> None:
    options, columns = given(values, WriteSettings), ColumnSettings(**given(values, ColumnSettings))
    if bool(values.model_dir) == bool(values.outputs) or not values.data:
        raise UserError("`apex-tf evaluate` needs --data=FILE, and either --model_dir=DIR or --outputs=FILE.")
    require_evaluate_extra()
    data = Path(values.data).expanduser()
    if values.outputs:
        if options:
            raise UserError(f"--{next(iter(options))} is for a model's writing, and --outputs are already written.")
        from apex_tf.evaluation.outputs import score_outputs

        report = score_outputs(Path(values.outputs).expanduser(), data, columns)
    else:
        settings, folder = WriteSettings(**options), ModelFolder.open(values.model_dir)
        from apex_tf.evaluation.report import evaluate

        report = evaluate(folder, data, columns, settings)
    if values.json:
        print(json.dumps(report))
        return
    for name, value in report.items():
        print(f"{name:25}{'n/a' if value is None else round(value, 4) if isinstance(value, float) else value}")
