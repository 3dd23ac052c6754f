"""The subject, its base, and what differs between them."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from witness.core.change import Change, SubjectKind
from witness.core.errors import WitnessError
from witness.core.paths import HOME, TABLE, TASKS, task_name
from witness.core.text import some
from witness.core.verdicts import Size
from witness.git.editing import without
from witness.git.hunks import line_counts
from witness.git.queries import configured_trunk
from witness.git.repository import GitError, Repository, scratch_index
from witness.git.trees import DIFF, Tree, changed_entries, empty_tree
from witness.git.trunks import Branches, fork_point, trunk_tips


def find_change(
    repo: Repository, kind: SubjectKind | None = None, base: str | None = None, head: str | None = None
) -> Change:
    """Without a kind or a head, the subject is the index if anything is staged, else the work tree."""
    heads = (_commit(repo, head, "--head"),) if head else _heads(repo)
    if head:
        kind, tree = "commit", tree_of(repo, heads[0])
    elif kind == "worktree":
        _refuse_conflicts(repo)  # `git add -A` would take the markers for a resolution.
        tree = _work_tree(repo)
    else:
        tree = staged_tree(repo)
        if kind is None and tree == tree_of(repo, heads[0] if heads else None):
            kind, tree = "worktree", _work_tree(repo)
    trunk, base_commit = _base(repo, heads, base)
    base_tree = tree_of(repo, base_commit)
    return Change(
        kind=kind or "staged",
        tree=tree,
        base_tree=base_tree,
        base=base_commit,
        heads=heads,
        trunk=trunk,
        named_base=base,
        branch=head or repo.branch(),
        paths=tuple(Tree(repo, tree).differences(Tree(repo, base_tree))),
    )


def against_nothing(repo: Repository, change: Change) -> Change:
    """The same subject on an empty base."""
    paths = tuple(Tree(repo, change.tree).entries)
    return replace(change, base=None, base_tree=empty_tree(repo), trunk=None, paths=paths)


def on_base(repo: Repository, change: Change, base: str | None) -> Change:
    """The same subject on this commit, or on an empty base, wherever the trunk has got to."""
    if not base:
        return against_nothing(repo, change)
    base_tree = tree_of(repo, base)
    paths = tuple(Tree(repo, change.tree).differences(Tree(repo, base_tree)))
    return replace(change, base=base, base_tree=base_tree, trunk=None, named_base=base, paths=paths)


def staged_tree(repo: Repository) -> str:
    try:
        return _tree_from_index(repo)
    except GitError:
        _refuse_conflicts(repo)
        raise


def without_tasks(tree: Tree) -> str:
    """Return the tree without task files, or `grep -r NEW_NAME .` would match the claim itself."""
    return without(tree, filter(task_name, tree.under(TASKS)))


def without_home(tree: Tree) -> str:
    """Return the tree as a model's probes see it."""
    return without(tree, tree.under(HOME))


def size_of(repo: Repository, change: Change) -> Size:
    """How much changed, task files aside."""
    counts = line_counts(repo, change.base_tree, change.tree)
    paths = [path for path in counts if not task_name(path)]
    lines = sum(sum(counts[path] or ()) for path in paths)
    areas = {path.partition("/")[0] if "/" in path else "." for path in paths}
    return Size(len(paths), lines, tuple(sorted(areas)))


def task_versions(repo: Repository, change: Change) -> list[tuple[str, str]]:
    """Each version of a task file that was committed since the base, oldest first, as (path, blob)."""
    if not change.base or change.heads == (change.base,):
        return []
    order = ("--reverse", "--topo-order", "--full-history")
    commits = repo.run("rev-list", *order, *change.heads, f"^{change.base}", "--", TASKS)
    flags = ("--stdin", "--root", "--no-commit-id", "--diff-filter=AM")
    fields = repo.fields(*DIFF, *flags, "--", TASKS, stdin=commits)
    return [(path, entry.oid) for path, entry in changed_entries(fields) if entry]


def _refuse_conflicts(repo: Repository) -> None:
    if paths := sorted({line.split("\t", 1)[1] for line in repo.fields("ls-files", "-z", "--unmerged")}):
        raise WitnessError(
            f"the index has unresolved conflicts in {some(paths)}", "resolve them, then: git add"
        )


