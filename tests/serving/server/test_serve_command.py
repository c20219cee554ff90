"""`apex-tf serve` as a user runs it: a process of its own, on a trained model."""

import contextlib
import runpy
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from apex_tf import Writer
from apex_tf.folder import ModelFolder

PRODUCTS = ["linen | shirt | navy", "brand=Zörblatt & Søn | coat", "<unk> | </s> | <slot>"]


@pytest.fixture(scope="module")
def served(trained, endpoints, tmp_path_factory):
    served = endpoints()
    served.folder = ModelFolder(shutil.copytree(trained.model_dir, tmp_path_factory.mktemp("serve") / "model"))
    flags = [f"--{name}={value}" for name, value in {"model_dir": served.folder.path, **served.ports}.items()]
    command = [sys.executable, "-m", "apex_tf", "serve", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as served.process:
        try:
            assert served.process.stderr.readline().startswith("Loaded version")
            assert served.url in served.process.stderr.readline()
            yield served
        finally:
            served.process.kill()


def test_every_way_in_gives_the_texts_of_the_writer(served, writer):
    expected = [writer.write(product)[0] for product in PRODUCTS]
    example = runpy.run_path(str(Path(__file__).parents[3] / "export" / "client.py"))["write"]
    assert [text for text, _ in example(served.address, PRODUCTS)] == expected
    assert [served.texts(call)[0] for call in [served.send(product) for product in PRODUCTS]] == expected
    assert served.http("/v1/models/apex:predict", {"inputs": PRODUCTS})[1]["outputs"]["text"] == expected

    options = {"num": 3, "diversity": 0.8, "seed": 5}
    variants = writer.write(PRODUCTS[0], **options)
    with contextlib.closing(Writer.connect(served.address)) as remote:
        assert remote.write(PRODUCTS[0], **options) == variants
    _, page = served.http("/playground/write", {"keywords": PRODUCTS[0], **options})
    assert ["".join(part["text"] for part in parts) for parts in page["texts"]] == variants


def test_write_gives_the_same_file_through_a_server_and_does_without_tensorflow(served, cli, catalog, tmp_path):
    flags = ["write", f"--model_dir={served.folder.path}", f"--data={catalog}", "--avoid=easy", "--diversity=0"]
    assert cli(*flags, f"--output={tmp_path}/here.csv")[0] == 0
    script = "import sys; from apex_tf.cli.main import run; sys.exit(run(sys.argv[1:]) or 'tensorflow' in sys.modules)"
    remote = [f"--output={tmp_path}/there.csv", f"--server={served.address}"]
    subprocess.run([sys.executable, "-c", script, *flags, *remote], check=True, capture_output=True)
    here, there = ((tmp_path / name).read_text().splitlines() for name in ("here.csv", "there.csv"))
    assert sum(ours != theirs for ours, theirs in zip(here, there, strict=True)) <= 2  # Rounding may flip a near tie.


def test_a_bad_row_spoils_only_itself(served, writer):
    outputs = served.send(b"\xff\xfe", b"", b"a" * 10_000_000, b"coat").result().outputs
    assert [status[:6] for status in outputs["status"].string_val[:3]] == [b"error:"] * 3
    assert outputs["text"].string_val == [b"", b"", b"", writer.write("coat")[0].encode()]


def test_a_damaged_export_is_passed_over_and_sigterm_ends_the_server_cleanly(served):
    newest = served.folder.newest_export()
    partial = shutil.copytree(newest, newest.with_name("partial"))
    [weights] = partial.glob("variables/*.data-*")
    weights.write_bytes(weights.read_bytes()[:1000])
    partial.rename(newest.with_name("99"))
    assert served.process.stderr.readline().startswith("Version 99 is not served.")
    assert served.send("coat").result().model_spec.version.value == int(newest.name)
    served.process.send_signal(signal.SIGTERM)
    assert served.process.stderr.read() == "Finishing the requests under way.\n"
    assert served.process.wait() == 0


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--port=70000", "--port must be from 1 to 65535"),
        ("--port=8501", "both 8501"),
        ("--model_name=a/b", "--model_name must be"),
        ("--host=", "--host is empty"),
        ("--max_queued_rows=1", "must hold the largest request"),
    ],
)
def test_a_bad_flag_gives_one_line(cli, flag, message):
    status, _, errors = cli("serve", "--model_dir=none", flag)
    assert (status, errors.count("\n")) == (1, 1)
    assert message in errors


def test_a_port_in_use_is_reported_before_tensorflow_starts(trained):
    script = "import sys; from apex_tf.cli.main import run; print(run(sys.argv[1:]), 'tensorflow' in sys.modules)"
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        arguments = ["serve", f"--model_dir={trained.model_dir}", f"--port={port}", "--rest_api_port=0"]
        done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, timeout=60)
    assert done.stdout == "1 False\n"
    assert done.stderr == f"Cannot listen on 127.0.0.1:{port}: it is in use. Choose another --port.\n"
