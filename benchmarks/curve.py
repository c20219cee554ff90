"""BLEU on E2E against the number of training rows, for the `default` and `pretrained` presets as a user runs them."""

import csv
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
ROWS = flags.DEFINE_list("rows", "50,200,400,1000,5000,42061", "Sizes. Each is the start of one shuffled order.")
PRESETS = flags.DEFINE_list("presets", "default,pretrained", "What to train.")
STEPS = flags.DEFINE_integer("steps", None, "Unset: until validation stalls.")


def main(_: list[str]) -> None:
    with Path(CORPORA.value, "e2e/train.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    random.Random(0).shuffle(rows)
    for preset in PRESETS.value:
        for count in map(int, ROWS.value):
            (folder := Path(OUT.value, preset)).mkdir(parents=True, exist_ok=True)
            with (data := folder / f"{count}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([header, *rows[:count]])
            start = time.process_time()
            apex_tf.train(TrainConfig.preset(preset, data=data, model_dir=folder / str(count), train_steps=STEPS.value))
            figures = [f"{(time.process_time() - start) / 60:.1f} CPU minutes"]
            for name in ("devset", "testset_w_refs"):
                scored = Path(CORPORA.value, f"e2e/{name}.csv")
                exam = Examination(ModelFolder(folder / str(count)), scored, ColumnSettings())
                figures.append(f"{name} {exam.scores(exam.write(WriteSettings()))['bleu']:.1f}")
            print(f"{preset}, {count} rows: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    app.run(main)
