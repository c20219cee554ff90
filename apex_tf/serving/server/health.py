"""The standard gRPC health service."""

import asyncio
from collections.abc import AsyncIterator, Collection

import grpc
from grpc_health.v1 import health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse


class Health(health_pb2_grpc.HealthServicer):
    """Unlike grpcio's own servicer it ends its watches at shutdown, so that none holds up the drain."""

    def __init__(self, services: Collection[str], stopping: asyncio.Event) -> None:
        self._services, self._stopping = {"", *services}, stopping

    async def Check(self, request: HealthCheckRequest, context: grpc.aio.ServicerContext) -> HealthCheckResponse:
        if request.service not in self._services:
            await context.abort(grpc.StatusCode.NOT_FOUND, "There is no such service.")
        return self._state(request)

    async def Watch(self, request: HealthCheckRequest, _: object) -> AsyncIterator[HealthCheckResponse]:
        yield (first := self._state(request))
        await self._stopping.wait()
        if (last := self._state(request)) != first:
            yield last

    def _state(self, request: HealthCheckRequest) -> HealthCheckResponse:
        if request.service not in self._services:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="NOT_SERVING" if self._stopping.is_set() else "SERVING")
