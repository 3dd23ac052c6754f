"""Whether something on this machine listens on a port."""

import errno
import socket
from collections.abc import Sequence

_HOSTS = ("127.0.0.1", "0.0.0.0", "::1", "::")


def is_taken(port: int, hosts: Sequence[str] = _HOSTS) -> bool:
    """Find out by binding, as whatever listens there must not be asked."""
    for host in hosts:
        try:
            with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
                trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                trial.bind((host, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False
