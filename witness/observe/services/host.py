"""One sandbox that stays open, so that several programs can run in it and talk to each other."""

import os
import select
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import BinaryIO

from witness import injected
from witness.core.probes import Problem
from witness.core.text import decode, tail
from witness.injected import PYTHON
from witness.injected.witness_host import connect
from witness.observe.context import Context, NoContextError
from witness.observe.sandboxes.sandbox import Sandbox
from witness.observe.scratch import MARKER, scratch_for
from witness.system.memory import Gauge
from witness.system.processes import CancelledError

_SCRIPT = injected.FOLDER / "witness_host.py"
# A sandbox dies with the thread that started it, so a shell starts it, and waits.
_WAIT_FOR = '"$@"; exit'
_LOG_BYTES = 64 << 10
_POLL_SECONDS = 0.02
_SECONDS_TO_END = 5
_KILLED = 128 + signal.SIGKILL


class Child:
    """A program in the host. It ends with `stop`, or with the host."""

    def __init__(self, connection: socket.socket, stdin: BinaryIO, stdout: BinaryIO, log: BinaryIO) -> None:
        self._connection = connection
        self.stdin = stdin
        self.stdout = stdout
        self._log = log
        self._status: int | None = None
        self._reading = threading.Lock()

    @property
    def log_path(self) -> Path:
        return Path(self._log.name)

    def log_size(self) -> int:
        return os.fstat(self._log.fileno()).st_size

    def log(self, since: int = 0) -> str:
        """Return the end of the log. It is read from the open file, as a link could replace the path."""
        start = max(since, self.log_size() - _LOG_BYTES)
        data = os.pread(self._log.fileno(), _LOG_BYTES, start)
        return decode(data if start == since else data.partition(b"\n")[2])

    def status(self, patience: float = 0) -> int | None:
        """Return the exit status, or None if the program still runs after so many seconds."""
        with self._reading:
            if self._status is None:
                self._status = _number_from(self._connection, patience, _KILLED)
        return self._status

    def send(self, number: signal.Signals) -> None:
        with suppress(OSError):
            self._connection.sendall(b"%d\n" % number)

    def stop(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_WR)
        self.status(_SECONDS_TO_END)


class Host:
    def __init__(self, context: Context, address: Path, files: ExitStack) -> None:
        self._context = context
        self._address = str(address)
        self._files = files
        self._numbers = count()
        self._script = str(context.cell.scratch / _SCRIPT.name)

    @property
    def sandbox(self) -> Sandbox:
        """The sandbox through which a command runs in the host."""
        root = self._context.site.root
        enter = [*PYTHON, str(_SCRIPT), "enter", self._address]
        return replace(self._context.sandbox, prefix=lambda cell: [*enter, str(root / cell.folder)])

    def without_root(self, argv: Sequence[str], folder: Path) -> list[str]:
        """Return the command for a program that refuses to run as root, and that writes only to `folder`."""
        if os.geteuid():
            return list(argv)
        return [*PYTHON, self._script, "as-nobody", str(folder), *argv]

    def spawn(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        ending: signal.Signals = signal.SIGKILL,
        piped: bool = False,
    ) -> Child:
        """Start a program, whose standard input stays open. Unless `piped`, all that it prints is logged."""
        path = self._context.cell.scratch / f"service-{next(self._numbers)}.log"
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_EXCL
        log = self._files.enter_context(open(path, "rb", opener=lambda name, _: os.open(name, flags, 0o600)))  # noqa: SIM115
        its_input, our_input = os.pipe()
        our_output, its_output = os.pipe()
        stdin = self._files.enter_context(os.fdopen(our_input, "wb", buffering=0))
        stdout = self._files.enter_context(os.fdopen(our_output, "rb", buffering=0))
        streams = [its_input, its_output if piped else log.fileno(), log.fileno()]
        try:
            connection = self._request(streams, argv=list(argv), cwd=str(cwd), env=dict(env), signal=ending)
        finally:
            os.close(its_input)
            os.close(its_output)
        return Child(self._files.enter_context(connection), stdin, stdout, log)

    def ask(self, port: int, path: str | None, seconds: float) -> int:
        """Return 0 if nothing listens on the port, else the path's HTTP status, or 1 if there is none."""
        with self._request([], port=port, path=path, seconds=seconds) as connection:
            while (answer := _number_from(connection, _POLL_SECONDS, 0)) is None:
                self._heed_cancel()
            return answer

    def wait(self, child: Child, seconds: float, is_done: Callable[[], bool] = lambda: False) -> bool:
        """Wait until `is_done`, and return False if the program ends or the time is up first."""
        deadline = time.monotonic() + seconds
        while not is_done():
            self._heed_cancel()
            if child.status(_POLL_SECONDS) is not None or time.monotonic() > deadline:
                return False
        return True

    def _heed_cancel(self) -> None:
        if self._context.cancel and self._context.cancel.is_set():
            raise CancelledError

    def _request(self, streams: list[int], **request: object) -> socket.socket:
        try:
            return connect(self._address, request, streams)
        except OSError:
            said = tail(decode(Path(self._address).with_suffix(".log").read_bytes()), 1)
            cause = f"the sandbox of the services has ended: {said}".rstrip(": ")
            raise NoContextError(Problem(cause, "see: witness doctor")) from None


@contextmanager
def hosting(context: Context) -> Iterator[Host]:
    """Open the context's sandbox. The host ends all that it started once its standard input closes."""
    cell = context.cell
    script = shutil.copy(_SCRIPT, cell.scratch)
    env = {"HOME": "/", **context.site.env}
    if not context.sandbox.mounts or not context.sandbox.has_own_network:
        del env[
            MARKER
        ]  # It must outlive a killed witness, to end the servers so that they free their memory.
    with scratch_for(cell.work_tree) as private, ExitStack() as files:
        address = private.path / "host"
        with socket.socket(socket.AF_UNIX) as listener, address.with_suffix(".log").open("wb") as log:
            listener.bind(str(address))
            listener.listen()
            serve = [*context.sandbox.prefix(cell), *PYTHON, str(script), "serve", str(listener.fileno())]
            process = subprocess.Popen(
                ["/bin/sh", "-c", _WAIT_FOR, "witness-host", *serve],
                cwd=cell.snapshot,
                env=env,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        watcher = threading.Thread(target=_watch, args=[process], daemon=True)
        watcher.start()
        try:
            yield Host(context, address, files)
        finally:
            assert process.stdin
            process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_END)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _watch(process: subprocess.Popen[bytes]) -> None:
    """End the host before it takes the machine's last memory."""
    assert process.stdin
    gauge = Gauge(process.pid)
    while not process.stdin.closed:
        if gauge.sample() and gauge.exhausts_the_machine():
            process.stdin.close()
        time.sleep(0.2)


def _number_from(connection: socket.socket, patience: float, if_closed: int) -> int | None:
    waiting = select.poll()
    waiting.register(connection, select.POLLIN)
    if not waiting.poll(patience * 1000):
        return None
    try:
        return int(connection.recv(16))
    except (OSError, ValueError):
        return if_closed
