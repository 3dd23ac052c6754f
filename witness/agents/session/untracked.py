"""Untracked files that a session found in a work tree and did not touch. They are not its work."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from witness.agents.session.marks import last_touched
from witness.agents.session.memory import SessionFile
from witness.agents.session.state import Mark
from witness.core.agents import AGENT_VARIABLES
from witness.core.change import Change
from witness.core.paths import HOME, matches, within
from witness.git.changes import tree_of
from witness.git.editing import without
from witness.git.moves import missing
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.source.files import PROSE_FILES, TESTS_BY_NAME, is_source, lists_packages
from witness.system.processes import start_of_setter

_FOUND_WITHOUT_A_NAME = (
    "conftest.py",
    "__init__.py",
    "*.toml",
    "*.ini",
    "*.cfg",
    "package.json",
    "tsconfig*",
)
_NEVER_READ = ("*.log", *PROSE_FILES)
_MAX_NAMES = 200
_START_IS_KNOWN_TO = 1
"""Seconds. A process's start is counted from the time of the boot, which is rounded."""


def sort_out(repo: Repository, change: Change, marks: Sequence[Mark]) -> tuple[list[str], list[str]]:
    """Return the files that are untouched since each mark: those that the project may need, and the rest."""
    theirs = sorted(set.intersection(*(set(_untouched(repo, change, mark)) for mark in marks)))
    needed = _part_of_the_project(repo, change, theirs)
    return needed, [path for path in theirs if path not in needed]


def agents_part(repo: Repository, change: Change) -> tuple[Change, list[str]]:
    """Return a work tree's change as the stop will see it, and the files that this leaves out.

    A command is not told which session runs it, so a file counts if any that is at work here wrote it.
    With no session, it counts unless it is older than the agent's process.
    """
    root = str(repo.root)
    sessions = SessionFile(repo, "").others(time.time())
    marks = [session.marks[root] for session in sessions if root in session.marks]
    if marks and not missing(repo, [mark.tree for mark in marks]):
        _, left_out = sort_out(repo, change, marks)
    else:
        left_out = _unneeded(repo, change, _older_than_the_agent(repo, change))
    return less(repo, change, left_out), left_out


def actors_part(repo: Repository, change: Change, start: Mark, goal: str) -> Change:
    """Return a change without the untracked files that the loop found, and that its goal does not name."""
    theirs = [path for path in _untouched(repo, change, start) if PurePosixPath(path).name not in goal]
    return less(repo, change, _unneeded(repo, change, theirs))


def _older_than_the_agent(repo: Repository, change: Change) -> list[str]:
    paths = sorted(set(repo.untracked()).intersection(change.paths))
    began = paths and start_of_setter(AGENT_VARIABLES)
    if not began:
        return []
    older = [path for path in paths if last_touched(repo.root / path) < began - _START_IS_KNOWN_TO]
    return [path for path in older if not within(path, HOME)]


def _unneeded(repo: Repository, change: Change, paths: Sequence[str]) -> list[str]:
    """Without a session's record, a test may be one that the agent was given, or wrote in an earlier run."""
    others = [path for path in paths if not matches(TESTS_BY_NAME, path)]
    needed = _part_of_the_project(repo, change, others) if others else []
    return [path for path in others if path not in needed]


def _untouched(repo: Repository, change: Change, mark: Mark) -> list[str]:
    """Return the untracked files of the change that no turn of the session wrote. Manifests always count."""
    if not mark.tree:
        return []
    subject = Tree(repo, change.tree)
    candidates = set(repo.untracked()).intersection(change.paths, subject.entries)
    if not candidates:
        return []
    written = {*mark.written, *subject.differences(Tree(repo, mark.tree))}
    was_committed = Tree(repo, tree_of(repo, mark.head)).entries
    paths = [path for path in candidates - written if path not in was_committed]
    return sorted(path for path in paths if not within(path, HOME))


def _part_of_the_project(repo: Repository, change: Change, paths: Collection[str]) -> list[str]:
    """Return those of the paths that the rest of the change may need: source, and files that it names."""
    needed = [path for path in paths if _is_project_source(path)]
    others = [path for path in paths if path not in needed]
    rest = Tree(repo, without(Tree(repo, change.tree), others))
    patterns = {path: re.escape(PurePosixPath(path).name) for path in others[:_MAX_NAMES]}
    if not patterns or not rest.search(patterns.values()):
        return needed
    for path, pattern in patterns.items():
        naming = [file for file in rest.search([pattern]) if not matches((".git*", *PROSE_FILES), file)]
        by_a_manifest = any(within(file, HOME) for file in naming)
        if by_a_manifest or (naming and not matches(_NEVER_READ, path)):
            needed.append(path)
    return needed


def less(repo: Repository, change: Change, paths: Collection[str]) -> Change:
    """Return the change without these new files."""
    gone = set(paths)
    tree = without(Tree(repo, change.tree), gone)
    return replace(change, tree=tree, paths=tuple(path for path in change.paths if path not in gone))


def _is_project_source(path: str) -> bool:
    if matches(_FOUND_WITHOUT_A_NAME, path) or lists_packages(path):
        return True
    return is_source(path) and not matches(TESTS_BY_NAME, path)
