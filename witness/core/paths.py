"""The paths that witness gives a meaning, how paths nest, and gitignore-style patterns."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import Pattern

TABLE = "WITNESS.md"
HOME = ".witness"
POLICY = ".witness/policy.yaml"
POLICY_NAMES = (POLICY, ".witness/policy.yml")
TASKS = ".witness/tasks"
_AGENTS_FOLDERS = ("/.agents/", "/.claude/", "/.codex/", "/.cursor/", "/.gemini/", "/.github/")
_HOOK_FILES = ("/.husky/", "/.githooks/", "/*lefthook*", "/.pre-commit-config.yaml")
_SET_UP_FILES = (f"/{HOME}/", "/.gitignore", *_AGENTS_FOLDERS, *_HOOK_FILES)


def task_name(path: str) -> str | None:
    """The name of the task that this path holds, if it holds one."""
    if not path.startswith(f"{TASKS}/"):
        return None
    name, extension = posixpath.splitext(path.removeprefix(f"{TASKS}/"))
    return name if extension.lower() in (".yaml", ".yml") else None


def only_set_up(paths: Sequence[str]) -> bool:
    """Return whether these are the policy, and otherwise only files of the kind that `init` writes."""
    return any(path in POLICY_NAMES for path in paths) and all(matches(_SET_UP_FILES, path) for path in paths)


def is_venv(path: Path) -> bool:
    """Return whether the folder is a Python virtual environment."""
    return os.path.isfile(path / "pyvenv.cfg")


def within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def parents(path: str) -> Iterator[str]:
    """The folders that hold a relative path, innermost first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def upwards(folder: str) -> tuple[str, ...]:
    """A folder and those that hold it, ending with the root."""
    return (folder, *parents(folder), ".")


def outermost(paths: Set[Path]) -> list[Path]:
    """Those that are inside none of the others."""
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of the paths, without the root."""
    innermost = {path.rpartition("/")[0] for path in paths} - {""}
    return innermost.union(*map(parents, innermost))


def join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """Whether the last pattern that matches the path, or a folder above it, is a positive one.

    Unlike in git, `!` also works inside a matched folder: `[src/, "!src/keys.py"]` means what it says.
    """
    candidates = [path, *(f"{folder}/" for folder in parents(path))]
    for pattern in reversed(compile_patterns(patterns)):
        if any(map(pattern.match_file, candidates)):
            return bool(pattern.include)
    return False


@cache
def compile_patterns(patterns: tuple[str, ...]) -> list["Pattern"]:
    from pathspec import PathSpec

    spec = PathSpec.from_lines("gitignore", patterns)
    return [pattern for pattern in spec.patterns if pattern.include is not None]
