from concurrent.futures import ThreadPoolExecutor

import numpy as np
from grpc import StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

PREDICT = "/v1/models/apex:predict"


def queue(server, *requests):
    """Sends each request once the one before it is waiting."""
    calls, rows = [], server.metric("apex_queued_rows")
    for keywords in requests:
        calls.append(server.send(*keywords))
        server.wait_for("apex_queued_rows", rows := rows + len(keywords))
    return calls


def test_a_free_stream_takes_all_that_waits_and_each_request_gets_its_own_rows(start):
    server = start(max_batch_size=4)
    held, calls = server.hold(), queue(server, "a", "bc", "d", "ef")
    server.gate.set()
    assert [server.texts(call) for call in (held, *calls)] == [
        ["v1: hold"],
        ["v1: a"],
        ["v1: b", "v1: c"],
        ["v1: d"],
        ["v1: e", "v1: f"],
    ]
    assert [b"".join(batch) for batch in server.batches] == [b"hold", b"abcd", b"ef"]


def test_signatures_do_not_share_a_batch(start):
    server = start()
    held = server.hold()
    echo = server.stub.Predict.future(server.request(signature="echo", count=np.array([7])))
    server.wait_for("apex_queued_rows", 1)
    [text] = queue(server, "a")
    server.gate.set()
    assert echo.result().outputs["count"].int64_val == [7]
    assert server.texts(held) + server.texts(text) == ["v1: hold", "v1: a"]


def test_a_second_stream_answers_while_the_first_is_busy(start):
    server = start(streams=2)
    held = server.hold()
    assert server.texts(server.send("a")) == ["v1: a"]
    assert not held.done()


def test_a_full_queue_refuses_at_once_and_recovers(start):
    server = start(max_batch_size=2, max_queued_rows=3)
    held, calls = server.hold(), queue(server, "ab", "c")
    assert server.send("d").code() == server.send().code() == StatusCode.UNAVAILABLE
    assert server.http(PREDICT, {"instances": ["d"]})[0] == 503
    assert not held.done()
    server.gate.set()
    assert [call.code() for call in calls] + [server.send("d").code()] == [StatusCode.OK] * 3


def test_the_queue_is_bounded_in_bytes_too(start):
    server = start(max_request_mib=1, max_queued_mib=1)
    calls = [server.hold(), *queue(server, ["a" * 600_000])]
    assert server.send("a" * 600_000).code() == StatusCode.UNAVAILABLE
    assert not any(call.done() for call in calls)


def test_a_request_past_its_deadline_leaves_the_queue_and_is_never_run(start):
    server = start(timeout_seconds=0.05)
    held = server.hold()
    for timeout in (0, 0.05):
        assert server.send("late", timeout=timeout).code() == StatusCode.DEADLINE_EXCEEDED
    assert server.http(PREDICT, {"instances": ["late"]})[0] == 504
    server.wait_for("apex_queued_rows", 0)
    server.gate.set()
    assert server.texts(held) + server.texts(server.send("a")) == ["v1: hold", "v1: a"]
    assert server.batches == [[b"hold"], [b"a"]]


def test_a_request_cancelled_while_it_runs_spoils_no_other(start):
    server = start()
    server.hold().cancel()
    [call] = queue(server, "a")
    server.gate.set()
    assert server.texts(call) == ["v1: a"]


def test_a_request_that_breaks_the_model_fails_alone(start):
    server = start()
    calls = [server.hold(), *queue(server, "a", ["fail"], "b")]
    server.gate.set()
    assert [call.code() for call in calls] == [StatusCode.OK, StatusCode.OK, StatusCode.INTERNAL, StatusCode.OK]


def test_stopping_answers_all_that_was_accepted_and_accepts_no_more(start):
    server = start()
    watch = HealthStub(server.channel).Watch(HealthCheckRequest())
    assert next(watch).status == HealthCheckResponse.SERVING
    calls = [server.hold(), *queue(server, "a")]
    with ThreadPoolExecutor() as pool:
        posted = pool.submit(server.http, PREDICT, {"inputs": ["b"]})
        server.wait_for("apex_queued_rows", 2)
        server.stopping.set()
        assert [update.status for update in watch] == [HealthCheckResponse.NOT_SERVING]
        assert server.send("c").code() in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED)
        server.stop()
    assert [server.texts(call) for call in calls] == [["v1: hold"], ["v1: a"]]
    assert posted.result()[1]["outputs"]["text"] == ["v1: b"]
