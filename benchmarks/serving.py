"""`apex-tf serve` under load, on loopback. The clients use the official stubs and share the machine with it."""

import collections
import contextlib
import itertools
import json
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import apex_tf  # noqa: F401 (sets TensorFlow up, before the stubs import it)

# isort: split
import grpc
from absl import app, flags, logging
from prometheus_client.parser import text_string_to_metric_families
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub
from timing import compare

from apex_tf import Item, Writer
from apex_tf.data.items import join_keywords
from apex_tf.data.reading import read_items
from apex_tf.folder import ModelFolder
from apex_tf.serving.answers import SIGNATURE
from apex_tf.serving.client import RemoteModel
from apex_tf.serving.loaded import LoadedModel
from apex_tf.serving.protocol import ERROR, Request, as_inputs
from apex_tf.serving.tensors import write_column

DATA = flags.DEFINE_string("data", None, "A file of items to write for.", required=True)
MODEL = flags.DEFINE_string("model_dir", None, "A trained model. The server gets a copy.", required=True)
PARTS = flags.DEFINE_list("parts", "latency,clients,batches,bulk,sameness,soak", "What to measure.")
SOAK = flags.DEFINE_integer("soak_requests", 100_000, "Requests of the soak.")

CLIENTS = 64
COMMAND = [sys.executable, "-m", "apex_tf"]


class Bench:
    """A server, the same model in this process, and the file's distinct requests."""

    def __init__(self, folder: ModelFolder, port: int, rest_port: int) -> None:
        self.folder, self.address, self.url = folder, f"127.0.0.1:{port}", f"http://127.0.0.1:{rest_port}"
        self.model = LoadedModel(folder.newest_export())
        file = read_items(Path(DATA.value), folder.config())
        self.items = list(dict.fromkeys(Item(item.keywords, item.context) for item in folder.labels().requests(file)))
        random.Random(0).shuffle(self.items)
        self.rows = [
            Request(join_keywords(item.keywords), join_keywords(item.context), free_order=True) for item in self.items
        ]
        own_connection = [("grpc.use_local_subchannel_pool", 1)]
        self.stubs = [
            PredictionServiceStub(grpc.insecure_channel(self.address, own_connection)) for _ in range(CLIENTS)
        ]

    def batches(self, count: int, size: int) -> list[list[Request]]:
        rows = itertools.cycle(self.rows)
        return [list(itertools.islice(rows, size)) for _ in range(count)]

    def predict(self, rows: Sequence[Request], client: int = 0) -> PredictResponse:
        request = PredictRequest(model_spec={"name": "apex", "signature_name": SIGNATURE})
        for name, column in as_inputs(rows).items():
            write_column(request.inputs[name], column)
        return self.stubs[client].Predict(request, timeout=60)

    def over_grpc(self, rows: Sequence[Request], client: int = 0) -> list[str]:
        return [text.decode() for text in self.predict(rows, client).outputs["text"].string_val]

    def over_rest(self, rows: Sequence[Request], _: int = 0) -> list[str]:
        body = json.dumps({"signature_name": SIGNATURE, "instances": [row._asdict() for row in rows]}).encode()
        with urllib.request.urlopen(f"{self.url}/v1/models/apex:predict", body) as response:
            return [prediction["text"] for prediction in json.load(response)["predictions"]]

    def in_process(self, rows: Sequence[Request], _: int = 0) -> list[str]:
        return [answer.text for answer in self.model(rows)]

    def metric(self, name: str) -> float:
        with urllib.request.urlopen(f"{self.url}/metrics") as response:
            families = text_string_to_metric_families(response.read().decode())
        return sum(sample.value for family in families for sample in family.samples if sample.name == name)


def shared_out(clients: int, call: Callable[[list[Request], int], list], batches: list[list[Request]]) -> list:
    """Each client sends its next batch when its last is answered. The results are in the order of the rows."""
    waiting, results = iter(list(enumerate(batches))), {}

    def client(number: int) -> None:
        for index, batch in waiting:
            results[index] = call(batch, number)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return [result for index in sorted(results) for result in results[index]]


def latency(bench: Bench) -> None:
    """Each request goes each way, so that its own length cancels out."""
    ways = {"in process": bench.in_process, "gRPC": bench.over_grpc, "REST, a new connection each": bench.over_rest}
    times, shuffler = collections.defaultdict(list), random.Random(0)
    for batch in bench.batches(500, 1):
        for name in shuffler.sample(list(ways), len(ways)):
            start = time.perf_counter()
            ways[name](batch)
            times[name].append(1000 * (time.perf_counter() - start))
    for name in ways:
        added = statistics.median(ours - local for ours, local in zip(times[name], times["in process"], strict=True))
        print(f"{name}: median {statistics.median(times[name]):.2f} ms; adds a median {added:.2f} ms")


def clients(bench: Bench) -> None:
    print(f"{CLIENTS} single-row gRPC clients:")
    compare(
        "texts",
        lambda: len(shared_out(CLIENTS, bench.over_grpc, bench.batches(2048, 1))),
        {"one client": lambda: len(shared_out(1, bench.over_grpc, bench.batches(128, 1)))},
    )


def batches(bench: Bench) -> None:
    streams, work = bench.model.streams, bench.batches(48, 64)
    print("64-row gRPC requests, two in flight per core:")
    writer, items = Writer(bench.model, streams), list(itertools.islice(itertools.cycle(bench.items), 48 * 64))
    compare(
        "texts",
        lambda: len(shared_out(2 * streams, bench.over_grpc, work)),
        {
            "in process, the same batches": lambda: len(shared_out(streams, bench.in_process, work)),
            "in process, write_many": lambda: len(list(writer.write_many(items, order="free"))),
        },
    )


