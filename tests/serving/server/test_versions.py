import shutil

import pytest


@pytest.fixture
def server(start):
    server = start(poll_seconds=0.01)
    yield server
    server.stop()


def states(server):
    entries = server.http("/v1/models/apex")[1]["model_version_status"]
    return [(entry["version"], entry["state"], entry["status"]["error_code"]) for entry in entries]


def test_a_new_version_takes_over_and_the_old_one_finishes_its_requests(server):
    running, waiting = server.hold(), server.send("a")
    server.wait_for("apex_queued_rows", 1)
    server.export(10, "v10")
    server.wait_for("apex_model_version", 10)
    later = server.send("b")
    server.wait_for("apex_queued_rows", 2)
    server.gate.set()
    assert [server.texts(call) for call in (running, waiting, later)] == [["v1: hold"], ["v1: a"], ["v10: b"]]
    assert states(server) == [("10", "AVAILABLE", "OK"), ("1", "END", "OK")]


@pytest.mark.parametrize("name", ["", "fails"], ids=["does not load", "fails its warm-up"])
def test_a_broken_version_leaves_the_old_one_serving_until_it_is_mended(server, name, caplog):
    broken = server.export(2, name)
    server.wait_for("apex_failed_loads_total", 1)
    assert server.texts(server.send("a")) == ["v1: a"]
    assert states(server) == [("2", "END", "DATA_LOSS"), ("1", "AVAILABLE", "OK")]
    assert caplog.text.count("Version 2 is not served") == 1
    (broken / "name").write_text("v2")
    server.wait_for("apex_model_version", 2)
    assert server.texts(server.send("a")) == ["v2: a"]


def test_removing_the_newest_version_rolls_back(server):
    newest = server.export(2, "v2")
    server.wait_for("apex_model_version", 2)
    shutil.rmtree(newest)
    server.wait_for("apex_model_version", 1)
    assert server.texts(server.send("a")) == ["v1: a"]


def test_a_server_starts_on_the_newest_version_that_works(server):
    server.stop()
    server.export(2, "fails")
    server.start()
    assert states(server) == [("2", "END", "DATA_LOSS"), ("1", "AVAILABLE", "OK")]
