"""Large data is not loaded, and nothing is approved for that."""

import pytest
from helpers.support import POLICY, manifest

from witness.core.claims import Policy
from witness.git.hunks import file_diffs, line_counts
from witness.git.large import LARGE
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.manifest.exempt import is_exempt

ROW = b"x" * 1023 + b"\n"
ROWS = LARGE // len(ROW) + 1
DATA = ROW * ROWS


def tree_with(repo, files):
    repo.stage(files)
    return Tree(Repository.discover(repo.root), repo.git("write-tree"))


def test_large_data_has_no_hunks_and_counts_as_replaced_whole(empty):
    old = tree_with(empty, {"a.csv": DATA, "b.csv": DATA + b"b\n", "c.bin": b"\0" + DATA, "d.csv": "1\n"})
    new = tree_with(empty, {"a.csv": DATA + ROW, "b.csv": None, "e.csv": DATA + b"b\n", "d.csv": "2\n"})
    new = tree_with(empty, {"c.bin": b"\0\0" + DATA})

    diffs = {(diff.old_path, diff.path): len(diff.hunks) for diff in file_diffs(old, new, with_moves=True)}
    counts = line_counts(old.repo, old.oid, new.oid)

    assert diffs == {
        ("a.csv", "a.csv"): 0,
        ("b.csv", "e.csv"): 0,
        ("c.bin", "c.bin"): 0,
        ("d.csv", "d.csv"): 1,
    }
    assert (counts["a.csv"], counts["c.bin"], counts["d.csv"]) == ((ROWS + 1, ROWS), None, (1, 1))
    assert len(new.skim("a.csv")) < 100 and new.skim("a.csv") != old.skim("a.csv")


def test_source_is_searched_and_read_whatever_its_size(empty):
    content = DATA + b"needle\n"
    tree = tree_with(empty, {"a.js": content, "a[1].csv": content, "a1.csv": "needle\n"})

    assert tree.search(["needle"]) == ["a.js", "a1.csv"]
    assert tree.skim("a.js") == content


@pytest.mark.parametrize(("named", "exempt"), [(b"terms.md", False), (b"other.md", True)])
def test_a_document_that_large_data_names_is_not_exempt(empty, named, exempt):
    across_two_pieces = DATA[: LARGE - 3] + named
    tree = tree_with(empty, {"pages.json": across_two_pieces, "terms.md": "Terms\n"})

    assert is_exempt(Policy(exempt=("*.md",)), tree, ["terms.md"]) is exempt


def test_large_data_counts_towards_a_rule_on_size(empty):
    empty.commit({POLICY: manifest(rules=[{"when": {"lines_over": 1000}, "require": ["task"]}])})

    assert not empty.stage({"data.csv": DATA}).check().passed
