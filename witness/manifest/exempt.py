"""Whether changed paths need no evidence: the policy's `exempt` covers them, and no code reads them.

A pattern is written once, and code may come to read a document at any time. So each check looks again.
What it finds only ever adds a run.
"""

import os
import posixpath
import re
from collections.abc import Collection

from witness.core.claims import Policy
from witness.core.paths import matches
from witness.git.large import contains
from witness.git.trees import Tree
from witness.source.files import (
    PROSE_FILES,
    TESTS_BY_NAME,
    USUAL_TEST_FILES,
    is_code,
    is_shell_script,
    is_source,
)

_CONVENTIONAL = re.compile(
    r"""(?xi)
    ( README | CHANGELOG | CHANGES | HISTORY | NEWS | LICEN[CS]E(-\w+)? | COPYING | NOTICE | AUTHORS
    | CONTRIBUTING | CONTRIBUTORS | MAINTAINERS | CODE_OF_CONDUCT | SECURITY | AGENTS | CLAUDE | GEMINI )
    (\.(md|rst|adoc|txt))?
    """
)
# These list documents in order to publish them.
_PUBLISHERS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "package.json", "Cargo.toml", "*.gemspec"),
    *("mkdocs.y*ml", "/doc*/**/conf.py"),
)
_COMMENT = re.compile(r"\s*(#(?!!?\[|include|embed)|//(?!go:embed)|/?\*\s)")
_URL = re.compile(r"https?://\S+")
# With one of these, the examples of any document may be tests.
_EXAMPLE_RUNNERS = "sybil|markdown[-_]docs|mktestdocs|pytest[-_](codeblocks|examples)|phmdoctest"


def is_exempt(policy: Policy, subject_tree: Tree, paths: Collection[str]) -> bool:
    """Return whether the policy exempts all the paths, and the tree's code reads none of them."""
    if not all(matches(policy.exempt, path) for path in paths):
        return False
    return not paths or not _is_any_read(policy, subject_tree, paths)


def is_conventional(path: str) -> bool:
    """Return whether a path is one of the documents that most projects have at their root."""
    return bool(_CONVENTIONAL.fullmatch(path))


def _is_any_read(policy: Policy, tree: Tree, paths: Collection[str]) -> bool:
    signs = {"doctest", _EXAMPLE_RUNNERS}
    for path in paths:
        signs.add(_literal(posixpath.basename(path)))
        signs.add(_with_its_neighbours(path))
    for reader in tree.search(signs):
        if not _may_read(policy, reader):
            continue
        code = _code_of(tree, reader)
        for path in paths:
            if _names(reader, code, path) or _lists(reader, code, path) or _runs_examples(tree, code, path):
                return True
    # Large data is not parsed, so any mention there counts.
    names = [os.fsencode(posixpath.basename(path)) for path in paths]
    for reader in tree.large_data:
        if _may_read(policy, reader) and contains(tree.repo, tree.entries[reader].oid, names):
            return True
    return False


def _may_read(policy: Policy, path: str) -> bool:
    is_program = is_code(path) or is_source(path)
    return is_program and not matches(policy.exempt, path)


def _code_of(tree: Tree, reader: str) -> str:
    """Return a file's text without its comments, its web addresses and what it only publishes."""
    lines = [line for line in tree.text(reader).splitlines() if not _COMMENT.match(line)]
    if matches(_PUBLISHERS, reader):
        lines = [line for line in lines if re.search(f"test|{_EXAMPLE_RUNNERS}", line)]
    return _URL.sub("", "\n".join(lines))


def _names(reader: str, code: str, path: str) -> bool:
    name = re.escape(posixpath.basename(path))
    takes_bare_paths = _is_test(reader) or is_shell_script(reader) or matches(_PUBLISHERS, reader)
    if is_conventional(path) and not takes_bare_paths:
        # A program often tells people to see the README. To read it, it has to give it as a path.
        return bool(re.search(rf"""["'/]{name}["'`?]|go:embed.*{name}""", code))
    return bool(re.search(rf"(?<![\w.-]){name}(?![\w-])", code))


def _lists(reader: str, code: str, path: str) -> bool:
    """Return whether a program may come upon a document by its folder or its extension."""
    if not is_source(reader) or not matches(PROSE_FILES, path):
        return False
    if is_conventional(path) and not _is_test(reader):
        return False
    return bool(re.search(_with_its_neighbours(path), code))


def _runs_examples(tree: Tree, code: str, path: str) -> bool:
    if "doctest" in code and ">>> " in tree.text(path):
        return True
    return bool(re.search(_EXAMPLE_RUNNERS, code)) and matches(PROSE_FILES, path)


def _with_its_neighbours(path: str) -> str:
    """Return a pattern for how code asks for such files: `"docs"`, or at the root `"*.md"`."""
    folder, is_inside, _ = path.partition("/")
    extension = posixpath.splitext(path)[1] or path
    if is_inside:
        relative = rf"""["'`](\.\.?/)*{_literal(folder)}(/[^."'`]*)?["'`*{{%]"""
        # By itself `"/docs/"` is as likely a web address, so this takes the extension too.
        below_a_root = rf"""/{_literal(folder)}/[^."'`]*["'`*{{%].*{_literal(extension)}"""
        return f"{relative}|{below_a_root}"
    return rf"""["'`*}}]{_literal(extension)}["'`]"""


def _is_test(path: str) -> bool:
    return matches((*TESTS_BY_NAME, *USUAL_TEST_FILES), path)


def _literal(text: str) -> str:
    """Escape a text in a way that both git and Python understand."""
    return re.sub(r"[\\.\[*^$+?(){|]", r"\\\g<0>", text)
