"""Finds out whether the ports can be had, before TensorFlow takes its time to start."""

import errno
import socket

from apex_tf.errors import UserError
from apex_tf.serving.addresses import with_port
from apex_tf.serving.server.settings import ServeSettings


def listening_address(settings: ServeSettings) -> str:
    """The one address that `--host` means. Given a name with two, gRPC would settle for whichever is free."""
    try:
        found = socket.getaddrinfo(settings.host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise UserError(f"--host={settings.host} is no known name or address.") from None
    family, *_, (address, *_) = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    for flag, port in (("port", settings.port), ("rest_api_port", settings.rest_api_port)):
        try:
            socket.create_server((address, port), family=family).close()
        except OSError as error:
            cause = {errno.EADDRINUSE: "it is in use", errno.EACCES: "that takes more rights"}.get(error.errno or 0)
            way_out = f"{cause}. Choose another --{flag}" if cause else "it is not this machine's. Check --host"
            raise UserError(f"Cannot listen on {with_port(str(address), port)}: {way_out}.") from None
    return str(address)