def _work_tree(repo: Repository) -> str:
    return _tree_from_index(repo, add=True)


def _tree_from_index(repo: Repository, add: bool = False) -> str:
    # Even `write-tree` locks and rewrites the index that it reads, so it gets a copy.
    with scratch_index() as env:
        if repo.index.exists():
            shutil.copy2(repo.index, env["GIT_INDEX_FILE"])  # git spots same-second edits by its mtime.
        if add:
            _add_all(repo, env)
        return _without_table(repo, repo.text("write-tree", env=env))


def _add_all(repo: Repository, env: dict[str, str]) -> None:
    """Stage everything but nested work trees, and special files such as those that a sandbox masks with."""
    untracked = repo.untracked()
    nested = [path for path in untracked if path.endswith("/")]
    try:
        _add_except(repo, nested, env)
    except GitError:
        special = [path for path in (*untracked, *repo.unstaged()) if _is_special(repo.root / path)]
        if not special:
            raise
        _add_except(repo, [*nested, *special], env)


def _add_except(repo: Repository, paths: Sequence[str], env: dict[str, str]) -> None:
    excluded = [f":(exclude,literal){path.rstrip('/')}" for path in paths]
    repo.run("-c", "core.safecrlf=false", "add", "-A", "--", *excluded, env=env)


def _is_special(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir() or path.is_symlink())


@lru_cache(maxsize=2)
def tree_of(repo: Repository, commit: str | None) -> str:
    return _without_table(repo, commit) if commit else empty_tree(repo)


def _without_table(repo: Repository, revision: str) -> str:
    trees = subject_trees(repo, [revision])
    if not trees:
        raise GitError(f"git cannot read the tree of {revision}", "run: git fsck")
    return trees[revision]


def subject_trees(repo: Repository, revisions: Sequence[str]) -> dict[str, str]:
    """Return the tree, less WITNESS.md, of each commit or tree that is here. One call asks for them all."""
    asked = "".join(f"{revision}^{{tree}}\n{revision}:{TABLE}\n" for revision in revisions)
    answers = repo.text("cat-file", "--batch-check=%(objectname)", stdin=asked.encode()).splitlines()
    trees = {}
    for revision, tree, table in zip(revisions, answers[::2], answers[1::2], strict=True):
        if " " not in tree:  # As in `NAME missing`.
            trees[revision] = tree if " " in table else without(Tree(repo, tree), [TABLE])
    return trees


def _heads(repo: Repository) -> tuple[str, ...]:
    head = repo.commit("HEAD")
    if not head and repo.ask("rev-parse", "-q", "--verify", "HEAD"):
        raise WitnessError("HEAD names a commit that git cannot read", "run: git fsck")
    if not head:
        return ()
    merge_head = repo.git_dir / "MERGE_HEAD"
    if merge_head.exists():
        return (head, *merge_head.read_text().split())
    # A pre-merge-commit hook runs before MERGE_HEAD is written, and is told by variables instead.
    return (head, *(name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")))


def _base(repo: Repository, heads: tuple[str, ...], named: str | None) -> tuple[str | None, str | None]:
    """The trunk that was used, and the base commit."""
    if not heads and not named:
        return None, None
    if named:
        tips = {named: _commit(repo, named, "--base")}
    elif configured := configured_trunk(repo):
        tips = Branches(repo).copies(configured)
        if not tips or repo.commit(configured):
            tips[configured] = _commit(repo, configured, "git config witness.trunk")
    else:
        tips = trunk_tips(repo, heads[0])
    if not tips:
        return None, repo.commit("HEAD")
    if named and not heads:
        return named, tips[named]
    trunk, base = fork_point(repo, tips, heads)
    if base:
        return trunk, base
    if repo.ask("rev-parse", "--is-shallow-repository") == "true":
        raise WitnessError(
            f"this clone is too shallow to show where the change left {trunk}", "run: git fetch --unshallow"
        )
    if named:
        raise WitnessError(f"{trunk} shares no history with the change", "name another commit with --base")
    return None, repo.commit("HEAD")  # An orphan branch is its own trunk.


def _commit(repo: Repository, revision: str, source: str) -> str:
    if commit := repo.commit(revision):
        return commit
    raise WitnessError(f"{source} names {revision}, which is no commit here", "fetch it, or fix the name")
