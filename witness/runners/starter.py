"""What a runner contributes to the first policy, and helpers for finding it."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from witness.core.claims import Suite
from witness.core.paths import join, parents
from witness.git.trees import Tree

_NO_PROJECTS = {"node_modules", "vendor", "testdata", "fixtures", "__fixtures__", "examples", "templates"}


class Kind(Enum):
    """The kind of fault that a check is there to catch."""

    LINT = auto()
    TYPES = auto()
    FORMAT = auto()
    BUILD = auto()
    LOCK = auto()
    MIGRATIONS = auto()
    TESTS = auto()
    PAGES = auto()


@dataclass(frozen=True)
class Check:
    """A command that could be a standing claim."""

    id: str
    says: str
    command: str
    kind: Kind
    caches: tuple[str, ...] = ()
    """Where it keeps what makes its next run quick."""
    paths: tuple[str, ...] = ()
    """The patterns of the files that it reads, each starting with a slash. Empty: any file."""
    folder: str = "."
    is_complete: bool = True
    """Whether it prints every finding. A chain of tools stops at the first that fails."""
    fallbacks: tuple["Check", ...] = ()
    """What to try in its place, if it can't be shown to catch a fault."""

    @property
    def only_new(self) -> bool:
        return self.is_complete and self.kind in (Kind.LINT, Kind.TYPES, Kind.FORMAT, Kind.MIGRATIONS)


@dataclass(frozen=True)
class Starter:
    """What a runner found in a repository. Runners of one language may find the same, which counts once."""

    suites: Sequence[Suite] = ()
    other_tests: Sequence[Check] = ()
    """Tests that no suite runs. Only their exit code can be checked."""
    environment: str | None = None
    """The tool or folder that holds the project's packages."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """For the policy's `env`."""
    builds: Sequence[str] = ()
    """The commands for the policy's `build`, as they run from the root."""
    caches: Sequence[str] = ()
    """For the policy's `cache`."""


def placed(check: Check, folder: str) -> Check:
    """Return a folder's check as it runs from the root."""
    if folder == ".":
        return check
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", folder)
    return replace(
        check,
        id=re.sub(r"\W+", "-", f"{folder}-{check.id}", flags=re.ASCII).strip("-"),
        says=f"{check.says} in {folder}",
        command=f"cd {shlex.quote(folder)} && {check.command}",
        caches=tuple(join(folder, path) for path in check.caches),
        paths=tuple(f"/{pattern}{path}" for path in check.paths),
        folder=folder,
        fallbacks=tuple(placed(other, folder) for other in check.fallbacks),
    )


def from_root(command: str, folder: str) -> str:
    """Return a folder's command in a form that others can follow, each starting from the root."""
    return command if folder == "." else f"(cd {shlex.quote(folder)} && {command})"


def exit_code_check(command: str, folder: str) -> Check:
    """Return a check that a test command succeeds."""
    return placed(Check(f"{command.split()[0]}-test", "The tests pass", command, Kind.TESTS), folder)


def is_configured(tree: Tree, folder: str, name: str) -> bool:
    """Return whether the folder has a file whose name starts with this, with or without a dot before it."""
    starts = (join(folder, name), join(folder, f".{name}"))
    depth = starts[0].count("/")
    return any(path.startswith(starts) and path.count("/") == depth for path in tree.entries)


def is_projects_own(path: str) -> bool:
    """Return whether the path is outside vendored code, fixtures and examples."""
    return _NO_PROJECTS.isdisjoint(path.split("/"))


def projects(tree: Tree, *markers: str) -> dict[str, list[str]]:
    """Return each folder with one of these files, outermost first, and the files that no inner one holds."""
    marked = [path for path in tree.under(".", *markers) if posixpath.basename(path) in markers]
    if not marked:
        return {}
    folders = {posixpath.dirname(path) or "." for path in marked}
    owned: dict[str, list[str]] = {folder: [] for folder in sorted(folders, key=lambda name: name.strip("."))}
    for path in tree.entries:
        for folder in (*parents(path), "."):
            if folder in owned:
                owned[folder].append(path)
                break
    return {folder: paths for folder, paths in owned.items() if is_projects_own(folder)}
