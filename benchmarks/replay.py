"""Judge a repository's last commits: first as they are, then with a task from `--from-diff`.

    python benchmarks/replay.py REPOSITORY --commits 25 --output results.jsonl
    python benchmarks/replay.py --summary results.jsonl ...

Each commit of the first-parent line is staged on its parent, under the policy that `witness init` writes for
HEAD. The commits are checked out in place, so that installed packages work. The work tree must be clean, and
HEAD is put back at the end. With --with-tests, it takes the last commits that change both source and tests,
and with --touching the last that change those paths. --install gives each commit its own packages.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from witness.core.paths import POLICY, matches
from witness.source.files import USUAL_TEST_FILES, is_source

WITNESS = (sys.executable, "-P", "-m", "witness")
IDENTITY = ("-c", "user.name=Replay", "-c", "user.email=replay@example.invalid")

Json = dict[str, Any]


def git(root: Path, *args: str) -> str:
    argv = ["git", *IDENTITY, "-c", "core.hooksPath=/dev/null", *args]
    return subprocess.run(argv, cwd=root, check=True, capture_output=True, text=True).stdout.strip()


def witness(root: Path, *args: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*WITNESS, *args], cwd=root, capture_output=True, text=True)


def check(root: Path) -> Json:
    done = witness(root, "check", "--staged", "--base", "HEAD", "--format", "json")
    if done.returncode == 2:
        return {"result": "error", "reason": done.stderr, "claims": [], "notes": []}
    report: Json = json.loads(done.stdout)
    return report


def starter_policy(root: Path) -> str:
    done = witness(root, "init")
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    return (root / POLICY).read_text()


def stage(root: Path, commit: str, policy: str) -> None:
    """Commit the policy on the commit's parent, and stage the commit on top of that."""
    git(root, "checkout", "--force", "--detach", f"{commit}^")
    (root / POLICY).parent.mkdir(exist_ok=True)
    (root / POLICY).write_text(policy)
    git(root, "add", "--force", POLICY)
    git(root, "commit", "--message", "Add the policy")
    git(root, "restore", "--source", commit, "--staged", "--worktree", "--", ".", ":!.witness")


def add_task(root: Path, name: str) -> Json:
    """Stage the task that `--from-diff` writes, with its reasons filled in. Return {} if it is blank."""
    file = root / f".witness/tasks/{name}.yaml"
    witness(root, "task", "new", name, "--from-diff", "--base", "HEAD")
    if not file.exists():
        return {}
    text = re.sub(r"(?m)^(\s+why:).*$", r"\1 The commit changes this on purpose", file.read_text())
    task: Json = yaml.safe_load(text)
    claims = task.get("claims") or []
    has_evidence = any(claim.get(kind) for claim in claims for kind in ("fixes", "adds", "passes"))
    if not (has_evidence or task.get("retires")):
        file.unlink()
        return {}
    file.write_text(text)
    git(root, "add", "--force", str(file))
    return task


def changed_paths(root: Path, commit: str) -> list[str]:
    return git(root, "diff", "--name-only", f"{commit}^", commit).splitlines()


def changes_source_and_tests(root: Path, commit: str) -> bool:
    sources = filter(is_source, changed_paths(root, commit))
    return {matches(USUAL_TEST_FILES, path) for path in sources} == {True, False}


def last_commits(root: Path, number: int, with_tests: bool, touching: list[str]) -> list[str]:
    if not with_tests:
        line = ("--first-parent", "--min-parents=1", f"-{number}")
        return git(root, "rev-list", *line, "HEAD", "--", *touching).split()
    commits = git(root, "rev-list", "--no-merges", "--min-parents=1", "HEAD").split()
    return list(islice((commit for commit in commits if changes_source_and_tests(root, commit)), number))


def replay(root: Path, commit: str, policy: str, install: str | None) -> Json:
    stage(root, commit, policy)
    if install:
        subprocess.run(install, shell=True, cwd=root, check=True)
    as_it_is = check(root)
    # Under one name, claims that failed in an earlier commit would count as withdrawn.
    task = add_task(root, f"commit-{commit[:12]}")
    return {
        "project": root.name,
        "commit": git(root, "log", "-1", "--format=%h %s", commit),
        "paths": changed_paths(root, commit),
        "as_it_is": as_it_is,
        "task": task,
        "with_task": check(root) if task else as_it_is,
    }


def replay_all(root: Path, arguments: argparse.Namespace) -> None:
    if git(root, "status", "--porcelain") or (root / ".witness").exists():
        raise SystemExit(f"{root} must have a clean work tree, and no .witness folder")
    start = git(root, "branch", "--show-current") or git(root, "rev-parse", "HEAD")
    commits = last_commits(root, arguments.commits, arguments.with_tests, arguments.touching)
    try:
        policy = arguments.policy.read_text() if arguments.policy else starter_policy(root)
        for commit in reversed(commits):
            result = replay(root, commit, policy, arguments.install)
            print(result["as_it_is"]["result"], result["with_task"]["result"], result["commit"], flush=True)
            with arguments.output.open("a") as output:
                print(json.dumps(result), file=output)
    finally:
        git(root, "checkout", "--force", start)
        shutil.rmtree(root / ".witness", ignore_errors=True)
        (root / "WITNESS.md").unlink(missing_ok=True)


def summarise(files: list[Path]) -> None:
    """Print a row for each project, then each blocked commit and each note, for a person to read."""
    results = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    counts: dict[str, Counter[str]] = {}
    details = []
    for result in results:
        tally = counts.setdefault(result["project"], Counter())
        tally["commits"] += 1
        for stage_name in ("as_it_is", "with_task"):
            report = result[stage_name]
            if report["result"] in ("blocked", "error"):
                tally[stage_name] += 1
                details.append(f"{result['project']} {result['commit']}\n  {stage_name}: {_why(report)}")
        tally["noted"] += bool(result["with_task"]["notes"])
        for note in result["with_task"]["notes"]:
            details.append(f"{result['project']} {result['commit']}\n  note {note['id']}: {note['text']}")
    print("| Project | Commits | Blocked as they are | Blocked with a task | With a note |")
    print("|---|---|---|---|---|")
    for project, tally in counts.items():
        cells = [tally[key] for key in ("commits", "as_it_is", "with_task", "noted")]
        print(f"| {project} | {' | '.join(map(str, cells))} |")
    print("", *details, sep="\n")


def _why(report: Json) -> str:
    for row in report["claims"]:
        if row["verdict"] != "confirmed":
            return f"{row['verdict']} {row['id']} {row['test']}: {row['observed'][:200]}"
    return str(report["reason"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path, nargs="?")
    parser.add_argument("--commits", type=int, default=25)
    parser.add_argument("--with-tests", action="store_true")
    parser.add_argument("--touching", nargs="+", default=[], metavar="PATH")
    parser.add_argument("--install", metavar="COMMAND", help="runs before each commit is judged")
    parser.add_argument("--policy", type=Path, help="in place of the one that `witness init` writes")
    parser.add_argument("--output", type=Path, default=Path("replay.jsonl"))
    parser.add_argument("--summary", type=Path, nargs="+", metavar="RESULTS")
    given = parser.parse_args()
    if given.repository:
        replay_all(given.repository.resolve(), given)
    summarise(given.summary or [given.output])
