"""Finding a repository, and calling git on it."""

import atexit
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from witness.core.errors import WitnessError
from witness.git.access import Access, setting_variables
from witness.git.blobs import BlobReader
from witness.git.errors import GitError

__all__ = ["GitError", "Repository", "scratch_index"]

# Settings under which git would act beyond the private index and folder that a call names.
_CONTAINED = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false")
# Editors such as Magit set these, and then some commands refuse any path.
_PLAIN_PATHS = {f"GIT_{mode}_PATHSPECS": "0" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}
_PLAIN = {**_PLAIN_PATHS, "LANGUAGE": "C", "LC_ALL": "C"}


@dataclass(eq=False)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path
    index: Path
    """The index being committed: `commit -a` and `commit -- PATH` name their own."""
    objects: Path
    hooks: Path
    overflow: Path | None
    """Takes new objects where `objects` is read-only."""
    _env: Mapping[str, str] = field(repr=False)
    access: Access | None = None
    _blobs: BlobReader = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._blobs = BlobReader(["git", *_CONTAINED], self.root, self.environment)

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point git at this repository, and make its output plain."""
        return {**_PLAIN, **self._env}

    @classmethod
    def discover(cls, start: Path, env: Mapping[str, str] | None = None) -> Self:
        paths = [flag for name in ("index", "objects", "hooks") for flag in ("--git-path", name)]
        asks = ["--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", *paths]
        status, out, error = _execute(start, ["rev-parse", *asks], env or {})
        if status and "safe.directory" in error:
            problem, *_, command = error.strip().splitlines()
            raise WitnessError(f"git refuses this repository ({problem})", f"if you trust it: {command}")
        if status:
            raise WitnessError(
                f"no git work tree here ({error.strip()})",
                "run witness inside a repository, or make one with: git init",
            )
        answers = os.fsdecode(out).split("\n")[:-1]
        if answers[0] == asks[0]:
            raise WitnessError("this git is too old", "install git 2.31 or later")
        if len(answers) != 6:
            raise WitnessError("the repository's path has a line break in it", "rename that folder")
        root, git_dir, common_dir, index, objects, hooks = map(Path, answers)
        # A hook inherits these as relative paths, and some of our calls run in other folders.
        own = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root), "GIT_INDEX_FILE": str(index)}
        if overflow := _overflow_for(objects):
            own["GIT_OBJECT_DIRECTORY"] = str(overflow)
        return cls(root, git_dir, common_dir, index, objects, hooks, overflow, own)

    def with_access(self, access: Access | None) -> Self:
        """Return the repository with credentials for every call, since LFS and partial clones fetch late."""
        if not access:
            return self
        env = {**self._env, **access.variables, "GIT_TERMINAL_PROMPT": "0"}
        if access.header and not self.ask("config", "--get-urlmatch", "http.extraheader", access.server):
            env |= setting_variables(f"http.{access.server}.extraheader", access.header, env)
        return replace(self, _env=env, access=access)

    def submodule(self, path: str) -> Self | None:
        """The repository of an initialised submodule."""
        folder = self.root / path
        if not (folder / ".git").exists():
            return None
        inner = self.discover(folder, {"GIT_DIR": str(folder / ".git"), "GIT_WORK_TREE": str(folder)})
        return inner.with_access(self.access)

    def stored_submodules(self, name: str) -> Iterator[Self]:
        """What git keeps of a submodule that was moved or removed, or that another work tree has."""
        for store in dict.fromkeys(parent / "modules" / name for parent in (self.git_dir, self.common_dir)):
            if (store / "objects").is_dir() and ".." not in store.parts and not os.path.isabs(name):
                yield self.discover(store, {"GIT_DIR": str(store), "GIT_WORK_TREE": str(store)})

    def run(self, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None) -> bytes:
        """Run git and return its output. Like `text`, `fields` and `ask`, it is for this package alone."""
        status, out, error = _execute(self.root, [*_CONTAINED, *args], {**self._env, **(env or {})}, stdin)
        if status:
            command = next(arg for arg in args if arg != "-c" and "=" not in arg)
            failure = GitError(
                f"git {command} failed: {error.strip()}", "fix what git reports, then try again"
            )
            failure.status = status
            raise failure
        return out

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        """Start git, for output that is too large to hold."""
        return subprocess.Popen(
            ["git", *_CONTAINED, *args],
            cwd=self.root,
            env={**os.environ, **self.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def text(self, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, env=env)).rstrip("\n")

    def fields(
        self, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None
    ) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.run(*args, stdin=stdin, env=env)).split("\0")[:-1]

    def ask(self, *args: str) -> str | None:
        """Return the output of a command, or None if it fails."""
        status, out, _ = _execute(self.root, list(args), self._env)
        return None if status else os.fsdecode(out).rstrip("\n")

    def commit(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def branch(self) -> str | None:
        return self.ask("symbolic-ref", "-q", "--short", "HEAD")

    def blob(self, oid: str) -> bytes:
        return self._blobs.read(oid)

    @cached_property
    def work_trees(self) -> list[Path]:
        """This one, and all that are linked with it."""
        if not (self.common_dir / "worktrees").is_dir():
            return [self.root]
        lines = self.text("worktree", "list", "--porcelain").split("\n")
        listed = (Path(line.partition(" ")[2]) for line in lines if line.startswith("worktree "))
        return list(dict.fromkeys([self.root, *map(Path.resolve, listed)]))

    def ignores(self, path: str) -> bool:
        return self.ask("check-ignore", "-q", "--", path) is not None

    def tracked(self) -> list[str]:
        return self.fields("ls-files", "-z")

    def untracked(self) -> list[str]:
        return self.fields("ls-files", "-z", "--others", "--exclude-standard")

    def unstaged(self) -> list[str]:
        """Return the tracked files whose edits are not staged."""
        return self.fields("ls-files", "-z", "--modified")

    def ignored(self) -> list[str]:
        """A folder stands for all that is in it."""
        found = self.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [path.rstrip("/") for path in found]

    def hooks_scope(self) -> str | None:
        """Which configuration (`local`, `global`…) sets `core.hooksPath`, if any does."""
        found = self.ask("config", "--show-scope", "core.hooksPath")
        return found.split()[0] if found else None


@contextmanager
def scratch_index() -> Iterator[dict[str, str]]:
    """The environment that points git at an index of our own, which does not exist yet."""
    with tempfile.TemporaryDirectory(prefix="witness-index-") as folder:
        yield {"GIT_INDEX_FILE": f"{folder}/index"}


def _overflow_for(objects: Path) -> Path | None:
    """Return a store for new objects if `.git` is read-only, as it is in Codex's sandbox.

    It sees all of the real one, and lasts as long as this process.
    """
    if os.access(objects, os.W_OK):
        return None
    private = Path(tempfile.mkdtemp(prefix="witness-objects-"))
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    (private / "info").mkdir()
    (private / "info/alternates").write_bytes(os.fsencode(f"{objects}\n"))
    return private


def _execute(
    folder: Path, args: list[str], env: Mapping[str, str], stdin: bytes | None = None
) -> tuple[int, bytes, str]:
    # Not through GitPython, which takes longer to import than a reused check takes in all.
    variables = {**os.environ, **_PLAIN, **env}
    try:
        done = subprocess.run(
            ["git", *args], cwd=folder, env=variables, input=stdin or b"", capture_output=True
        )
    except FileNotFoundError as error:
        if error.filename != "git":
            raise
        raise WitnessError("git was not found", "install git, and put it on PATH") from None
    return done.returncode, done.stdout, done.stderr.decode(errors="replace")
