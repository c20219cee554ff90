import grpc
import numpy as np
import pytest
from grpc import StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from tensorflow_serving.apis.classification_pb2 import ClassificationRequest
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest, ModelVersionStatus
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.predict_pb2 import PredictRequest

from apex_tf.serving.protocol import Request, as_inputs


def strings(rows, *values, **fields):
    shape = {"dim": [{"size": size} for size in rows]}
    return {"dtype": "DT_STRING", "tensor_shape": shape, "string_val": values, **fields}


def request(keywords=None, spec=(), **fields):
    inputs = {"keywords": keywords or strings([1], b"coat")}
    return PredictRequest(**{"model_spec": {"name": "apex", **dict(spec)}, "inputs": inputs, **fields})


def test_an_answer_names_its_model_version_and_signature(server):
    response = server.stub.Predict(request(spec={"version": {"value": 1}}))
    spec = response.model_spec
    assert (spec.name, spec.version.value, spec.signature_name) == ("apex", 1, "serving_default")
    assert {name: tensor.string_val for name, tensor in response.outputs.items()} == {
        "text": [b"v1: coat"],
        "status": [b"ok"],
    }


def test_any_signature_of_the_export_is_served(server):
    response = server.stub.Predict(server.request(signature="echo", count=np.array([5, -(2**63)])))
    assert response.outputs["count"].int64_val == [5, -(2**63)]


def test_an_output_filter_picks_outputs(server):
    assert set(server.stub.Predict(request(output_filter=["status"])).outputs) == {"status"}


def test_no_rows_give_no_texts(server):
    assert server.stub.Predict(request(strings([0]))).outputs["text"].tensor_shape.dim[0].size == 0


REFUSED = {
    "unknown model": (request(spec={"name": "other"}), StatusCode.NOT_FOUND),
    "a model name too long to quote": (request(spec={"name": "é" * 100_000}), StatusCode.NOT_FOUND),
    "unknown version": (request(spec={"version": {"value": 0}}), StatusCode.NOT_FOUND),
    "a version label": (request(spec={"version_label": "stable"}), StatusCode.INVALID_ARGUMENT),
    "no model spec": (request(model_spec=None), StatusCode.INVALID_ARGUMENT),
    "unknown signature": (request(spec={"signature_name": "other"}), StatusCode.FAILED_PRECONDITION),
    "the initialiser": (request(spec={"signature_name": "__saved_model_init_op"}), StatusCode.FAILED_PRECONDITION),
    "missing input": (request(inputs={}), StatusCode.INVALID_ARGUMENT),
    "extra input": (request(inputs=dict.fromkeys(["keywords", "x"], strings([1]))), StatusCode.INVALID_ARGUMENT),
    "wrong dtype": (request(strings([1], dtype="DT_INT64")), StatusCode.INVALID_ARGUMENT),
    "a scalar": (request(strings([], b"coat")), StatusCode.INVALID_ARGUMENT),
    "a matrix": (request(strings([1, 1], b"coat")), StatusCode.INVALID_ARGUMENT),
    "a negative length": (request(strings([-1], b"coat")), StatusCode.INVALID_ARGUMENT),
    "more values than rows": (request(strings([1], b"a", b"b")), StatusCode.INVALID_ARGUMENT),
    "too many rows": (request(strings([9], b"coat")), StatusCode.INVALID_ARGUMENT),
    "a shape that would fill memory": (request(strings([2**60], b"coat")), StatusCode.INVALID_ARGUMENT),
    "unknown output": (request(output_filter=["score"]), StatusCode.INVALID_ARGUMENT),
    "an output twice": (request(output_filter=["text", "text"]), StatusCode.INVALID_ARGUMENT),
    "too many bytes": (request(strings([1], b"a" * 2**21)), StatusCode.RESOURCE_EXHAUSTED),
    "too many bytes once repeated": (request(strings([8], b"a" * 2**19)), StatusCode.RESOURCE_EXHAUSTED),
}


@pytest.mark.parametrize(("message", "code"), REFUSED.values(), ids=REFUSED)
def test_a_bad_request_gets_its_status_code_and_never_reaches_the_model(server, message, code):
    server.batches.clear()
    assert server.stub.Predict.future(message).code() == code
    assert not server.batches


def test_inputs_of_unequal_length_are_refused(server):
    inputs = as_inputs([Request("coat")]) | {"seed": np.array([1, 2])}
    call = server.stub.Predict.future(server.request(signature="with_score", **inputs))
    assert call.code() == StatusCode.INVALID_ARGUMENT
    assert "same number of rows" in call.details()


def test_bytes_that_are_no_message_and_other_methods_are_refused(server):
    raw = server.channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
    assert raw.future(b"\xff\xff\xff").code() == StatusCode.INVALID_ARGUMENT
    assert server.stub.Classify.future(ClassificationRequest()).code() == StatusCode.UNIMPLEMENTED


def test_metadata_holds_the_signatures(server):
    message = GetModelMetadataRequest(model_spec={"name": "apex"})
    assert server.stub.GetModelMetadata.future(message).code() == StatusCode.INVALID_ARGUMENT
    message.metadata_field.append("signature_def")
    response, signatures = server.stub.GetModelMetadata(message), SignatureDefMap()
    assert response.metadata["signature_def"].Unpack(signatures)
    assert set(signatures.signature_def["serving_default"].inputs) == {"keywords"}
    assert response.model_spec.version.value == 1


def test_status_reports_the_version_and_knows_no_other(server):
    status = ModelServiceStub(server.channel).GetModelStatus
    [entry] = status(GetModelStatusRequest(model_spec={"name": "apex"})).model_version_status
    assert (entry.version, entry.state) == (1, ModelVersionStatus.AVAILABLE)
    for spec in ({"name": "other"}, {"name": "apex", "version": {"value": 2}}):
        assert status.future(GetModelStatusRequest(model_spec=spec)).code() == StatusCode.NOT_FOUND


def test_health_is_serving_for_the_server_and_its_model(server):
    check = HealthStub(server.channel).Check
    for service in ("", "apex", "tensorflow.serving.PredictionService"):
        assert check(HealthCheckRequest(service=service)).status == HealthCheckResponse.SERVING
    assert check.future(HealthCheckRequest(service="other")).code() == StatusCode.NOT_FOUND


def test_the_port_is_shared_with_no_other_server(server):
    with pytest.raises(RuntimeError, match="bind"):
        grpc.server(None).add_insecure_port(server.address)
