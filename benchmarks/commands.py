"""The processor time of each command and hook on a project of yours, against starting Python.

    python -m benchmarks.commands FOLDER

It works on a copy of the latest commit, to which it adds a made-up fix with six claims. Only that fix's
tests are the suite, so nearly all the time is witness's own. Each command runs once, in the order shown.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks import shop
from benchmarks.releases import Files, Repository
from benchmarks.timing import WITNESS, processor_seconds

_SHOP = {
    shop.CODE: shop.BUG,
    shop.TESTS: shop.OLD_TEST,
    "pytest.ini": f"[pytest]\ntestpaths = {shop.TESTS}\naddopts = --noconftest\n".encode(),
}
_FORMATS = ("text", "json", "markdown", "html", "sarif", "junit")
_LOOKS = ("status", "log", "stats", "plan", "task list", "task prune")


class Stopwatch:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        python = [sys.executable, "-c", "import json"]
        self._unit = min(processor_seconds(python, repo.root, repo.env) for _ in range(5))

    def time(self, work: str, *argv: str | Path, stdin: str = "") -> None:
        seconds = processor_seconds(argv, self._repo.root, self._repo.env, stdin=stdin)
        print(f"| {work} | {seconds / self._unit:.1f} | {seconds:.2f} s |", flush=True)

    def command(self, line: str, when: str = "") -> None:
        self.time(f"`{line}`{when}", WITNESS, *line.split())

    def event(self, name: str, when: str = "", **fields: object) -> None:
        event = json.dumps({"session_id": "one", "cwd": str(self._repo.root), **fields})
        self.time(f"The `{name}` hook{when}", WITNESS, "hook", "claude", name, stdin=event)


def stage(repo: Repository, files: Files) -> None:
    for path, content in files.items():
        (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
        (repo.root / path).write_bytes(content)
    repo.git("add", "--all")


def set_up(repo: Repository, watch: Stopwatch) -> None:
    stage(repo, _SHOP)
    repo.git("commit", "-qm", "Add the shop")
    watch.time("The suite by itself", sys.executable, "-m", "pytest")
    for line in ("--version", "--help", "check --help", "init --agent claude --no-model", "install"):
        watch.command(line)
    repo.git("add", "--all")
    repo.git("commit", "-qnm", "Gate the project")
    watch.command("doctor")
    watch.command("clean")
    repo.git("switch", "-qc", "change")
    repo.env["CLAUDECODE"] = "1"  # From here on it is an agent at work.


def work(repo: Repository, watch: Stopwatch) -> None:
    watch.event("start", prompt="Ship 50 free")
    watch.event("stop", ", with nothing changed")
    watch.event("start", ", at a later prompt", prompt="Go on")
    watch.event("plan", tool_name="ExitPlanMode", tool_input={"plan": "Edit shop.py"})
    watch.event("shell", tool_input={"command": "ls"})
    watch.event("shell", ", before a commit", tool_input={"command": "git commit -m Fix"})
    stage(repo, shop.fix(6))
    watch.command("check", ", the first")
    watch.command("check", ", reused")
    stage(repo, {shop.CODE: shop.FIXED + b"# Edit 1\n"})
    watch.command("check", ", after an edit")
    stage(repo, {shop.CODE: shop.FIXED + b"# Edit 2\n"})
    watch.event("edit", ", as far as the agent waits", tool_input={"file_path": shop.CODE}, tool_name="Edit")
    watch.event("stop", ", after an edit")
    watch.time("`git commit`, once approved", "git", "commit", "-qm", "Ship 50 free")


def look_back(watch: Stopwatch) -> None:
    for name in _FORMATS:
        watch.command(f"show --format {name}")
    for line in (*_LOOKS, "ci --base main", "audit", "task new empty", "task new filled --from-diff"):
        watch.command(line)
    watch.command("uninstall")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        repo = Repository(Path(scratch, folder.name))
        repo.git("config", "gc.auto", "0")
        repo.git("pull", "-q", str(folder), "HEAD")
        watch = Stopwatch(repo)
        print('| Work | Against `python -c "import json"` | Processor time |\n|---|---|---|')
        set_up(repo, watch)
        work(repo, watch)
        look_back(watch)


if __name__ == "__main__":
    main()
