"""The memory that a change with a 200 MB data file takes, in all of witness's processes together.

    python -m benchmarks.large_files [--by check commit stop] [--kinds csv line binary] [--megabytes 200]

The change is a fix with its test, and adds the file or edits one that the trunk has in a pack. It is
audited too. The figure is the peak of the summed resident sizes, which include the files that git maps.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import shop
from benchmarks.releases import Repository
from benchmarks.timing import WITNESS
from witness.core.paths import POLICY

_POLICY = b"""\
claims: [{id: suite, keeps: all}]
rules: [{require: [evidence]}, {require: [audit], sample: 0.99}]
"""
_START = {
    shop.CODE: shop.BUG,
    shop.TESTS: shop.OLD_TEST,
    ".gitignore": b"__pycache__\n.pytest_cache\n/WITNESS.md\n",
    POLICY: _POLICY,
}
_KINDS = {
    "csv": ("data.csv", b"%d,widget,12.50,in stock\n"),
    "json": ("data.json", b'{"id": %d, "name": "widget"},\n'),
    "sql": ("dump.sql", b"INSERT INTO item VALUES (%d, 'widget');\n"),
    "line": ("line.json", b'{"id": %d, "name": "widget"},'),
    "binary": ("weights.bin", None),
}


def megabytes_of(row: bytes | None, count: int) -> Iterator[bytes]:
    """Yield a row's repeats, or without one, bytes that can't be compressed."""
    generator = random.Random(0)
    for _ in range(count):
        if row:
            yield b"".join(row % number for number in range(50_000))[:1_000_000]
        else:
            yield generator.randbytes(1_000_000)


def peak_megabytes(repo: Repository, *argv: str | Path, stdin: str = "") -> float:
    with tempfile.TemporaryFile("w+") as printed:
        streams = {"stdin": subprocess.PIPE, "stdout": printed, "stderr": printed}
        process = psutil.Popen(argv, cwd=repo.root, env=repo.env, text=True, **streams)
        process.stdin.write(stdin)
        process.stdin.close()
        peak = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.03)
        printed.seek(0)
        output = printed.read()
    if process.returncode or '"decision"' in output:
        raise SystemExit(f"{argv} did not approve:\n{output[-3000:]}")
    return peak / 1e6


def measure(root: Path, kind: str, is_edit: bool, by: str, megabytes: int) -> float:
    repo = Repository(root)
    repo.git("config", "gc.auto", "0")
    repo.git("config", "core.compression", "1")
    repo.commit(_START, "Start")
    name, row = _KINDS[kind]

    def write_data() -> None:
        with (root / name).open("wb") as file:
            file.writelines(megabytes_of(row, megabytes))

    if is_edit:
        write_data()
    peak_megabytes(repo, WITNESS, "install", "--agent", "claude")
    repo.git("-c", "core.bigFileThreshold=1m", "add", "--all")  # Which writes a pack.
    repo.git("commit", "-q", "--no-verify", "-m", "The trunk")
    event = json.dumps({"session_id": "one", "cwd": str(root), "prompt": "Ship 50 free"})
    if by == "stop":
        peak_megabytes(repo, WITNESS, "hook", "claude", "start", stdin=event)

    if not is_edit:
        write_data()
    with (root / name).open("r+b") as file:
        file.write(b"1")
    for path, content in shop.fix(1).items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_bytes(content)
    if by == "stop":
        return peak_megabytes(repo, WITNESS, "hook", "claude", "stop", stdin=event)
    repo.git("add", "--all")
    if by == "commit":
        return peak_megabytes(repo, "git", "commit", "-q", "-m", "The change")
    return peak_megabytes(repo, WITNESS, "check")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    ways = ["check", "commit", "stop"]
    parser.add_argument("--by", nargs="+", choices=ways, default=ways)
    parser.add_argument("--kinds", nargs="+", choices=list(_KINDS), default=list(_KINDS))
    parser.add_argument("--megabytes", type=int, default=200)
    options = parser.parse_args()
    print("| File | By | Added | Edited |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        for kind in options.kinds:
            for by in options.by:
                added = measure(root, kind, False, by, options.megabytes)
                edited = measure(root, kind, True, by, options.megabytes)
                print(f"| {kind} | {by} | {added:.0f} MB | {edited:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
