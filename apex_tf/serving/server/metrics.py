"""What the server tells Prometheus."""

import contextlib
import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from apex_tf.serving.server.refusal import Refusal

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_ROWS = tuple(2**power for power in range(11))


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("apex_requests", "Predict requests.", ["api", "code"], registry=registry)
        self._seconds = Histogram(
            "apex_request_seconds", "Time to answer a Predict request.", ["api"], buckets=_SECONDS, registry=registry
        )
        self.rows = Counter("apex_rows", "Rows answered, by their status's first word.", ["status"], registry=registry)
        self.batch_rows = Histogram("apex_batch_rows", "Rows in a batch.", buckets=_ROWS, registry=registry)
        self.queued_rows = Gauge("apex_queued_rows", "Rows that wait for a stream.", registry=registry)
        self.version = Gauge("apex_model_version", "The version that is served.", registry=registry)
        self.failed_loads = Counter("apex_failed_loads", "Versions that could not be loaded.", registry=registry)

    @contextlib.contextmanager
    def request(self, api: str) -> Iterator[None]:
        start, code = time.perf_counter(), "CANCELLED"  # What remains if the client leaves first.
        try:
            yield
            code = "OK"
            self._seconds.labels(api).observe(time.perf_counter() - start)
        except Refusal as refusal:
            code = refusal.code.name
            raise
        except Exception:
            code = "INTERNAL"
            raise
        finally:
            self._requests.labels(api, code).inc()
