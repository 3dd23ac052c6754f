"""Running one process within limits of time and memory, and leaving nothing of it behind."""

import hashlib
import math
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from witness.system.memory import Gauge, refusals

MAX_OUTPUT = 16 << 20
POLL_SECONDS = 0.05
_TAIL = 64 << 10
_KILL_GROUP_UNLESS_DONE = 'read -r group && { read -r _ || kill -s KILL -- "-$group"; }'


class CancelledError(Exception):
    pass


class NotStartedError(Exception):
    pass


class Stop(Enum):
    """Why a process was not left to end by itself."""

    TIME = auto()
    MEMORY = auto()
    MACHINE = auto()
    """The machine was about to run out of memory."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory: float = math.inf


class Stream:
    """Keeps the whole of a stream if it is small enough, else its end."""

    def __init__(self, limit: int) -> None:
        self.data = bytearray()
        self.cut = False
        self.hash = hashlib.sha256()
        self._limit = limit

    def add(self, chunk: bytes) -> None:
        self.hash.update(chunk)
        self.data += chunk
        if len(self.data) > self._limit:
            self.cut = True
            self._limit = 2 * _TAIL
            del self.data[:-_TAIL]


@dataclass(frozen=True)
class Ended:
    status: int | Stop
    """A number is as a shell reports it, so that death by a signal reads the same in every sandbox."""
    stdout: Stream
    stderr: Stream
    seconds: float
    peak_memory: int


def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    limits: Limits,
    cancel: threading.Event | None = None,
    linger: bool = False,
    stdin: Path | None = None,
) -> Ended:
    """With `linger`, what the process starts in the background outlives it."""
    with guard(_KILL_GROUP_UNLESS_DONE) as tell:
        try:
            with open(stdin or os.devnull, "rb") as source:
                process = subprocess.Popen(
                    argv,
                    cwd=cwd,
                    env=env,
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
        except (OSError, ValueError) as error:
            raise NotStartedError(error) from None
        tell(str(process.pid))
        ended = _watch(process, limits, cancel, linger)
        tell("done")
        return ended


@contextmanager
def guard(script: str, *args: str) -> Iterator[Callable[[str], None]]:
    """A shell that outlives witness, to clean up after SIGKILL: it reads what it is told, then the end."""

    def tell(line: str) -> None:
        assert shell.stdin
        with suppress(BrokenPipeError):
            shell.stdin.write(f"{line}\n".encode())

    with subprocess.Popen(
        ["/bin/sh", "-c", script, "witness-guard", *args],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        yield tell


def kill_marked(name: str, value: str) -> None:
    """End every process that has this variable: daemons leave their group, but keep their environment."""
    import psutil

    for _ in range(10):  # They may fork while we look.
        try:
            pids = psutil.pids()
        except refusals():  # An agent's sandbox may forbid it. Each command's own group is killed regardless.
            return
        found = False
        for pid in pids:
            with suppress(*refusals()):
                process = psutil.Process(pid)
                if process.environ().get(name) == value:
                    found = True
                    process.kill()
        if not found:
            return


def start_of_setter(variables: Collection[str]) -> float | None:
    """Return when the program began that set one of these variables for its children, if that can be seen."""
    import psutil

    with suppress(*refusals()):
        for process in psutil.Process().parents():
            if process.environ().keys().isdisjoint(variables):
                return process.create_time()
    return None


def _watch(
    process: subprocess.Popen[bytes], limits: Limits, cancel: threading.Event | None, linger: bool
) -> Ended:
    assert process.stdout and process.stderr
    stdout = Stream(MAX_OUTPUT)
    stderr = Stream(2 * _TAIL)
    gauge = Gauge(process.pid)
    started = time.monotonic()
    with process, selectors.DefaultSelector() as pipes:
        pipes.register(process.stdout, selectors.EVENT_READ, stdout)
        pipes.register(process.stderr, selectors.EVENT_READ, stderr)
        try:
            status = _wait(process, pipes, gauge, limits, cancel)
        finally:
            if process.returncode is None or not linger:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        seconds = time.monotonic() - started
        # A process that escaped the group may still hold the pipes, so this can't wait for their end.
        give_up = time.monotonic() + 1
        while _read(pipes, 0) and time.monotonic() < give_up:
            pass
    return Ended(status, stdout, stderr, seconds, gauge.peak)


def _wait(
    process: subprocess.Popen[bytes],
    pipes: selectors.BaseSelector,
    gauge: Gauge,
    limits: Limits,
    cancel: threading.Event | None,
) -> int | Stop:
    deadline = time.monotonic() + limits.seconds
    while process.poll() is None:
        if cancel and cancel.is_set():
            raise CancelledError
        if time.monotonic() > deadline:
            return Stop.TIME
        if gauge.sample():
            if gauge.holds_over(limits.memory):
                return Stop.MEMORY
            if gauge.exhausts_the_machine():
                return Stop.MACHINE
        if pipes.get_map():
            _read(pipes, POLL_SECONDS)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
    if process.returncode < 0:
        return 128 - process.returncode
    return process.returncode


def _read(pipes: selectors.BaseSelector, patience: float) -> bool:
    if not pipes.get_map():
        return False
    ready = pipes.select(patience)
    for key, _ in ready:
        chunk = os.read(key.fd, 1 << 16)
        if chunk:
            key.data.add(chunk)
        else:
            pipes.unregister(key.fileobj)
    return bool(ready)
