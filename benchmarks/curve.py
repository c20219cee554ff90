"""BLEU on E2E against the number of training rows, for the `default` and `pretrained` presets as a user runs them."""

import csv
import itertools
import random
import time
from pathlib import Path

from absl import app, flags

import apex_tf
from apex_tf.config import ColumnSettings, TrainConfig, WriteSettings
from apex_tf.evaluation.report import Examination
from apex_tf.folder import ModelFolder

CORPORA = flags.DEFINE_string("corpora", None, "The folder of the corpora.", required=True)
OUT = flags.DEFINE_string("out", None, "A folder for the runs. The same command resumes in it.", required=True)
ROWS = flags.DEFINE_list("rows", "50,200,400,1000,2000,5000,42061", "Sizes. Each is the start of one shuffled order.")
PRESETS = flags.DEFINE_list("presets", "default,pretrained", "What to train.")
SEEDS = flags.DEFINE_list("seeds", "0", "A run for each.")
SETS = flags.DEFINE_list("sets", "devset,testset_w_refs", "What to score.")
CHANGED = flags.DEFINE_list("changed", "", "Settings other than the presets', as NAME=VALUE.")


def main(_: list[str]) -> None:
    with Path(CORPORA.value, "e2e/train.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    random.Random(0).shuffle(rows)
    changed = dict(setting.split("=") for setting in CHANGED.value)
    for preset, count, seed in itertools.product(PRESETS.value, map(int, ROWS.value), SEEDS.value):
        Path(OUT.value).mkdir(parents=True, exist_ok=True)
        name = "-".join([preset, *CHANGED.value, str(count), f"seed{seed}"]).replace("/", "_")
        with (data := Path(OUT.value, f"{name}.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows[:count]])
        start, folder = time.process_time(), ModelFolder(Path(OUT.value, name))
        apex_tf.train(TrainConfig.preset(preset, data=data, model_dir=folder.path, seed=seed, **changed))
        figures = [f"{(time.process_time() - start) / 60:.1f} CPU minutes"]
        for scored in SETS.value:
            exam = Examination(folder, Path(CORPORA.value, f"e2e/{scored}.csv"), ColumnSettings())
            figures.append(f"{scored} {exam.scores(exam.write(WriteSettings()))['bleu']:.1f}")
        print(f"{name}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    app.run(main)
