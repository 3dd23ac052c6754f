"""The two hooks that run around an agent's every tool call. They import only what Python starts with."""

import fcntl
import io
import os
import sys
import time

_NEEDS_A_LOOK = (
    b"commit",
    b"merge",
    b"pull",
    b"HUSKY",
    b"LEFTHOOK",
    b"SKIP",
    b"--no-verify",
    b"cursor_version",
)
"""No other shell command can skip a git hook. Cursor wants an answer to each."""
_WAIT_SECONDS = 20


def answer_at_once(arguments: list[str]) -> bool:
    """Return whether this process has nothing more to do. If it has, the event is still on its input.

    For `edit` this returns twice: true in the process that the agent waits for, and false in a detached one.
    """
    if len(arguments) != 2 or arguments[1] not in ("shell", "edit") or not sys.stdin or sys.stdin.isatty():
        return False
    agent, name = arguments
    event = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(event))
    if name == "shell":
        return agent != "cursor" and not any(word in event for word in _NEEDS_A_LOOK)
    _lock_repository(fcntl.LOCK_SH)  # The child inherits it, and holds it until it ends.
    if os.fork():
        return True
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    return False


def wait_for_edits() -> None:
    """Wait until the detached processes have recorded the edits that came before this event."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        descriptor = _lock_repository(fcntl.LOCK_EX)
        if descriptor is not None:
            os.close(descriptor)
            return
        time.sleep(0.02)


def _lock_repository(kind: int) -> int | None:
    """Lock the common git directory, which needs no write to it. Return None if another process holds it."""
    try:
        descriptor = os.open(_common_git_directory(), os.O_RDONLY)
    except OSError:
        return os.open(os.devnull, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    except OSError:  # Some network file systems can't lock a folder.
        pass
    return descriptor


def _common_git_directory() -> str:
    folder = os.getcwd()
    while not os.path.exists(f"{folder}/.git") and folder != "/":
        folder = os.path.dirname(folder)
    git_dir = f"{folder}/.git"
    if os.path.isdir(git_dir):
        return git_dir
    with open(git_dir, "rb") as file:
        pointer = os.fsdecode(file.read()).removeprefix("gitdir: ").rstrip("\r\n")
    git_dir = os.path.join(folder, pointer)
    is_linked = os.path.exists(f"{git_dir}/commondir")
    return f"{git_dir}/../.." if is_linked else git_dir
