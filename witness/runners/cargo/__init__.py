"""`cargo test` on stable Rust, with the tests inside source files."""

import re
from collections.abc import Iterator

from witness.core.claims import Suite
from witness.core.paths import join, within
from witness.core.testids import file_of, name_of, without_case
from witness.git.trees import Tree
from witness.runners.base import Clue, Runner
from witness.runners.cargo import items, layout, results, session
from witness.runners.sources import tokens
from witness.runners.starter import Check, Kind, Starter, is_configured, projects
from witness.source import syntax

# A crate's old finding, if it were an error, would keep the crates that use it from being checked.
_CLIPPY = (
    "set -o pipefail && cargo clippy --workspace --message-format short -- --cap-lints warn 2>&1"
    r" | { ! grep '\.rs:'; }"
)


class Cargo(Runner):
    name = "cargo"
    command = "cargo test --workspace"
    extensions = (".rs",)
    started_by = re.compile(r"\bcargo( \+\S+)? test\b(?!.*junit)")
    # Most of a run is its build, which is the same for one test as for all.
    selects_tests = False
    build_caches = ("target",)

    invocation = staticmethod(session.invocation)
    read_results = staticmethod(session.read_results)
    is_shared = staticmethod(layout.is_shared)
    move_inline_tests = staticmethod(layout.move_inline_tests)
    layout = staticmethod(layout.layout)

    def with_test_section(self, path: str, code: str | None, tests: str | None) -> str | None:
        return layout.with_test_section(code, tests)

    def moves_inline(self, test: str) -> bool:
        first_word = name_of(without_case(test)).partition(" ")[0]
        return self.owns(file_of(test)) and first_word != results.DOCTEST

    def source_of(self, name: str, source: str) -> str | None:
        """A test that a macro makes has its module as its source."""
        found = None
        scope = syntax.parse("rust", source.encode(errors="replace"))
        for part in name.split("::"):
            named = [item for item in items.items_in(scope) if item.name == part]
            if not named:
                break
            found = named[0]
            scope = found.body or found.node
        return " ".join([*found.attributes, tokens(found.node)]) if found else None

    def detect(self, tree: Tree, folder: str) -> Clue:
        return Clue.FAIR if join(folder, layout.MANIFEST) in tree.entries else Clue.NONE

    def starter(self, tree: Tree) -> Starter:
        suites: list[Suite] = []
        for folder in projects(tree, layout.MANIFEST):
            if not any(within(folder, outer.dir) for outer in suites):
                suites.append(Suite(self.name, self.command, folder))
        return Starter(suites, caches=[join(suite.dir, "target") for suite in suites])

    def checks(self, tree: Tree, folder: str) -> Iterator[Check]:
        if join(folder, layout.MANIFEST) not in tree.entries:
            return
        if is_configured(tree, folder, "rustfmt.toml"):
            yield Check("rustfmt", "The code is formatted", "cargo fmt --all --check", Kind.FORMAT)
        if is_configured(tree, folder, "clippy.toml"):
            yield Check("clippy", "Clippy finds nothing new", _CLIPPY, Kind.LINT)
