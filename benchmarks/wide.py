"""Every stage and interface at a usual size and at ten times that, to show what grows faster than its job."""

import contextlib
import csv
import itertools
import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

from absl import app, flags

import apex_tf
from apex_tf import Rewriter, TrainConfig, Writer
from apex_tf.data.corpus import Corpus
from apex_tf.data.layouts import Layout
from apex_tf.data.reading import read_items
from apex_tf.data.sentences.corpus import SentenceCorpus
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.data.vocabulary import Vocabulary
from apex_tf.evaluation import metrics
from apex_tf.evaluation.rewriting.judges import Judges

CORPORA = flags.DEFINE_string("corpora", None, "The folder of the corpora.", required=True)
WRITER = flags.DEFINE_string("writer", None, "A model of E2E.", required=True)
REWRITER = flags.DEFINE_string("rewriter", None, "A model of Yelp.", required=True)
PARTS = flags.DEFINE_list("parts", "start,data,metrics,writing,rewriting,baselines", "What to measure.")

COMMAND = [sys.executable, "-m", "apex_tf"]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def both(name: str, size: int, work: Callable[..., object], given: Callable[[int], object] = int) -> None:
    """`given` makes the input of a size, and is not timed."""
    usual, large = (seconds(work, given(count)) for count in (size, 10 * size))
    print(f"| {name} | {size:,} | {usual:.2f} | {large:.2f} | {large / usual:.1f}× |", flush=True)


def command(*arguments: object) -> None:
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)


def head(folder: Path, name: str, count: int) -> Path:
    """The first rows of a corpus."""
    path = folder / f"{count}-{Path(name).name}"
    with Path(CORPORA.value, name).open(encoding="utf-8-sig", newline="") as source, path.open("w") as target:
        csv.writer(target).writerows(itertools.islice(csv.reader(source), count + 1))
    return path


