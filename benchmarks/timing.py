"""Comparing the processor time of two pieces of work that take turns."""

import ctypes
import os
import platform
import statistics
import struct
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

WITNESS = Path(sys.executable).parent / "witness"

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_SOFTWARE, _TASK_CLOCK = 1, 1
_DISABLED, _INHERIT, _EXCLUDE_KERNEL, _ENABLE_ON_EXEC = 1, 1 << 1, 1 << 5, 1 << 12
_CLOSE_ON_EXEC = 8


@dataclass(frozen=True)
class Race:
    work: str
    against: str
    ours: Callable[[], float]
    theirs: Callable[[], float]


def processor_seconds(
    argv: Sequence[str | Path],
    folder: Path,
    env: Mapping[str, str],
    exits: Sequence[int] = (0,),
    stdin: str = "",
) -> float:
    """Run a command, and return the processor time of all the processes that it started."""
    with open(_clock_for_children(), "rb", buffering=0) as clock:
        done = subprocess.run(argv, cwd=folder, env=env, input=stdin, capture_output=True, errors="replace")
        nanoseconds = int.from_bytes(clock.read(8), sys.byteorder)
    if done.returncode not in exits:
        raise SystemExit(f"{argv} exited {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-2000:]}")
    return nanoseconds / 1e9


def print_races(races: Iterable[Race], tries: int, measure: str = "Processor time") -> None:
    """Print a table with the ratio of each race's medians."""
    print(f"| Work | Against | Ratio | {measure} |\n|---|---|---|---|", flush=True)
    for race in races:
        turns = [(race.ours(), race.theirs()) for _ in range(tries)]
        ours = statistics.median(turn[0] for turn in turns)
        theirs = statistics.median(turn[1] for turn in turns)
        print(
            f"| {race.work} | {race.against} | {ours / theirs:.2f} | {ours:.2f} s, {theirs:.2f} s |",
            flush=True,
        )


def _clock_for_children() -> int:
    """Open a counter of Linux that adds up the time of each program that is started from now on.

    `getrusage` would miss the processes that die with their sandbox, as nobody waits for them.
    """
    if sys.platform != "linux" or platform.machine() not in _PERF_EVENT_OPEN:
        raise SystemExit("The benchmarks need Linux, on x86-64 or ARM64.")
    # This clock counts the kernel's time regardless, but only root may ask for it.
    flags = _DISABLED | _INHERIT | _EXCLUDE_KERNEL | _ENABLE_ON_EXEC
    request = struct.pack("IIQ24xQ16x", _SOFTWARE, 64, _TASK_CLOCK, flags)
    libc = ctypes.CDLL(None, use_errno=True)
    clock: int = libc.syscall(_PERF_EVENT_OPEN[platform.machine()], request, 0, -1, -1, _CLOSE_ON_EXEC)
    if clock < 0:
        cause = os.strerror(ctypes.get_errno())
        raise SystemExit(f"No clock for processes ({cause}). Run: sudo sysctl kernel.perf_event_paranoid=2")
    return clock
