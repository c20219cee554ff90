"""Score a model, or a file of any system's outputs, against references and, for rewrites, by trained judges."""

import json
from pathlib import Path

from absl import flags

from apex_tf.cli.parsing import define_model_dir, define_settings, given, require_evaluate_extra
from apex_tf.config import FORMATS, ColumnSettings, JudgeSettings, WriteSettings
from apex_tf.errors import UserError

USAGE = "(--model_dir=DIR | --outputs=FILE) --data=FILE [--json]"


def define(values: flags.FlagValues) -> None:
    define_model_dir(values)
    flags.DEFINE_string("outputs", "", "In place of a model: a table of inputs and outputs, or a text a line.", values)
    flags.DEFINE_string("data", "", f"A file of items or products with texts: {FORMATS}.", values)
    flags.DEFINE_boolean("json", False, "Print the figures as one JSON object.", values)
    define_settings(values, WriteSettings)
    define_settings(values, ColumnSettings)
    define_settings(values, JudgeSettings)


def run(values: flags.FlagValues) -> None:
    from apex_tf.folder import ModelFolder

    options, columns = given(values, WriteSettings), ColumnSettings(**given(values, ColumnSettings))
    if bool(values.model_dir) == bool(values.outputs) or not values.data:
        raise UserError("`apex-tf evaluate` needs --data=FILE, and either --model_dir=DIR or --outputs=FILE.")
    require_evaluate_extra()
    data = Path(values.data).expanduser()
    judging = given(values, JudgeSettings)
    folder = ModelFolder.open(values.model_dir) if values.model_dir else None
    if judging or (folder and folder.config().rewrites):
        if writing := [*options, *(name for name in given(values, ColumnSettings) if name != "text_column")]:
            raise UserError(f"--{writing[0]} is for a model that writes from keywords, not for rewrites.")
        if folder:
            folder.require(rewrites=True)
        from apex_tf.evaluation.rewriting import report as rewrites

        asked = data, columns.text_column, JudgeSettings(**judging)
        report = (
            rewrites.evaluate(folder, *asked)
            if folder
            else rewrites.score_outputs(Path(values.outputs).expanduser(), *asked)
        )
    elif not folder:
        if options:
            raise UserError(f"--{next(iter(options))} is for a model's writing, and --outputs are already written.")
        from apex_tf.evaluation.outputs import score_outputs

        report = score_outputs(Path(values.outputs).expanduser(), data, columns)
    else:
        settings = WriteSettings(**options)
        from apex_tf.evaluation.report import evaluate

        report = evaluate(folder, data, columns, settings)
    if values.json:
        print(json.dumps(report))
        return
    for name, value in report.items():
        print(f"{name:25}{'n/a' if value is None else round(value, 4) if isinstance(value, float) else value}")