def reviews(folder: Path, count: int) -> Path:
    sides = (Path(CORPORA.value, f"yelp/train.{side}").read_text().splitlines()[: count // 2] for side in "01")
    rows = [[text, value] for side, value in zip(sides, ("negative", "positive"), strict=True) for text in side]
    with (path := folder / f"{count}-reviews.csv").open("w") as file:
        csv.writer(file).writerows([["text", "sentiment"], *rows])
    return path


def start(folder: Path) -> None:
    commands = {
        "--help": [*COMMAND, "--help"],
        "import tensorflow": [sys.executable, "-c", "import apex_tf, tensorflow"],
        "a one-off write": [*COMMAND, "write", f"--model_dir={WRITER.value}", "--keywords=name=Aromi"],
        "a one-off rewrite": [
            *COMMAND,
            "rewrite",
            f"--model_dir={REWRITER.value}",
            "--set=sentiment=positive",
            "--text=It was bad.",
        ],
    }
    for name, line in commands.items():
        times = sorted(
            seconds(lambda line=line: subprocess.run(line, check=True, capture_output=True)) for _ in range(3)
        )
        print(f"{name}: {times[1]:.2f} s ({times[0]:.2f} to {times[2]:.2f})", flush=True)
    print(f"export: {seconds(command, 'export', f'--model_dir={WRITER.value}'):.1f} s")


def data(folder: Path) -> None:
    config, rewriter = TrainConfig(), TrainConfig.preset("rewriter")

    def catalogue(count: int) -> Path:
        return head(folder, "products_en/myntra_products_catalog.csv", count)

    def texts(count: int) -> list[str]:
        return [item.text for item in read_items(catalogue(count), config).items]

    def prepare_sentences(path: Path) -> None:
        SentenceCorpus.split(read_labelled(path, "", ["sentiment"]), rewriter).prepare(rewriter)

    both("Reading a catalogue", 1_200, lambda path: list(Layout(path, config, need_text=True).records()), catalogue)
    both("… and finding its keywords", 1_200, lambda path: read_items(path, config), catalogue)
    both("Learning a vocabulary", 1_200, lambda own: Vocabulary.learn(own, config.vocabulary_merges), texts)
    both(
        "All preparation of a catalogue",
        1_200,
        lambda path: Corpus.split(read_items(path, config), config).prepare(config),
        catalogue,
    )
    both("… of a rewriter's sentences", 10_000, prepare_sentences, lambda count: reviews(folder, count))


def scoring(folder: Path) -> None:
    texts = [item.text for item in read_items(Path(CORPORA.value, "e2e/train.csv"), TrainConfig()).items]
    groups = [texts[start + 1 : start + 4] for start in range(len(texts))]
    metrics.text_scores(texts[-10:], groups[:10])  # Imports what they need.
    for name, metric in (("BLEU", metrics.bleu), ("ROUGE-L", metrics.rouge_l), ("METEOR", metrics.meteor)):
        both(name, 600, lambda count, metric=metric: metric(texts[:count], groups[:count]))
    both("Dis-2", 600, lambda count: metrics.distinct_ngrams(texts[:count], 2))
    both("Self-BLEU", 600, lambda count: metrics.self_bleu(texts[:count]))
    both(
        "The rewrites' judges",
        10_000,
        lambda file: Judges(file).perplexity(["It was good."]),
        lambda count: read_labelled(reviews(folder, count), "", ["sentiment"]),
    )


@contextlib.contextmanager
def served(model: str) -> Iterator[tuple[str, Callable[[list[dict]], None]]]:
    """The gRPC address, and a function that sends rows over REST."""
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        port, rest_port = first.getsockname()[1], second.getsockname()[1]
    line = [*COMMAND, "serve", f"--model_dir={model}", f"--port={port}", f"--rest_api_port={rest_port}"]

    def over_rest(rows: list[dict]) -> None:
        for start in range(0, len(rows), 250):
            body = json.dumps({"instances": rows[start : start + 250]}).encode()
            urllib.request.urlopen(f"http://127.0.0.1:{rest_port}/v1/models/apex:predict", body).close()

    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            next(said for said in server.stderr if str(rest_port) in said)
            yield f"127.0.0.1:{port}", over_rest
        finally:
            server.terminate()


def writing(folder: Path) -> None:
    items, writer = read_items(Path(CORPORA.value, "e2e/train.csv"), TrainConfig()).items, Writer.load(WRITER.value)
    lists, model = [" | ".join(item.context) for item in items], f"--model_dir={WRITER.value}"
    writer.write(lists[0])

    def rows(count: int) -> Path:
        return head(folder, "e2e/train.csv", count)

    both("`write_many`", 2_000, lambda count: list(writer.write_many(lists[:count])))
    both("`write --data`", 2_000, lambda path: command("write", model, f"--data={path}", f"--output={path}.csv"), rows)
    with served(WRITER.value) as (address, over_rest), contextlib.closing(Writer.connect(address)) as remote:
        both("Writing over gRPC", 2_000, lambda count: list(remote.write_many(lists[:count])))
        both("… over REST, one client", 2_000, lambda count: over_rest([{"keywords": each} for each in lists[:count]]))
    both("`evaluate`", 1_000, lambda path: command("evaluate", model, f"--data={path}"), rows)


def rewriting(folder: Path) -> None:
    texts, rewriter = Path(CORPORA.value, "yelp/dev.0").read_text().splitlines(), Rewriter.load(REWRITER.value)
    asked = f"--model_dir={REWRITER.value}", "--set=sentiment=positive"
    rewriter.rewrite(texts[-1], sentiment="positive")
    both("`rewrite_many`", 200, lambda count: list(rewriter.rewrite_many(texts[:count], sentiment="positive")))
    both(
        "`rewrite --data`",
        200,
        lambda path: command("rewrite", *asked, f"--data={path}", f"--output={path}.csv"),
        lambda count: reviews(folder, count),
    )
    with served(REWRITER.value) as (address, over_rest), contextlib.closing(Rewriter.connect(address)) as remote:
        rows = [{"text": text, "attributes": "sentiment=positive"} for text in texts]
        both("Rewriting over gRPC", 200, lambda count: list(remote.rewrite_many(texts[:count], sentiment="positive")))
        both("… over REST, one client", 200, lambda count: over_rest(rows[:count]))


def baselines(folder: Path) -> None:
    """Hardly trained, so their texts are of any length."""
    path = head(folder, "e2e/train.csv", 2_000)
    items = read_items(path, TrainConfig()).items
    for preset in ("seq2seq", "dpgan", "expansionnet"):
        config = TrainConfig.preset(preset, data=path, model_dir=folder / preset, train_steps=20)
        print(f"{preset}: {seconds(apex_tf.train, config):.0f} s to prepare, compile, take 20 steps and export")
        writer = Writer.load(config.model_dir)
        list(writer.write_many(items[:1]))
        both(f"`{preset}`, writing", 200, lambda count, writer=writer: list(writer.write_many(items[:count])))


def main(_: list[str]) -> None:
    parts = {
        "start": start,
        "data": data,
        "metrics": scoring,
        "writing": writing,
        "rewriting": rewriting,
        "baselines": baselines,
    }
    print("| job | usual size | seconds | at ten times the size | growth |")
    with tempfile.TemporaryDirectory() as folder:
        for name in PARTS.value:
            parts[name](Path(folder))


if __name__ == "__main__":
    app.run(main)
