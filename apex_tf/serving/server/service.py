"""What the gRPC and REST APIs share: which version a request means, whether it fits, and its answer."""

from collections.abc import Collection, Mapping

from grpc import StatusCode
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataResponse, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusResponse
from tensorflow_serving.apis.model_pb2 import ModelSpec

from apex_tf.serving.server.batching import Batcher
from apex_tf.serving.server.metrics import Metrics
from apex_tf.serving.server.refusal import Refusal, invalid
from apex_tf.serving.server.settings import ServeSettings
from apex_tf.serving.server.versions import Version, Versions
from apex_tf.serving.tensors import Columns

METADATA_FIELD = "signature_def"


class Call:
    """One signature of one version. Check a request's names and lengths before reading its values."""

    def __init__(self, service: "Service", version: Version, signature: str) -> None:
        if signature not in version.inputs:
            raise Refusal(
                StatusCode.FAILED_PRECONDITION,
                f'Serving signature key "{signature}" not found. The model has: {_listed(version.inputs)}.',
            )
        self._service, self.version, self.signature = service, version, signature
        self.dtypes = version.inputs[signature]

    def check_names(self, names: Collection[str]) -> None:
        if self.dtypes.keys() != set(names):
            raise invalid(
                f"The inputs do not match the signature {self.signature}. "
                f"Missing but required: {{{_listed(self.dtypes.keys() - names)}}}. "
                f"Sent extra: {{{_listed(set(names) - self.dtypes.keys())}}}."
            )

    def check_lengths(self, lengths: Mapping[str, int]) -> None:
        rows, limit = max(lengths.values()), self._service.settings.max_batch_size
        if min(lengths.values()) != rows:
            raise invalid(f"Every input must have the same number of rows, not {dict(lengths)}.")
        if rows > limit:
            raise invalid(f"Task size {rows} is larger than maximum input batch size {limit}")

    async def run(self, inputs: Columns) -> Columns:
        return await self._service.batcher.run(self.version.model, self.signature, inputs)


class Service:
    def __init__(self, settings: ServeSettings, versions: Versions, batcher: Batcher, metrics: Metrics) -> None:
        self.settings, self.versions, self.batcher, self.metrics = settings, versions, batcher, metrics

    def call(self, spec: ModelSpec) -> Call:
        return Call(self, self._version(spec), spec.signature_name or "serving_default")

    def metadata(self, spec: ModelSpec) -> GetModelMetadataResponse:
        version = self._version(spec)
        response = GetModelMetadataResponse(model_spec={"name": spec.name, "version": {"value": version.number}})
        response.metadata[METADATA_FIELD].Pack(SignatureDefMap(signature_def=version.model.signatures))
        return response

    def status(self, spec: ModelSpec) -> GetModelStatusResponse:
        _check_spec(spec)
        if spec.name != self.settings.model_name:
            raise Refusal(StatusCode.NOT_FOUND, f"Could not find any versions of model {spec.name}")
        served = self.versions.current.number
        errors = self.versions.errors | {served: ""}
        if spec.HasField("version"):
            if (number := spec.version.value) not in errors:
                raise Refusal(StatusCode.NOT_FOUND, f"Could not find version {number} of model {spec.name}")
            errors = {number: errors[number]}
        return GetModelStatusResponse(
            model_version_status=[
                {
                    "version": number,
                    "state": "AVAILABLE" if number == served else "END",
                    "status": {"error_code": "DATA_LOSS" if error else "OK", "error_message": error},
                }
                for number, error in sorted(errors.items(), reverse=True)
            ]
        )

    def _version(self, spec: ModelSpec) -> Version:
        _check_spec(spec)
        version, pinned = self.versions.current, spec.HasField("version")
        if spec.name != self.settings.model_name or (pinned and spec.version.value != version.number):
            wanted = f"Specific({spec.name}, {spec.version.value})" if pinned else f"Latest({spec.name})"
            raise Refusal(StatusCode.NOT_FOUND, f"Servable not found for request: {wanted}")
        return version


def _check_spec(spec: ModelSpec) -> None:
    if not spec.name:
        raise invalid("Missing model name in the request's ModelSpec.")
    if spec.HasField("version_label"):
        raise invalid(f"Unrecognized servable version label: {spec.version_label}")


def _listed(names: Collection[str]) -> str:
    return ", ".join(sorted(names))
