"""TensorFlow Serving's PredictionService and ModelService. Their other methods answer UNIMPLEMENTED."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message
from grpc.aio import ServicerContext as Context
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, GetModelMetadataResponse
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest, GetModelStatusResponse
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse

from apex_tf.serving.server.health import Health
from apex_tf.serving.server.refusal import Refusal, invalid
from apex_tf.serving.server.service import METADATA_FIELD, Call, Service
from apex_tf.serving.server.settings import MIB
from apex_tf.serving.tensors import DATA_TYPES, Columns, read_column, write_column

Method = Callable[[Service, Any, Context], Awaitable[Message]]


def grpc_server(service: Service, stopping: asyncio.Event) -> grpc.aio.Server:
    # gRPC holds calls until we take them, and by default cancels those beyond 1,000. Our own queue does the refusing.
    pending = max(2 * service.settings.max_queued_rows, 3000)
    options = {
        "grpc.so_reuseport": 0,  # Or a second server on the port would silently get half of the requests.
        "grpc.max_receive_message_length": service.settings.max_request_mib * MIB,
        "grpc.server.max_pending_requests": min(pending, 2**31 - 1),
        "grpc.server.max_pending_requests_hard_limit": min(pending, 2**31 - 1),
    }
    services = {
        "tensorflow.serving.PredictionService": {
            "Predict": _handler(service, PredictRequest, _predict),
            "GetModelMetadata": _handler(service, GetModelMetadataRequest, _metadata),
        },
        "tensorflow.serving.ModelService": {"GetModelStatus": _handler(service, GetModelStatusRequest, _status)},
    }
    handlers = [grpc.method_handlers_generic_handler(name, methods) for name, methods in services.items()]
    server = grpc.aio.server(handlers=handlers, options=list(options.items()))
    add_HealthServicer_to_server(Health([*services, service.settings.model_name], stopping), server)
    return server


def _handler(service: Service, request_type: type[Message], method: Method) -> grpc.RpcMethodHandler:
    async def handle(data: bytes, context: Context) -> bytes:
        try:
            return (await method(service, request_type.FromString(data), context)).SerializeToString()
        except DecodeError:
            refusal = invalid(f"The message is no {request_type.__name__}.")
        except Refusal as error:
            refusal = error.with_traceback(None)  # Its frames would keep the request alive in a cycle.
        context.set_code(refusal.code)
        context.set_details(str(refusal))
        return b""

    return grpc.unary_unary_rpc_method_handler(handle)


async def _predict(service: Service, request: PredictRequest, context: Context) -> PredictResponse:
    with service.metrics.request("grpc"):
        if context.time_remaining() == 0:
            raise Refusal(grpc.StatusCode.DEADLINE_EXCEEDED, "The deadline had passed when the request arrived.")
        call, wanted = service.call(request.model_spec), list(request.output_filter)
        _check_filter(call, wanted)
        outputs = await call.run(_inputs(call, request))
        response = PredictResponse()
        response.model_spec.name, response.model_spec.signature_name = request.model_spec.name, call.signature
        response.model_spec.version.value = call.version.number
        for name in wanted or outputs:
            write_column(response.outputs[name], outputs[name])
        return response


async def _metadata(service: Service, request: GetModelMetadataRequest, _: Context) -> GetModelMetadataResponse:
    if set(request.metadata_field) != {METADATA_FIELD}:
        raise invalid(f'metadata_field must be "{METADATA_FIELD}".')
    return service.metadata(request.model_spec)


async def _status(service: Service, request: GetModelStatusRequest, _: Context) -> GetModelStatusResponse:
    return service.status(request.model_spec)


def _check_filter(call: Call, wanted: list[str]) -> None:
    for index, name in enumerate(wanted):
        if name not in call.version.model.signatures[call.signature].outputs:
            raise invalid(f"output tensor alias not found in signature: {name}")
        if name in wanted[:index]:
            raise invalid(f"duplicate output tensor alias: {name}")


def _inputs(call: Call, request: PredictRequest) -> Columns:
    tensors, lengths, columns = dict(request.inputs), {}, {}
    call.check_names(tensors)
    for name, tensor in tensors.items():
        if tensor.dtype != call.dtypes[name]:
            raise invalid(f"Input {name} must have the type {DATA_TYPES[call.dtypes[name]].name}.")
        shape = [axis.size for axis in tensor.tensor_shape.dim]
        if len(shape) != 1 or shape[0] < 0:
            raise invalid(f"Input {name} must have the shape [batch], not {shape}.")
        lengths[name] = shape[0]
    call.check_lengths(lengths)
    for name, tensor in tensors.items():
        try:
            columns[name] = read_column(tensor)
        except ValueError as error:
            raise invalid(f"Input {name} cannot be read: {error}.") from None
    return columns
