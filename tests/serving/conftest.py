"""A real server around a scripted model, whose text is its version and its keywords; a browser; the allowed ops."""

import asyncio
import contextlib
import json
import os
import shutil
import socket
import threading
import time
import urllib.error
import urllib.request

import grpc
import numpy as np
import pytest
import tensorflow as tf
from playwright.sync_api import sync_playwright
from prometheus_client.parser import text_string_to_metric_families
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import Request, dtypes_of
from apex_tf.serving.server.app import running
from apex_tf.serving.server.settings import ServeSettings

PATIENCE = 30


def signature(inputs, outputs):
    def tensors(dtypes):
        return {name: {"name": name, "dtype": tf.as_dtype(dtype).as_datatype_enum} for name, dtype in dtypes.items()}

    return SignatureDef(inputs=tensors(inputs), outputs=tensors(outputs))


TEXTS = {"text": tf.string, "status": tf.string}
SIGNATURES = {
    "serving_default": signature({"keywords": tf.string}, TEXTS),
    "with_score": signature(dtypes_of(Request), TEXTS | {"score": tf.float32}),
    "echo": signature({"count": tf.int64}, {"count": tf.int64}),
    "__saved_model_init_op": signature({}, {"__saved_model_init_op": tf.string}),
}


class ScriptedModel:
    """A batch with the keyword `hold` waits for the server's gate, and one with `fail` raises."""

    signatures = SIGNATURES

    def __init__(self, server, export):
        self.server, self.name = server, (export / "name").read_bytes()

    def run(self, signature, inputs):
        if signature == "echo":
            return inputs
        keywords = inputs["keywords"].tolist()
        self.server.batches.append(keywords)
        if any(row.startswith(b"hold") for row in keywords):
            self.server.holding.release()
            self.server.gate.wait(PATIENCE)
        if b"fail" in keywords or self.name == b"fails":
            raise RuntimeError("scripted")
        texts = np.array([b"%s: %s" % (self.name, row[:100]) for row in keywords], object)
        outputs = {"text": texts, "status": np.full(len(texts), b"ok", object), "score": inputs.get("diversity")}
        return {name: outputs[name] for name in SIGNATURES[signature].outputs}


class Endpoints:
    """Two free ports, and the official ways to call them."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            self.ports = {"port": first.getsockname()[1], "rest_api_port": second.getsockname()[1]}
        self.address, self.url = f"127.0.0.1:{self.ports['port']}", f"http://127.0.0.1:{self.ports['rest_api_port']}"
        self.channel = grpc.insecure_channel(self.address)
        self.stub = PredictionServiceStub(self.channel)

    @staticmethod
    def request(keywords=None, signature="", name="apex", **inputs):
        inputs |= {} if keywords is None else {"keywords": tf.constant(keywords, tf.string).numpy()}
        tensors = {key: tf.make_tensor_proto(values) for key, values in inputs.items()}
        return PredictRequest(model_spec={"name": name, "signature_name": signature}, inputs=tensors)

    def send(self, *keywords, timeout=PATIENCE):
        return self.stub.Predict.future(self.request(keywords), timeout)

    def texts(self, call):
        return [text.decode() for text in call.result().outputs["text"].string_val]

    def http(self, path, body=None, **headers):
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            response = urllib.request.urlopen(urllib.request.Request(self.url + path, data, headers), timeout=PATIENCE)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            is_json = response.headers.get_content_type() == "application/json"
            return response.status, json.load(response) if is_json else response.read().decode()

    def metric(self, name, **labels):
        samples = (s for family in text_string_to_metric_families(self.http("/metrics")[1]) for s in family.samples)
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def wait_for(self, metric, value):
        deadline = time.monotonic() + PATIENCE
        while self.metric(metric) != value:
            assert time.monotonic() < deadline, f"{metric} is {self.metric(metric)}, not {value}"
            time.sleep(0.005)


class ScriptedServer(Endpoints):
    def __init__(self, path, **settings):
        super().__init__()
        self.folder, self.batches = ModelFolder(path), []
        self.gate, self.holding = threading.Event(), threading.Semaphore(0)
        self.settings = ServeSettings(**self.ports | {"streams": 1, "poll_seconds": 0} | settings)
        self.export(1, "v1")
        self.start()

    def export(self, number, name):
        (version := self.folder.exports / "partial").mkdir(parents=True)
        if name:
            (version / "name").write_text(name)
        return version.rename(version.with_name(str(number)))

    def start(self):
        ready, self.stopping = threading.Event(), threading.Event()

        async def serve():
            async with running(self.folder, self.settings, "127.0.0.1", lambda export: ScriptedModel(self, export)):
                ready.set()
                await asyncio.to_thread(self.stopping.wait)

        self.thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
        self.thread.start()
        assert ready.wait(PATIENCE)
        self.batches.clear()

    def hold(self):
        """Occupies a stream until the gate opens."""
        call = self.send("hold")
        assert self.holding.acquire(timeout=PATIENCE)
        return call

    def stop(self):
        self.gate.set()
        self.stopping.set()
        self.thread.join(PATIENCE)
        assert not self.thread.is_alive()


@pytest.fixture(scope="session")
def endpoints():
    return Endpoints


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Starts servers with the given settings."""
    with contextlib.ExitStack() as stack:

        def start(**settings):
            server = ScriptedServer(tmp_path_factory.mktemp("served"), **settings)
            stack.callback(server.stop)
            stack.callback(server.channel.close)
            return server

        yield start


@pytest.fixture(scope="module")
def server(start):
    return start(max_batch_size=8, max_request_mib=1, allowed_hosts="shop.example")


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("needs Chromium on the PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
