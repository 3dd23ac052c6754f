"""A crate's test side: whole files, the tests inside source files, and the test sections of `Cargo.toml`."""

import posixpath
import re
from collections.abc import Callable

from witness.core.claims import Suite
from witness.core.paths import join, matches, parents, within
from witness.git.trees import Tree
from witness.runners.cargo import items
from witness.runners.protocol import Layout

MANIFEST = "Cargo.toml"
WITHOUT_CODE = ".witness-tests-without-code"
"""In a tree that witness puts together, lists the test files whose module or crate that tree lacks."""

_TEST_FILES = ("tests/", "testdata/", "*.snap")
_TEST_SECTION = re.compile(
    r"^\[(\[test\]|(target\..*\.)?dev-dependencies(\..*)?)\].*\n?((?!\[).*\n?)*", re.MULTILINE
)


def layout(suite: Suite, base: Tree, subject: Tree) -> Layout:
    def is_test_module(path: str) -> bool:
        # The base decides, so that a change can't make its code a test.
        tree = base if path in base.entries else subject
        return within(path, suite.dir) and is_module_for_tests(path, tree.read)

    def is_test(path: str) -> bool:
        return path.endswith(".rs") and (matches(_TEST_FILES, path) or is_test_module(path))

    def is_support(path: str) -> bool:
        return (is_shared(path) and within(path, suite.dir)) or is_test_module(path)

    return Layout(is_test, is_support, _TEST_FILES)


def is_test_file(path: str, read: Callable[[str], bytes | None]) -> bool:
    """Return whether nothing in the file is part of the product."""
    return matches(_TEST_FILES, path) or is_module_for_tests(path, read)


def is_module_for_tests(path: str, read: Callable[[str], bytes | None]) -> bool:
    """Return whether the file, or a module above it, is compiled only for tests."""
    if not path.endswith(".rs"):
        return False
    source = read(path) or b""
    if b"#![cfg" in source and items.is_all_tests(source):
        return True
    module = path.removesuffix(".rs").removesuffix("/mod")
    for level in (module, *parents(module)):
        folder, name = posixpath.split(level)
        for parent in (f"{folder}.rs", *(join(folder, file) for file in ("mod.rs", "lib.rs", "main.rs"))):
            source = read(parent) or b""
            if f"mod {name};".encode() in source and items.declares_for_tests(source, name):
                return True
    return False


def is_shared(path: str) -> bool:
    return posixpath.basename(path) == MANIFEST


def with_test_section(code: str | None, tests: str | None) -> str | None:
    """Return a manifest with another's dev-dependencies and test targets."""
    if code is None or tests is None:
        return code
    own, other = ([found[0].strip() for found in _TEST_SECTION.finditer(text)] for text in (code, tests))
    if own == other:
        return code
    return "\n".join([_TEST_SECTION.sub("", code), *other, ""])


def move_inline_tests(suite: Suite, code: Tree, tests: Tree) -> dict[str, bytes | None]:
    edits: dict[str, bytes | None] = {}
    without_code = []
    for path in code.differences(tests):
        if not within(path, suite.dir):
            continue
        own, other = code.skim(path), tests.skim(path)
        is_rust = path.endswith(".rs")
        if own is None and _manifest_of(path, tests) not in code.entries:
            # Cargo refuses a workspace member that has files and no manifest.
            edits[path] = None
        elif not is_rust or is_test_file(path, (tests if own is None else code).read):
            continue
        if own is not None:
            merged = items.with_tests_of(own, other or b"")
            if merged != own:
                edits[path] = merged
        elif is_rust and items.has_tests(other or b""):
            without_code.append(path)
    if without_code:
        edits[join(suite.dir, WITHOUT_CODE)] = "\0".join(without_code).encode(errors="surrogateescape")
    return edits


def _manifest_of(path: str, tree: Tree) -> str:
    """Return the manifest of the crate that a file belongs to. One among test data starts no crate."""
    for folder in parents(path):
        manifest = join(folder, MANIFEST)
        if manifest in tree.entries and not matches(_TEST_FILES, manifest):
            return manifest
    return MANIFEST
