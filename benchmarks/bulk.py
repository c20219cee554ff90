"""`apex-tf write --data` on a large catalogue: its speed against the bare graph without guards, and its memory.

The catalogue repeats the rows of a file, each time under other brand names, so that few products are the same.
Each contender is a process of its own, and the time that it takes for one row is taken off as start-up.
"""

import csv
import itertools
import json
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from absl import app, flags

from apex_tf import Item
from apex_tf.config import WriteSettings
from apex_tf.serving.protocol import Request

DATA = flags.DEFINE_string("data", None, "A CSV catalogue.", required=True)
BRAND = flags.DEFINE_string("brand_column", "Product_Brand", "Its column of brands.")
MODEL = flags.DEFINE_string("model_dir", None, "A trained model.", required=True)
ROWS = flags.DEFINE_integer("rows", 100_000, "Rows of the timed catalogue.")
ROUNDS = flags.DEFINE_integer("rounds", 3, "Turns that each contender takes.")
LARGE = flags.DEFINE_integer("large_rows", 1_000_000, "Rows for the second reading of the memory; 0 for none.")

# Ready-made requests, in full batches, sorted by size, on every core.
BARE = """
import pickle, sys, time, apex_tf
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from apex_tf.folder import ModelFolder
from apex_tf.serving.loaded import LoadedModel
model, batches = LoadedModel(ModelFolder(sys.argv[1]).newest_export()), pickle.loads(Path(sys.argv[2]).read_bytes())
model(batches[0][:1])
start = time.perf_counter()
with ThreadPoolExecutor(model.streams) as pool:
    texts = sum(map(len, pool.map(model, batches)))
print(texts / (time.perf_counter() - start))
"""


def make_catalogue(path: Path, count: int) -> Path:
    with open(DATA.value, encoding="utf-8-sig", newline="") as source, path.open("w", encoding="utf-8") as target:
        header, *rows = csv.reader(source)
        brand, writer = header.index(BRAND.value), csv.writer(target)
        writer.writerow(header)
        for number, row in zip(range(count), itertools.cycle(rows)):
            turn = number // len(rows)
            name = f"{row[brand]} {chr(65 + turn % 26)}{'aeiou'[turn // 26 % 5]}{'l' * (1 + turn // 130)}o"
            writer.writerow([cell.replace(row[brand], name, 1) for cell in row])
    return path


def command(data: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    start, arguments = time.perf_counter(), [f"--model_dir={MODEL.value}", f"--data={data}", f"--output={data}.out.csv"]
    process = subprocess.Popen([sys.executable, "-m", "apex_tf", "write", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def save_requests(output: Path, path: Path) -> None:
    with output.open(encoding="utf-8-sig", newline="") as file:
        asked = (json.loads(row["generated_request"]) for row in csv.DictReader(file))
        items = [Item(each.get("keywords"), each.get("context")) for each in asked]
    items.sort(key=lambda item: len(item.keywords + item.context))
    settings = WriteSettings(guards=False)
    requests = [Request.of(item, settings) for item in items]
    path.write_bytes(pickle.dumps([requests[start : start + 1024] for start in range(0, len(requests), 1024)]))


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, ratios = Path(name), []
        start_up, _ = command(make_catalogue(folder / "one.csv", 1))
        data = make_catalogue(folder / "timed.csv", ROWS.value)
        for number in range(ROUNDS.value):
            seconds, memory = command(data)
            if not number:
                # In a process of its own: a child's peak memory starts from its parent's.
                if not (child := os.fork()):
                    save_requests(Path(f"{data}.out.csv"), folder / "requests")
                    os._exit(0)
                os.waitpid(child, 0)
            bare = float(subprocess.check_output([sys.executable, "-c", BARE, MODEL.value, folder / "requests"]))
            ours = ROWS.value / (seconds - start_up)
            ratios.append(ours / bare)
            print(f"{seconds:.1f} s ({start_up:.1f} to start), {memory:,.0f} MB: {ours:,.0f}/s; bare {bare:,.0f}/s")
        print(f"write --data is {statistics.median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})", flush=True)
        if LARGE.value:
            seconds, large = command(make_catalogue(folder / "large.csv", LARGE.value))
            print(f"{LARGE.value:,} rows: {seconds:.0f} s in {large:,.0f} MB, {large / memory:.2f}× the memory")


if __name__ == "__main__":
    app.run(main)
