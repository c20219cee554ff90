import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf.serving.protocol import Request

PREDICT = "/v1/models/apex:predict"
COAT = {"text": "v1: coat", "status": "ok"}
ONE = {"instances": ["coat"]}


def scored(**changes):
    return {"signature_name": "with_score", "instances": [Request("coat")._asdict() | changes]}


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ({"instances": ["coat", {"b64": "Y29hdA=="}]}, {"predictions": [COAT, COAT]}),
        ({"instances": [{"b64": "Y29hdA"}], "signature_name": ""}, {"predictions": [COAT]}),
        ({"instances": [{"keywords": "coat"}]}, {"predictions": [COAT]}),
        ({"inputs": ["外套"]}, {"outputs": {"text": ["v1: 外套"], "status": ["ok"]}}),
        ({"inputs": {"keywords": ["coat"]}}, {"outputs": {"text": ["v1: coat"], "status": ["ok"]}}),
        (scored(diversity=0.1), {"predictions": [COAT | {"score": 0.1}]}),
        (scored(diversity=1), {"predictions": [COAT | {"score": 1.0}]}),
        ({"signature_name": "echo", "instances": [2**63 - 1]}, {"predictions": [2**63 - 1]}),
        ({"signature_name": "echo", "inputs": [1, 2]}, {"outputs": [1, 2]}),
    ],
)
def test_the_answer_has_the_form_of_the_request(server, body, answer):
    assert server.http(PREDICT, body) == (200, answer)


def test_a_version_in_the_path_and_a_compressed_body_work(server):
    body = gzip.compress(json.dumps(ONE).encode())
    answer = server.http("/v1/models/apex/versions/1:predict", body, **{"Content-Encoding": "gzip"})
    assert answer == (200, {"predictions": [COAT]})


def test_bytes_that_are_not_utf8_go_to_their_own_row(server):
    assert server.http(PREDICT, b'{"instances": ["\xff", "\\ud800", "coat"]}')[0] == 200
    assert [row.decode(errors="ignore") for row in server.batches[-1]] == ["", "", "coat"]
    assert all(server.batches[-1])


REFUSED = {
    "unknown model": ("/v1/models/other:predict", ONE, 404),
    "unknown version": ("/v1/models/apex/versions/2:predict", ONE, 404),
    "unknown model's status": ("/v1/models/other", None, 404),
    "unknown version's metadata": ("/v1/models/apex/versions/2/metadata", None, 404),
    "unknown page": ("/other", None, 404),
    "a label": ("/v1/models/apex/labels/stable:predict", ONE, 400),
    "a version beyond int64": (f"/v1/models/apex/versions/{10**19}", None, 400),
    "classify": ("/v1/models/apex:classify", ONE, 400),
    "GET of predict": (PREDICT, None, 400),
    "no JSON": (PREDICT, b"instances=coat", 400),
    "deep JSON": (PREDICT, b"[" * 100_000, 400),
    "no object": (PREDICT, b"[]", 400),
    "neither form": (PREDICT, {}, 400),
    "both forms": (PREDICT, ONE | {"inputs": ["coat"]}, 400),
    "no rows": (PREDICT, {"instances": []}, 400),
    "mixed rows": (PREDICT, {"instances": ["coat", {"keywords": "coat"}]}, 400),
    "nested rows": (PREDICT, {"instances": [["coat"]]}, 400),
    "a scalar": (PREDICT, {"inputs": "coat"}, 400),
    "bad base64": (PREDICT, {"instances": [{"b64": "!"}]}, 400),
    "unknown signature": (PREDICT, ONE | {"signature_name": "other"}, 400),
    "unnamed inputs": (PREDICT, ONE | {"signature_name": "with_score"}, 400),
    "extra input": (PREDICT, scored(colour="red"), 400),
    "a fraction for an integer": (PREDICT, scored(seed=0.5), 400),
    "an integer beyond int64": (PREDICT, scored(seed=2**63), 400),
    "a number for a bool": (PREDICT, scored(free_order=1), 400),
    "too many rows": (PREDICT, {"instances": ["coat"] * 9}, 400),
    "too many bytes": (PREDICT, {"instances": ["a" * 2**24]}, 413),
    "too many bytes in chunks": (PREDICT, [b" " * 2**20] * 2, 413),
}


@pytest.mark.parametrize(("path", "body", "status"), REFUSED.values(), ids=REFUSED)
def test_a_bad_request_gets_its_status_and_an_error_object(server, path, body, status):
    code, answer = server.http(path, body)
    assert (code, list(answer)) == (status, ["error"])


def test_a_compressed_body_is_held_to_the_limit_and_to_its_encoding(server):
    compressed = {"Content-Encoding": "gzip"}
    assert server.http(PREDICT, gzip.compress(b" " * 2**24), **compressed)[0] == 413
    assert server.http(PREDICT, b"not gzip", **compressed)[0] == 400


WORDS = st.sampled_from(["keywords", "count", "b64", "echo", "\ud800", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(WORDS, values, max_size=2),
    max_leaves=5,
)


@given(st.sampled_from(["instances", "inputs"]), VALUES, WORDS | VALUES)
def test_no_json_makes_the_server_fail(server, form, value, signature):
    for body in ({form: value}, {form: [value], "signature_name": signature}):
        status, answer = server.http(PREDICT, body)
        assert (status, "error" in answer) in [(200, False), (400, True)]


def test_status_and_metadata_have_tensorflow_serving_s_json(server):
    entry = {"version": "1", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    assert server.http("/v1/models/apex") == (200, {"model_version_status": [entry]})
    _, answer = server.http("/v1/models/apex/versions/1/metadata")
    assert answer["model_spec"] == {"name": "apex", "signature_name": "", "version": "1"}
    signature = answer["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert signature["inputs"]["keywords"]["dtype"] == "DT_STRING"


def test_other_sites_are_refused_and_the_server_s_own_page_is_not(server):
    assert server.http(PREDICT, ONE, Origin="https://other.example")[0] == 403
    assert server.http("/v1/models/apex", Host="other.example")[0] == 403
    assert server.http(PREDICT, ONE, Origin=server.url)[0] == 200
    assert server.http(PREDICT, ONE, Host="shop.example")[0] == 200


def test_metrics_count_requests_by_api_and_code(start):
    server = start()
    server.http(PREDICT, {"instances": ["coat", "hat"]})
    server.http(PREDICT, {})
    server.send("coat").result()
    for api, code in [("rest", "OK"), ("rest", "INVALID_ARGUMENT"), ("grpc", "OK")]:
        assert server.metric("apex_requests_total", api=api, code=code) == 1
    assert server.metric("apex_rows_total", status="ok") == server.metric("apex_batch_rows_sum") == 3
    assert "apex_model_version 1.0" in server.http("/monitoring/prometheus/metrics")[1]
