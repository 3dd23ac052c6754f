"""What changed inside each file, following renames."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from witness.git.editing import edited, store
from witness.git.large import count_lines, large_data, stand_in
from witness.git.repository import Repository
from witness.git.trees import DIFF, NO_INDEX, Tree, changed_entries

_DIFF = ("diff-tree", "-r", "--find-renames", "-l1000")
_PATCH = ("-U0", "--inter-hunk-context=0", "--full-index", "--no-color", "--no-ext-diff", "--no-textconv")
# Without context, every line of content starts with a sign, so none can pass for one of these.
_HEADER = re.compile(rb"^index (\w+)\.\.(\w+)|^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_PLAIN_FILES = ("100644", "100755", "000000")


class Hunk(NamedTuple):
    """Lines of the old file, and those that took their place. Both count from 0."""

    old: range
    new: range


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    hunks: tuple[Hunk, ...]
    """None for what is not compared as text: binary files, large data, links and submodules."""


def file_diffs(base: Tree, subject: Tree, with_moves: bool = False) -> list[FileDiff]:
    """Return every file whose content differs and, with `with_moves`, those that only moved."""
    trees = [side.tree for side in _sides(base.repo, base.oid, subject.oid)]
    hunks = _hunks_by_blobs(base.repo.run(*_DIFF, *_PATCH, *trees, env=NO_INDEX))
    fields = iter(base.repo.fields(*_DIFF, "-z", "--raw", *trees, env=NO_INDEX))
    diffs = []
    for header in fields:
        old_mode, mode, old, new, status = header.removeprefix(":").split()
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        plain = old_mode in _PLAIN_FILES and mode in _PLAIN_FILES
        if old != new or (with_moves and path != old_path):
            diffs.append(FileDiff(path, old_path, tuple(hunks[old, new]) if plain else ()))
    return diffs


def line_counts(repo: Repository, old: str, new: str) -> dict[str, tuple[int, int] | None]:
    """The lines added to and removed from each path that differs. None for a binary file.

    Large data counts as replaced whole, so that no limit on a change's size is dodged by it.
    """
    before, after = _sides(repo, old, new)
    counts: dict[str, tuple[int, int] | None] = {}
    for record in repo.fields(*DIFF, "--numstat", before.tree, after.tree, env=NO_INDEX):
        added, removed, path = record.split("\t", 2)
        if path in before.large or path in after.large:
            counts[path] = _replaced_whole(repo, before.blobs.get(path), after.blobs.get(path))
        else:
            counts[path] = None if added == "-" else (int(added), int(removed))
    return counts


def lines_of(content: bytes) -> list[bytes]:
    """With their ends, and as git counts them: a lone carriage return ends no line."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


class _Side(NamedTuple):
    """One of two trees to compare."""

    tree: str
    """With stand-ins for the large data that differs. git would load all of it, even to call it binary."""
    blobs: dict[str, str]
    """The real ids of its files that differ."""
    large: list[str]


@lru_cache(maxsize=4)
def _sides(repo: Repository, old: str, new: str) -> tuple[_Side, _Side]:
    return _side(repo, old, other=new), _side(repo, new, other=old)


def _side(repo: Repository, tree: str, other: str) -> _Side:
    changed = changed_entries(repo.fields(*DIFF, other, tree, env=NO_INDEX))
    blobs = {path: entry.oid for path, entry in changed if entry and entry.is_file}
    large = large_data(repo, blobs)
    whole = Tree(repo, tree)
    stand_ins = {path: store(repo, stand_in(blobs[path]), whole.entries[path].mode) for path in large}
    return _Side(edited(whole, stand_ins), blobs, large)


def _replaced_whole(repo: Repository, old: str | None, new: str | None) -> tuple[int, int] | None:
    if old == new:  # Its mode changed.
        return 0, 0
    added = count_lines(repo, new) if new else 0
    removed = count_lines(repo, old) if old else 0
    if not (added or removed):
        return None
    return added, removed


def _hunks_by_blobs(patch: bytes) -> dict[tuple[str, str], list[Hunk]]:
    """Blob ids need no unquoting, as the paths in a patch would."""
    found: dict[tuple[str, str], list[Hunk]] = defaultdict(list)
    current: list[Hunk] = []
    for header in _HEADER.finditer(patch):
        if header[1]:
            current = found[os.fsdecode(header[1]), os.fsdecode(header[2])] = []
        else:
            current.append(Hunk(_span(header[3], header[4]), _span(header[5], header[6])))
    return found


def _span(first: bytes, count: bytes | None) -> range:
    length = int(count or 1)
    start = int(first) - 1 if length else int(first)  # An empty side names the line before it.
    return range(start, start + length)