def bulk(bench: Bench) -> None:
    items = list(itertools.islice(itertools.cycle(bench.items), 4096))
    print("write_many through the server:")
    with RemoteModel(bench.address) as remote:
        far, near = Writer(remote, remote.streams), Writer(bench.model, bench.model.streams)
        compare(
            "texts",
            lambda: len(list(far.write_many(items, order="free"))),
            {"in process": lambda: len(list(near.write_many(items, order="free")))},
        )


def sameness(bench: Bench) -> None:
    """Against the Python API, one request at a time. Half of the texts are greedy and half are sampled."""
    items, writer, same = bench.items[:1000], Writer(bench.model, 1), collections.Counter()
    data, output = bench.folder.path / "items.jsonl", bench.folder.path / "written.jsonl"
    data.write_text("".join(json.dumps({"keywords": i.keywords, "context": i.context}) + "\n" for i in items))
    for options in ({"diversity": 0.0, "seed": 0}, {"diversity": 1.0, "seed": 7}):
        expected = [writer.write(item.keywords, item.context, order="free", **options)[0] for item in items]
        given = {"model_dir": bench.folder.path, "data": data, "output": output, "order": "free", **options}
        arguments = [f"--{name}={value}" for name, value in given.items()]
        subprocess.run([*COMMAND, "write", *arguments], check=True, capture_output=True)
        rows = [row._replace(**options) for row in bench.rows[: len(items)]]
        alone, batched = [[row] for row in rows], [rows[start : start + 64] for start in range(0, len(rows), 64)]
        ways = {
            "the command, on a file": [json.loads(line)["generated"] for line in output.read_bytes().splitlines()],
            "Python, batched": [result.text for result in writer.write_many(items, order="free", **options)],
            "gRPC, alone": shared_out(1, bench.over_grpc, alone),
            "gRPC, batched by the server": shared_out(CLIENTS, bench.over_grpc, alone),
            "gRPC, 64 rows a request": shared_out(1, bench.over_grpc, batched),
            "REST, alone": shared_out(1, bench.over_rest, alone),
            "REST, 64 rows a request": shared_out(1, bench.over_rest, batched),
        }
        same.update({name: sum(map(str.__eq__, texts, expected)) for name, texts in ways.items()})
    for name, count in same.items():
        print(f"{name}: {count:,} of {2 * len(items):,} texts are the same")


def soak(bench: Bench) -> None:
    """Single-row requests, one in twenty of them bad, and a new version during every second tenth."""
    bad = [Request("\ud800"), Request(""), Request(" | "), Request("a" * 201), Request("a | " * 51)]
    bad += [Request("a", diversity=float("nan")), Request("a" * 70_000)]
    huge = [Request("a" * 10_000_000), Request("a" * 20_000_000)]
    chooser, counts, versions = random.Random(0), collections.Counter(), set()

    def pick() -> Request:
        if chooser.random() >= 0.05:
            return chooser.choice(bench.rows)
        return chooser.choice(huge if chooser.random() < 0.01 else bad)

    def outcome(rows: list[Request], client: int) -> list[str]:
        kind = "bad" if rows[0] in bad + huge else "good"
        try:
            response = bench.predict(rows, client)
        except grpc.RpcError as error:
            return [f"{kind} rows refused with {error.code().name}"]
        versions.add(response.model_spec.version.value)
        text, status = (response.outputs[name].string_val[0].decode() for name in ("text", "status"))
        return [f"{kind} rows with {'a text' if text and not status.startswith(ERROR) else 'an error status'}"]

    for tenth in range(10):
        if tenth % 2:
            newest = bench.folder.newest_export()
            shutil.copytree(newest, newest.with_name("partial")).rename(newest.with_name(str(int(newest.name) + 1)))
        counts.update(shared_out(CLIENTS, outcome, [[pick()] for _ in range(SOAK.value // 10)]))
        memory = bench.metric("process_resident_memory_bytes") / 2**20
        print(f"{counts.total():,} requests, {len(versions)} versions, {memory:,.0f} MiB resident", flush=True)
    print(*(f"{count:,} {name}" for name, count in counts.most_common()), sep="\n")


@contextlib.contextmanager
def started() -> Iterator[Bench]:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        port, rest_port = first.getsockname()[1], second.getsockname()[1]
    with tempfile.TemporaryDirectory() as directory:
        folder = ModelFolder.open(shutil.copytree(MODEL.value, Path(directory, "model")))
        arguments = [f"--model_dir={folder.path}", f"--port={port}", f"--rest_api_port={rest_port}"]
        with subprocess.Popen([*COMMAND, "serve", *arguments]) as server:
            try:
                bench = Bench(folder, port, rest_port)
                grpc.channel_ready_future(grpc.insecure_channel(bench.address)).result(timeout=120)
                bench.in_process(bench.rows[:1])
                yield bench
            finally:
                server.terminate()


def main(_: list[str]) -> None:
    parts = {part.__name__: part for part in (latency, clients, batches, bulk, sameness, soak)}
    if not set(PARTS.value) <= set(parts):
        raise app.UsageError(f"--parts takes some of: {', '.join(parts)}.")
    logging.set_verbosity(logging.ERROR)
    with started() as bench:
        for name in PARTS.value:
            parts[name](bench)


if __name__ == "__main__":
    app.run(main)
