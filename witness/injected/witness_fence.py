"""Runs a command that can connect to every TCP port but some, on any host.

    PORT,PORT... COMMAND...

It runs under witness's own Python, with `-I -S`. Landlock does the work, and has had ports since Linux 6.7.
"""

from __future__ import annotations

import ctypes
import os
import signal
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_FIRST_VERSION_WITH_PORTS = 4
_CONNECT_TCP = 2
_PORT_RULE = 2
_NO_NEW_PRIVILEGES = 38
_Pair = ctypes.c_uint64 * 2


def is_supported() -> bool:
    if sys.platform != "linux":
        return False
    version: int = ctypes.CDLL(None).syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    return version >= _FIRST_VERSION_WITH_PORTS


def _close(ports: set[int]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    syscall = libc.syscall
    ruleset = syscall(_CREATE_RULESET, _Pair(0, _CONNECT_TCP), ctypes.sizeof(_Pair), 0)
    rule = _Pair(_CONNECT_TCP, 0)
    for port in range(1 << 16):  # A rule can only allow, and only one port.
        if port not in ports:
            rule[1] = port
            syscall(_ADD_RULE, ruleset, _PORT_RULE, rule, 0)
    if libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or syscall(_RESTRICT_SELF, ruleset, 0):
        sys.exit(f"witness could not close your databases' ports: {os.strerror(ctypes.get_errno())}")


def _run(ports: str, *argv: str) -> None:
    _close({int(port) for port in ports.split(",")})
    # As it starts, Python ignores these signals and may set a locale. The command must inherit neither.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:
        variables = [entry.partition(b"=") for entry in file.read().split(b"\0") if entry]
    os.execvpe(argv[0], argv, {name: value for name, _, value in variables})


if __name__ == "__main__":
    _run(*sys.argv[1:])
