"""TensorFlow Serving's REST API, with the metrics and the playground beside it."""

import functools
import json
import re

from aiohttp import web
from aiohttp.typedefs import Handler
from google.protobuf.json_format import MessageToDict
from prometheus_client.aiohttp import make_aiohttp_handler
from tensorflow_serving.apis.get_model_metadata_pb2 import SignatureDefMap
from tensorflow_serving.apis.model_pb2 import ModelSpec

from apex_tf.serving.server import rest_json
from apex_tf.serving.server.bodies import posted
from apex_tf.serving.server.origins import check_origin
from apex_tf.serving.server.playground import playground_routes
from apex_tf.serving.server.refusal import Refusal, invalid
from apex_tf.serving.server.service import METADATA_FIELD, Service
from apex_tf.serving.server.settings import MIB

_PATH = re.compile(
    r"/v1/models/(?P<name>[^/:]+)(?:/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
    r"(?P<action>:predict|/metadata|)",
    re.IGNORECASE,
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

_as_json = functools.partial(MessageToDict, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def rest_app(service: Service, on_loopback: bool) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host", "localhost"), request.headers.get("Origin")
        try:
            check_origin(host, origin, on_loopback, service.settings.allowed_hosts)
            response = await handler(request)
        except Refusal as refusal:
            response = web.json_response({"error": str(refusal)}, status=refusal.http_status)
        except web.HTTPError as error:
            response = web.json_response({"error": f"{error.reason}."}, status=error.status)
        response.headers.update(_HEADERS)
        return response

    app = web.Application(middlewares=[guard], client_max_size=service.settings.max_request_mib * MIB)
    app.router.add_route("*", "/v1/{path:.*}", functools.partial(_api, service))
    for path in ("/metrics", "/monitoring/prometheus/metrics"):
        app.router.add_get(path, make_aiohttp_handler(service.metrics.registry))
    app.add_routes(playground_routes(service))
    return app


async def _api(service: Service, request: web.Request) -> web.Response:
    match = _PATH.fullmatch(request.path)
    action = match["action"].lower() if match else ""
    if not (match and request.path.isprintable()) or request.method != ("POST" if action == ":predict" else "GET"):
        raise invalid(f"Malformed request: {request.method} {request.raw_path}")
    version = {"value": int(match["version"])} if match["version"] else None
    spec = ModelSpec(name=match["name"], version=version, version_label=match["label"])
    if action == ":predict":
        answer = await _predict(service, spec, request)
    else:
        answer = _metadata(service, spec) if action else _as_json(service.status(spec))
    return web.json_response(text=json.dumps(answer, ensure_ascii=False) + "\n")


async def _predict(service: Service, spec: ModelSpec, request: web.Request) -> rest_json.Json:
    with service.metrics.request("rest"):
        async with posted(request, service.settings) as document:
            spec.signature_name = rest_json.signature_name(document)
            call = service.call(spec)
            return rest_json.write_outputs(document, await call.run(rest_json.read_inputs(document, call)))


def _metadata(service: Service, spec: ModelSpec) -> rest_json.Json:
    """Unlike protobuf's own JSON for an `Any`, TensorFlow Serving's has no @type."""
    response = service.metadata(spec)
    signatures = SignatureDefMap.FromString(response.metadata[METADATA_FIELD].value)
    return {"model_spec": _as_json(response.model_spec), "metadata": {METADATA_FIELD: _as_json(signatures)}}
