"""What checks cost on a project of yours, as ratios of processor time to its own test command.

    python -m benchmarks.project FOLDER --plain COMMAND --shop [--wall]
    python -m benchmarks.project FOLDER --plain COMMAND --code FILE [--test FILE] --line 'func fNUMBER() {}'

It works on a copy, with your environment. The policy is the project's own, or that of --policy, or else
what `witness init` writes. With --shop, for a project that uses pytest, the change is a made-up fix with
six claims. Otherwise it adds a line to a source file, and then more. With --test it adds a test too, so the
old tests need a run of their own. --wall times just the first check of --shop on the clock, on idle cores.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import shop
from benchmarks.releases import Files
from benchmarks.timing import WITNESS, Race, print_races, processor_seconds
from witness.core.paths import POLICY

_WHO = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "core.hooksPath=/dev/null")


class Copy:
    """A copy of the project, whose trunk is its present commit with a policy."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.name = options.folder.resolve().name
        self.root = scratch / self.name
        self._plain = options.plain
        self._on_the_clock = options.wall
        self._cache = scratch / "cache"
        self._env = {**os.environ, "XDG_CACHE_HOME": str(self._cache)}
        for name in ("CI", "PYTHONDONTWRITEBYTECODE"):
            self._env.pop(name, None)
        self._edits = itertools.count()
        subprocess.run(["cp", "-a", options.folder.resolve(), self.root], check=True)
        if not (self.root / ".git").is_dir():
            raise SystemExit(
                "Name the root of a clone. A linked work tree would share its branches with the copy."
            )
        if options.policy:
            self.stage({POLICY: options.policy.read_bytes()})
        elif not (self.root / POLICY).exists():
            self._seconds(WITNESS, "init")
            self._git("add", POLICY)

    def start_branch(self) -> None:
        self._git("commit", "-q", "--allow-empty", "-m", "The trunk")
        self._git("branch", "benchmark-trunk")
        self._git("config", "witness.trunk", "benchmark-trunk")
        self._git("switch", "-q", "-c", "benchmark-change")

    def stage(self, files: Files) -> None:
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content)
        self._git("add", "--force", *files)

    def add_line(self, path: str, template: str) -> None:
        line = template.replace("NUMBER", str(next(self._edits)))
        self.stage({path: (self.root / path).read_bytes() + f"\n{line}\n".encode()})

    def check(self, exit: int = 0) -> float:
        return self._seconds(WITNESS, "check", exits=(exit,))

    def first_check(self) -> float:
        """Check with no ledger, snapshot or saved result."""
        for folder in (self.root / ".git/witness", self._cache / "witness"):
            shutil.rmtree(folder, ignore_errors=True)
        return self.check()

    def plain(self) -> float:
        return self._seconds("sh", "-c", self._plain)

    def _git(self, *args: str) -> None:
        self._seconds("git", *_WHO, *args)

    def _seconds(self, *argv: str | Path, exits: tuple[int, ...] = (0,)) -> float:
        started = time.monotonic()
        seconds = processor_seconds(argv, self.root, self._env, exits)
        return time.monotonic() - started if self._on_the_clock else seconds


def with_shop(copy: Copy, first_only: bool) -> Iterator[Race]:
    copy.stage({shop.CODE: shop.BUG, shop.TESTS: shop.OLD_TEST})
    copy.start_branch()
    copy.stage(shop.fix(6))
    copy.plain()
    suite_seconds = []

    def suite() -> float:
        suite_seconds.append(copy.plain())
        return suite_seconds[-1]

    def still_failing() -> float:
        copy.add_line(shop.CODE, "EDIT = NUMBER")
        return copy.check(exit=1)

    against = "a warm run of the suite"
    yield Race(f"{copy.name}: a first check with six claims", against, copy.first_check, suite)
    if first_only:
        return
    copy.stage({shop.CODE: shop.REGRESSION})
    copy.check(exit=1)
    work = f"{copy.name}: a check whose earlier failure is still there"
    yield Race(work, against, still_failing, lambda: statistics.median(suite_seconds))


def with_lines(copy: Copy, options: argparse.Namespace) -> Iterator[Race]:
    code, line = options.code, options.line

    def later_check() -> float:
        copy.add_line(code, line)
        return copy.check()

    def plain() -> float:
        copy.add_line(code, line)  # Go's cache would give it what the check compiled for the same edit.
        return copy.plain()

    copy.start_branch()
    copy.add_line(code, line)
    if options.test:
        copy.add_line(options.test, options.test_line or line)
    copy.plain()
    copy.check()
    work = f"{copy.name}: a later check, after an edit to the code"
    yield Race(work, "a plain build and test after such an edit", later_check, plain)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plain", required=True, help="The command with which you build and test.")
    parser.add_argument("--policy", type=Path)
    parser.add_argument("--shop", action="store_true")
    parser.add_argument("--wall", action="store_true")
    parser.add_argument("--code", help="A source file, from the project's root.")
    parser.add_argument("--test", help="A test file, from the project's root.")
    parser.add_argument("--line", help="A function that can be added to either, with NUMBER in its name.")
    parser.add_argument("--test-line", help="A test to add to the test file, in place of that function.")
    parser.add_argument("--tries", type=int, default=3)
    options = parser.parse_args()
    if not (options.shop or (options.code and options.line)):
        parser.error("give --shop, or --code and --line")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Copy(options, Path(scratch))
        races = with_shop(copy, options.wall) if options.shop else with_lines(copy, options)
        print_races(races, options.tries, "On the clock" if options.wall else "Processor time")


if __name__ == "__main__":
    main()
