"""Keeps other sites' pages from using the REST port through a visitor's browser."""

from collections.abc import Collection
from urllib.parse import urlsplit

from grpc import StatusCode

from apex_tf.serving.addresses import is_address, is_loopback
from apex_tf.serving.server.refusal import Refusal


def check_origin(host: str, origin: str | None, on_loopback: bool, allowed: Collection[str]) -> None:
    """`host` and `origin` are the request's headers. A browser sends an origin with every POST; programs send none.

    A site can point its own name at us (DNS rebinding), so a name has to be known. Off loopback, programs reach us
    under names that we cannot know, and only browsers are held to that.
    """
    known = {name.lower() for name in allowed}
    name = _host_name(f"//{host}")
    if (on_loopback or origin is not None) and not (is_address(name) or is_loopback(name) or name in known):
        raise Refusal(
            StatusCode.PERMISSION_DENIED, f"To be reached as {name!r}, the server needs it in --allowed_hosts."
        )
    if origin is not None and origin.partition("://")[2] != host and _host_name(origin) not in known:
        raise Refusal(StatusCode.PERMISSION_DENIED, f"Requests from pages of {origin!r} are refused.")


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
