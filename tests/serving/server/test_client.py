import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from apex_tf import UserError, Writer
from apex_tf.serving.client import RemoteModel
from apex_tf.serving.protocol import Request


def rows(count, size=0):
    return [Request(f"{number:0{size}}") for number in range(count)]


def texts(requests):
    return [f"v1: {request.keywords[:100]}" for request in requests]


def test_bulk_work_is_shared_among_the_servers_and_comes_back_in_order(start):
    servers = [start(), start()]
    with RemoteModel(f"{servers[0].address}, {servers[1].address}", concurrency=2) as remote:
        results = list(Writer(remote, remote.streams).write_many([str(number)] for number in range(5000)))
    assert [result.text for result in results] == [f"v1: {number} |" for number in range(5000)]
    assert all(server.batches for server in servers)


def test_every_field_reaches_the_server_and_comes_back(server):
    with RemoteModel([server.address]) as remote:
        [answer] = remote([Request("外套", diversity=0.25, seed=-(2**63), free_order=True)])
    assert (answer.text, answer.status, answer.score) == ("v1: 外套", "ok", 0.25)


def test_work_is_split_to_the_server_s_limits_and_a_row_beyond_them_fails_alone(server):
    requests = rows(30) + rows(6, size=400_000)
    with RemoteModel(server.address) as remote:
        *answers, huge, last = remote([*requests, Request("a" * 2**21), Request("coat")])
    assert [answer.text for answer in answers] == texts(requests)
    assert (huge.text, huge.status, last.text) == ("", "error: more bytes than the server accepts", "v1: coat")


def test_no_more_requests_are_in_flight_than_allowed(start):
    server = start()
    with RemoteModel(server.address, concurrency=3) as remote, ThreadPoolExecutor(9) as pool:
        held = server.hold()
        calls = [pool.submit(remote, [request]) for request in rows(9)]
        server.wait_for("apex_queued_rows", 3)
        server.gate.set()
        assert [call.result()[0].text for call in calls] == texts(rows(9))
    assert held.result()
    assert max(map(len, server.batches)) == 3


def test_a_server_that_stops_or_hangs_is_passed_over(start):
    stopping, hanging, working = start(), start(), start()
    held = hanging.hold()
    with RemoteModel([stopping.address, hanging.address, working.address], timeout=1) as remote:
        stopping.stop()
        assert [answer.text for answer in remote(rows(3))] == texts(rows(3))
    assert not held.done()


def test_a_full_queue_and_a_restart_are_waited_out(start):
    server = start(max_batch_size=1, max_queued_rows=1)
    with RemoteModel(server.address) as remote, ThreadPoolExecutor() as pool:
        earlier = [server.hold(), server.send("a")]
        server.wait_for("apex_queued_rows", 1)
        call = pool.submit(remote, rows(1))
        server.wait_for("apex_requests_total", 1)
        server.stop()
        server.start()
        assert call.result()[0].text == "v1: 0"
        assert all(call.result() for call in earlier)


def test_giving_up_names_the_server_and_the_cause(start):
    server = start()
    with RemoteModel(server.address, retries=1) as remote:
        with pytest.raises(UserError, match=f"^{server.address} gave INTERNAL"):
            remote([Request("fail")])
        server.stop()
        for tries in (2, 1):  # A call after one that gave up does not wait all over again.
            with pytest.raises(UserError, match=f"On try {tries}, {server.address} gave UNAVAILABLE"):
                remote(rows(1))
    with pytest.raises(UserError, match="closed"):
        remote(rows(1))


def test_a_wrong_name_or_port_is_reported_on_connecting(server):
    with pytest.raises(UserError, match="no model named 'other'"):
        RemoteModel(server.address, "other")
    with pytest.raises(UserError, match="No gRPC server answers"):
        RemoteModel(server.url.removeprefix("http://"))


@pytest.mark.parametrize("servers", ["", " , ", "localhost", "localhost:0", "http://localhost:8500", "unix:/socket"])
def test_what_is_no_address_is_refused(servers):
    with pytest.raises(UserError, match="HOST:PORT"):
        RemoteModel(servers)


def test_the_client_does_not_import_tensorflow(server):
    script = (
        "import sys, apex_tf; from apex_tf.serving.client import RemoteModel;"
        "print(*apex_tf.Writer(RemoteModel(sys.argv[1]), 1).write('coat'), 'tensorflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, server.address], text=True) == "v1: coat | False\n"
