"""What every kind of suspicion is told: the changed files, before and after, and a way to the others."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from tree_sitter import Node

from witness.core.claims import Policy
from witness.core.errors import Location
from witness.core.paths import matches
from witness.reviews.suspicion.cases import TestCase, cases_in
from witness.reviews.suspicion.source import Source, is_readable

_NOT_OURS = (
    *("vendor/", "_vendor/", "vendored/", "third_party/", "node_modules/"),
    *("*.min.js", "*.pyi", "*.d.ts"),
)
_SAMPLES = ("testdata/", "fixtures/", "__fixtures__/")


class Sign(NamedTuple):
    location: Location
    text: str


class Files(Protocol):
    """The part of a git tree that is needed here."""

    def skim(self, path: str) -> bytes | None: ...

    def search(self, patterns: Collection[str]) -> list[str]: ...


class Edit(NamedTuple):
    """A file that is absent on one side is empty there."""

    old: Source
    new: Source


@dataclass(frozen=True)
class Reading:
    base: Files
    subject: Files
    changed: Sequence[tuple[str, str]]
    """Each file's path on the base, and in the subject."""
    on_test_side: Callable[[str], bool]
    policy: Policy
    retired: Collection[str] = ()

    @cached_property
    def code(self) -> list[Edit]:
        return [edit for edit in self._edits if not self.on_test_side(edit.new.path)]

    @cached_property
    def tests(self) -> list[Edit]:
        edits = (edit for edit in self._edits if self.on_test_side(edit.new.path))
        return [edit for edit in edits if not matches(_SAMPLES, edit.new.path)]

    @cached_property
    def cases(self) -> list[tuple[TestCase | None, TestCase | None]]:
        """Each test of the changed files, before and after."""
        pairs = []
        for edit in self.tests:
            old, new = cases_in(edit.old), cases_in(edit.new)
            pairs += [(old.get(name), new.get(name)) for name in new | old]
        return pairs

    def is_retired(self, case: TestCase) -> bool:
        """Runners differ in how they join a group's name to a test's, so the file and the ends must do."""
        for id in self.retired:
            path, _, name = id.partition("::")
            if f"{case.source.path}/".startswith(f"{path}/") and (
                not name or name in case.names or re.search(rf"(?<!\w){re.escape(case.name)}(?:\[|$)", name)
            ):
                return True
        return False

    def mentioning(self, words: Collection[str]) -> list[Source]:
        """The subject's sources, changed or not, that hold one of these identifiers."""
        paths = self.subject.search([word.replace("$", ".") for word in words]) if words else []
        return [Source(path, self.subject.skim(path) or b"") for path in paths if is_readable(path)]

    @cached_property
    def _edits(self) -> list[Edit]:
        edits = []
        for old, new in self.changed:
            if is_readable(new) and not matches(_NOT_OURS, new) and not matches(self.policy.exempt, new):
                before = Source(old if is_readable(old) else new, self.base.skim(old) or b"")
                edits.append(Edit(before, Source(new, self.subject.skim(new) or b"")))
        return edits


def gained(
    edits: Sequence[Edit], find: Callable[[Source], Iterable[Node]], key: Callable[[Node], str]
) -> list[tuple[Source, Node]]:
    """Return the nodes that the edits add. One that only moved, even to another file, is not among them."""
    found = [(edit.new, node) for edit in edits for node in find(edit.new)]
    if not found:  # Then the old versions need no parsing.
        return []
    before = Counter(key(node) for edit in edits for node in find(edit.old))
    added = []
    for source, node in found:
        before[key(node)] -= 1
        if before[key(node)] < 0:
            added.append((source, node))
    return added
