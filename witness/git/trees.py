"""Reading trees."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from witness.core.text import decode
from witness.git.large import large_data, stand_in
from witness.git.repository import GitError, Repository

SUBMODULE = "160000"


class Entry(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        """Whether it is neither a link nor a submodule."""
        return self.mode.startswith("100")


DIFF = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
NO_INDEX = {"GIT_INDEX_FILE": ""}
"""git would load the whole index to compare two trees."""
_first_listed: WeakKeyDictionary[Repository, tuple[str, dict[str, Entry]]] = WeakKeyDictionary()


class Tree:
    """The files of a git tree, by path from the root."""

    def __init__(self, repo: Repository, oid: str) -> None:
        self.repo, self.oid = repo, oid

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        """The trees of one run are nearly alike, so only the first is listed in full."""
        if self.repo not in _first_listed:
            _first_listed[self.repo] = self.oid, listing(self.repo, "-r", self.oid)
        oid, known = _first_listed[self.repo]
        if oid == self.oid:
            return known
        entries = known.copy()
        for path, entry in changed_entries(self.repo.fields(*DIFF, oid, self.oid, env=NO_INDEX)):
            if entry:
                entries[path] = entry
            else:
                del entries[path]
        return entries

    def under(self, folder: str, *endings: str) -> list[str]:
        """Return the paths in a folder, sorted. With `endings`, return those that have one."""
        if folder == "." and not endings:
            return sorted(self.entries)
        if folder == ".":
            return sorted({path for ending in endings for path in self._ending_in(ending)})
        _, *parts = self._all_paths.split(f"\0{folder}/")
        paths = [f"{folder}/" + part.partition("\0")[0] for part in parts]
        return sorted(path for path in paths if path.endswith(endings or ""))

    def _ending_in(self, ending: str) -> list[str]:
        *parts, _ = self._all_paths.split(f"{ending}\0")
        return [part.rpartition("\0")[2] + ending for part in parts]

    @cached_property
    def _all_paths(self) -> str:
        """Every path, between NULs. In a large tree, searching this is far quicker than a loop."""
        return "\0".join(["", *self.entries, ""])

    def read(self, path: str) -> bytes | None:
        entry = self.entries.get(path)
        return self.repo.blob(entry.oid) if entry and entry.mode != SUBMODULE else None

    def skim(self, path: str) -> bytes | None:
        """As `read`, but large data gives a stand-in. It is for going through files of any kind."""
        entry = self.entries.get(path)
        if entry and large_data(self.repo, {path: entry.oid}):
            return stand_in(entry.oid)
        return self.read(path)

    @cached_property
    def large_data(self) -> list[str]:
        """The paths that `skim` does not read, and `search` does not look in."""
        return large_data(self.repo, {path: entry.oid for path, entry in self.entries.items()})

    def text(self, path: str) -> str:
        """Empty for a file that is not there."""
        return decode(self.read(path) or b"")

    def differences(self, other: "Tree") -> list[str]:
        return self.repo.fields(*DIFF, "--name-only", other.oid, self.oid, env=NO_INDEX)

    def search(self, patterns: Collection[str]) -> list[str]:
        """The text files that have a line matching one of the extended regular expressions."""
        return self.grep("\n".join(patterns), "-I", "-E")

    def grep(self, patterns: str, *flags: str) -> list[str]:
        """The patterns go on standard input, as other users can see a process's arguments."""
        command = ("grep", "-l", "-z", "--no-color", "--no-recurse-submodules", *flags, "-f", "-", self.oid)
        left_out = [f":(exclude,literal){path}" for path in self.large_data]
        try:
            found = self.repo.text(*command, "--", *left_out, stdin=os.fsencode(patterns))
        except GitError as error:
            if error.status != 1:  # Which says that nothing matches.
                raise
            return []
        return [hit.partition(":")[2] for hit in found.split("\0")[:-1]]


def empty_tree(repo: Repository) -> str:
    return repo.text("hash-object", "-t", "tree", "--stdin")


def listing(repo: Repository, *args: str) -> dict[str, Entry]:
    entries = {}
    for line in repo.fields("ls-tree", "-z", *args):
        header, _, path = line.partition("\t")
        mode, _, oid = header.split(" ")
        entries[path] = tuple.__new__(Entry, (mode, oid))  # A good deal quicker than calling the class.
    return entries


def changed_entries(fields: Sequence[str]) -> Iterator[tuple[str, Entry | None]]:
    """From the output of `DIFF`: what each path became, or None where it was deleted."""
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, oid, status = header.split()
        yield path, None if status == "D" else Entry(mode, oid)
