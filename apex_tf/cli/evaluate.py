"""Score a model on a file of items with reference texts."""

import importlib.util
import json
from pathlib import Path

from absl import flags

from apex_tf.cli.parsing import define_model_dir, define_settings, given
from apex_tf.config import FORMATS, ColumnSettings, WriteSettings
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder

USAGE = "--model_dir=DIR --data=FILE [--json]"


def define(values: flags.FlagValues) -> None:
    define_model_dir(values)
    flags.DEFINE_string("data", "", f"A file of items or products with texts: {FORMATS}.", values)
    flags.DEFINE_boolean("json", False, "Print the figures as one JSON object.", values)
    define_settings(values, WriteSettings)
    define_settings(values, ColumnSettings)


def run(values: flags.FlagValues) -> None:
    settings, columns = WriteSettings(**given(values, WriteSettings)), ColumnSettings(**given(values, ColumnSettings))
    folder = ModelFolder.open(values.model_dir)
    if not values.data:
        raise UserError("Name the file to score with --data.")
    if not all(map(importlib.util.find_spec, ("sacrebleu", "rouge_score"))):
        raise UserError(
            '`apex-tf evaluate` needs sacrebleu and rouge-score: pip install ".[evaluate]" in the checkout.'
        )
    from apex_tf.evaluation.report import evaluate

    report = evaluate(folder, Path(values.data).expanduser(), columns, settings)
    if values.json:
        print(json.dumps(report))
        return
    for name, value in report.items():
        print(f"{name:25}{'n/a' if value is None else round(value, 4)}")
