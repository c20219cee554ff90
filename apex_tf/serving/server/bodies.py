"""Reads a POST's JSON within the limits of size and time."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from aiohttp import web
from aiohttp.http import HttpProcessingError
from grpc import StatusCode

from apex_tf.serving.server.refusal import Refusal, invalid, too_large
from apex_tf.serving.server.rest_json import Json, read_object
from apex_tf.serving.server.settings import MIB, ServeSettings


@contextlib.asynccontextmanager
async def posted(request: web.Request, settings: ServeSettings) -> AsyncIterator[Json]:
    """The deadline covers the block too. Any Content-Type will do: `curl -d` calls its JSON a form."""
    if (request.content_length or 0) > settings.max_request_mib * MIB:
        raise too_large(settings.max_request_mib)
    try:
        async with asyncio.timeout(settings.timeout_seconds):
            yield read_object(await request.read())
    except web.HTTPRequestEntityTooLarge:  # A chunked or compressed body.
        raise too_large(settings.max_request_mib) from None
    except (web.RequestPayloadError, HttpProcessingError):
        raise invalid("The body does not match its Content-Encoding or Transfer-Encoding.") from None
    except TimeoutError:
        message = f"No answer within {settings.timeout_seconds:g} s (--timeout_seconds)."
        raise Refusal(StatusCode.DEADLINE_EXCEEDED, message) from None
