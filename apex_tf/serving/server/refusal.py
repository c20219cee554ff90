"""Why a request gets no answer, in the terms of both APIs."""

from grpc import StatusCode

_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 413,  # Only ever a request's size, which trying again does not help.
    StatusCode.INTERNAL: 500,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}
_LONGEST = 500  # A message can quote the request, and gRPC sends it in a header of limited size.


class Refusal(Exception):
    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message if len(message) <= _LONGEST else f"{message[:_LONGEST]}...")
        self.code, self.http_status = code, _HTTP_STATUS[code]


def invalid(message: str) -> Refusal:
    return Refusal(StatusCode.INVALID_ARGUMENT, message)


def too_large(mib: int) -> Refusal:
    return Refusal(StatusCode.RESOURCE_EXHAUSTED, f"The request is larger than {mib} MiB (--max_request_mib).")
