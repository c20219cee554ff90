"""The settings of `apex-tf serve`."""

import re
from dataclasses import dataclass

from apex_tf.errors import UserError
from apex_tf.settings import Settings, setting

MIB = 1 << 20


@dataclass(frozen=True, kw_only=True)
class ServeSettings(Settings):
    port: int = setting(8500, "Port of the gRPC API.", low=1, high=65_535)
    rest_api_port: int = setting(8501, "Port of the REST API, the metrics and the playground; 0 for none.", high=65_535)
    model_name: str = setting("apex", "The name that requests give.")
    host: str = setting("127.0.0.1", "Address to listen on; 0.0.0.0 for all. There is no authentication.")
    allowed_hosts: tuple[str, ...] = setting((), "Host names, besides localhost, under which the REST port is reached.")
    streams: int | None = setting(None, "Batches that run at once. Unset: one per core.", low=1, high=1024)
    max_batch_size: int = setting(1024, "Most rows in a request, and in a batch.", low=1)
    max_request_mib: int = setting(16, "Largest request, in MiB.", low=1, high=1024)
    max_queued_rows: int = setting(8192, "Most rows that wait for a stream.", low=1)
    max_queued_mib: int = setting(256, "Most text that waits for a stream, in MiB.", low=1)
    timeout_seconds: float = setting(30.0, "Deadline of a REST request; a gRPC client sets its own.", low=0.001)
    poll_seconds: float = setting(1.0, "Time between looks for a new version; 0 for never.")
    drain_seconds: float = setting(25.0, "Time that requests under way get after SIGTERM.", high=86_400)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"[\w.-]+", self.model_name):
            raise UserError(f"--model_name must be letters, digits, '_', '-' or '.', not {self.model_name!r}.")
        if not self.host:
            raise UserError("--host is empty. Give 127.0.0.1 for this machine alone, or 0.0.0.0 for every interface.")
        if self.port == self.rest_api_port:
            raise UserError(f"--port and --rest_api_port are both {self.port}. Give each its own.")
        if self.max_queued_rows < self.max_batch_size or self.max_queued_mib < self.max_request_mib:
            raise UserError(
                "The queue must hold the largest request: --max_queued_rows must be at least --max_batch_size, "
                "and --max_queued_mib at least --max_request_mib."
            )
