"""Training on a corpus of the paper's size: the time to the first steps and the peak memory, twice over.

The corpus is made from ADGEN: each text is a row's own with one clause replaced by another row's, so nearly all differ.
"""

import contextlib
import json
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
from absl import app, flags

DATA = flags.DEFINE_string("data", None, "ADGEN's train.jsonl.", required=True)
ROWS = flags.DEFINE_integer("rows", 927_670, "Texts of the corpus.")


def make_corpus(path: Path, count: int) -> Path:
    rng, rows = random.Random(0), list(map(json.loads, Path(DATA.value).read_text(encoding="utf-8").splitlines()))
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            row = rows[number % len(rows)]
            clauses, others = row["summary"].split("，"), rng.choice(rows)["summary"].split("，")
            clauses[rng.randrange(max(len(clauses) - 1, 1))] = rng.choice(others[:-1] or others)
            print(json.dumps(row | {"summary": "，".join(clauses)}, ensure_ascii=False), file=file)
    return path


def first_steps(*arguments: str) -> str:
    """Ctrl-C as training starts lets it compile, take one step and save."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "apex_tf", "train", *arguments], stderr=subprocess.PIPE, text=True)

    def follow() -> None:
        for line in process.stderr:
            print(f"  {time.perf_counter() - start:4.0f} s  {line}", end="", flush=True)
            if line.startswith("Starting at step"):
                time.sleep(1)
                process.send_signal(signal.SIGINT)

    (reader := threading.Thread(target=follow)).start()
    while reader.is_alive():
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.1)
    assert process.wait() == 130
    return f"{time.perf_counter() - start:.0f} s to take and save the first step; {peak / 1e9:.2f} GB in all processes"


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shared = [f"--data={make_corpus(Path(folder) / 'large.jsonl', ROWS.value)}", f"--cache_dir={folder}/cache"]
        print("First run:", first_steps(*shared, f"--model_dir={folder}/first"))
        print("Second run, with other flags:", first_steps(*shared, f"--model_dir={folder}/second", "--kl_target=5"))


if __name__ == "__main__":
    app.run(main)
