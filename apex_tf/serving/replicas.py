"""Connections to servers of one model, and the choice of the one to ask next."""

import contextlib
import re
import threading
import time
from collections.abc import Iterator, Sequence

import grpc

from apex_tf.errors import UserError
from apex_tf.serving.addresses import is_loopback
from apex_tf.serving.messages import GetModelStatusRequest, PredictRequest, PredictResponse

_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[0-9A-Fa-f:.]+)\]|(?P<name>[\w.-]+)):(?P<port>[0-9]{1,5})", re.ASCII)
_REST_SECONDS = 2.0  # For which a server that failed is passed over.


class Replica:
    def __init__(self, address: str) -> None:
        match = _ADDRESS.fullmatch(address)
        if not (match and 0 < int(match["port"]) < 65_536):
            raise UserError(
                f"{address!r} is no server address. Give HOST:PORT with the gRPC port, as in localhost:8500."
            )
        self.address, self.in_flight, self.resting_until = address, 0, 0.0
        options = {
            "grpc.max_receive_message_length": -1,
            "grpc.lb_policy_name": "round_robin",  # Over all the addresses of a name.
            "grpc.max_reconnect_backoff_ms": 1000,
            "grpc.enable_http_proxy": int(not is_loopback(match["ipv6"] or match["name"])),
        }
        self.channel = grpc.insecure_channel(f"dns:///{address}", list(options.items()))
        self.predict = self.channel.unary_unary(
            "/tensorflow.serving.PredictionService/Predict",
            PredictRequest.SerializeToString,
            PredictResponse.FromString,
        )
        self.status = self.channel.unary_unary(
            "/tensorflow.serving.ModelService/GetModelStatus", GetModelStatusRequest.SerializeToString
        )

    def rest(self) -> None:
        self.resting_until = time.monotonic() + _REST_SECONDS


class Replicas:
    def __init__(self, addresses: Sequence[str], in_flight: int) -> None:
        self.all = [Replica(address) for address in addresses]
        self._in_flight = in_flight
        self._changed = threading.Condition()

    def working(self) -> list[Replica]:
        now = time.monotonic()
        return [replica for replica in self.all if replica.resting_until <= now]

    @contextlib.contextmanager
    def least_busy(self) -> Iterator[Replica]:
        """Waits for a free place. If every server has just failed, they take turns."""
        with self._changed:
            while True:
                candidates = self.working() or self.all
                replica = min(candidates, key=lambda replica: (replica.in_flight, replica.resting_until))
                if replica.in_flight < self._in_flight:
                    break
                self._changed.wait()
            replica.in_flight += 1
        try:
            yield replica
        finally:
            with self._changed:
                replica.in_flight -= 1
                self._changed.notify_all()
