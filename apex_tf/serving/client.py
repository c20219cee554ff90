"""A model behind one or many servers: `apex-tf serve`, or TensorFlow Serving itself."""

import logging
import math
import random
import re
import threading
from collections.abc import Sequence
from typing import Any, Self

import grpc

from apex_tf.errors import UserError
from apex_tf.serving.answers import SIGNATURE, as_answers
from apex_tf.serving.messages import GetModelStatusRequest, PredictRequest
from apex_tf.serving.protocol import ERROR, Answer, AnyRequest, as_inputs
from apex_tf.serving.replicas import Replica, Replicas
from apex_tf.serving.tensors import read_column, write_column

log = logging.getLogger(__name__)

_Code = grpc.StatusCode
_PASSING = {_Code.UNAVAILABLE, _Code.DEADLINE_EXCEEDED, _Code.CANCELLED, _Code.RESOURCE_EXHAUSTED}
_ROW_LIMIT = re.compile(r"larger than maximum input batch size ([0-9]+)")  # TensorFlow Serving's words, and ours.
_ROWS = 256
_CONNECT_SECONDS = 10.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0


class _TooLarge(Exception):
    pass


class RemoteModel:
    """A `Backend` that is safe to share between threads. Keep `streams` calls going to use every server.

    `servers` is a list of HOST:PORT, or one string with commas. Each has at most `concurrency` requests in flight.
    A request has `timeout` seconds, and is sent up to `retries` more times if a server is down, full or late.
    """

    def __init__(
        self,
        servers: str | Sequence[str],
        model_name: str = "apex",
        *,
        concurrency: int = 8,
        timeout: float = 60.0,
        retries: int = 12,
    ) -> None:
        listed = servers.split(",") if isinstance(servers, str) else servers
        addresses = list(dict.fromkeys(address.strip() for address in listed if address.strip()))
        if not addresses:
            raise UserError("Name at least one server, as HOST:PORT.")
        if not (concurrency >= 1 and 0 < timeout < math.inf and retries >= 0):
            raise UserError("concurrency must be at least 1, timeout a number of seconds, and retries at least 0.")
        self.streams = concurrency * len(addresses)
        self._model_name, self._timeout, self._retries = model_name, timeout, retries
        self._replicas = Replicas(addresses, concurrency)
        self._rows, self._gave_up = _ROWS, False
        self._closed = threading.Event()
        try:
            self._check_servers()
        except UserError:
            self.close()
            raise

    def __call__(self, requests: Sequence[AnyRequest]) -> list[Answer]:
        answers: list[Answer] = []
        while len(answers) < len(requests):
            answers += self._answers(requests[len(answers) : len(answers) + self._rows])
        return answers

    def close(self) -> None:
        """Also ends the calls under way."""
        self._closed.set()
        for replica in self._replicas.all:
            replica.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_servers(self) -> None:
        """A mistyped address or model name is reported now, not after all the retries."""
        request = GetModelStatusRequest(model_spec={"name": self._model_name})
        seconds = min(self._timeout, _CONNECT_SECONDS)
        calls = {replica: replica.status.future(request, seconds) for replica in self._replicas.all}
        silent = [replica for replica, call in calls.items() if call.code() in _PASSING]
        for replica, call in calls.items():
            if call.code() == _Code.NOT_FOUND:
                raise UserError(f"{replica.address} serves no model named {self._model_name!r}. Check --model_name.")
        if len(silent) == len(calls):
            addresses = ", ".join(replica.address for replica in silent)
            raise UserError(f"No gRPC server answers at {addresses}. Start `apex-tf serve`, and give its --port.")
        for replica in silent:
            log.warning("%s does not answer. The other servers take its share until it does.", replica.address)
            replica.rest()

    def _answers(self, requests: Sequence[AnyRequest]) -> list[Answer]:
        message = PredictRequest(model_spec={"name": self._model_name, "signature_name": SIGNATURE})
        for name, column in as_inputs(requests).items():
            write_column(message.inputs.add(key=name).value, column)
        try:
            response = self._send(message)
        except _TooLarge:
            if len(requests) == 1:
                blank: dict[str, Any] = {name: kind() for name, kind in Answer.__annotations__.items()}
                return [Answer(**blank)._replace(status=f"{ERROR}more bytes than the server accepts")]
            middle = len(requests) // 2
            return self(requests[:middle]) + self(requests[middle:])
        outputs = {entry.key: read_column(entry.value) for entry in response.outputs}
        if any(len(outputs.get(name, ())) != len(requests) for name in Answer._fields):
            raise UserError(f"The model {self._model_name!r} does not answer as this version of apex-tf expects.")
        return as_answers(outputs)

    def _send(self, message: Any) -> Any:
        """A text depends only on its request, so sending one twice does no harm."""
        # Once one call has given up, those behind it try each server once, so that a job fails without more waiting.
        retries = min(self._retries, len(self._replicas.all) - 1) if self._gave_up else self._retries
        pause = _FIRST_PAUSE
        for retries_left in range(retries, -1, -1):
            with self._replicas.least_busy() as replica:
                try:
                    response = replica.predict(message, self._timeout)
                    self._gave_up = False
                    return response
                except ValueError:  # What a closed channel raises.
                    raise UserError("The connection to the servers is closed.") from None
                except grpc.RpcError as error:
                    self._raise_unless_passing(replica, error)
                    failure = _described(replica, error)
                    replica.rest()
            if retries_left and not self._replicas.working():
                self._closed.wait(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, _LONGEST_PAUSE)
        self._gave_up = True
        raise UserError(f"No server gave an answer. On try {retries + 1}, {failure}")

    def _raise_unless_passing(self, replica: Replica, error: grpc.RpcError) -> None:
        details = error.details() or ""
        if limit := _ROW_LIMIT.search(details):
            self._rows = min(self._rows, max(int(limit[1]), 1))
        # A proxy's rate limit has the same code as a message that is too large.
        if limit or (error.code() == _Code.RESOURCE_EXHAUSTED and "larger than" in details):
            raise _TooLarge
        if error.code() not in _PASSING:
            raise UserError(_described(replica, error)) from None


def _described(replica: Replica, error: grpc.RpcError) -> str:
    return f"{replica.address} gave {error.code().name}: {' '.join((error.details() or '').split())}"
