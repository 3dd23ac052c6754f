"""Recording how a work tree stands, so that a stop can tell what has changed since."""

import os
from contextlib import suppress
from pathlib import Path

from witness.agents.attempt import AGENT
from witness.agents.pinned import blobs_of
from witness.agents.session.state import Mark
from witness.core.errors import WitnessError
from witness.core.text import digest
from witness.git.changes import find_change, tree_of
from witness.git.editing import edited
from witness.git.moves import missing
from witness.git.queries import uncommitted_patch, unmerged_entries
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.ledger.runs import Ledger
from witness.reviews.inputs import read_inputs

_CLOCK_LAG = 0.02
"""File times come from a coarser clock than ours."""


def mark_now(repo: Repository, ledger: Ledger) -> Mark:
    """Return a mark of the present. A broken manifest or a conflict is no error: it may be the job."""
    mark = Mark(head=repo.commit("HEAD"), branch=repo.branch())
    with suppress(WitnessError):
        change = find_change(repo, "worktree")
        mark.tree = change.tree
        mark.uncommitted = uncommitted(repo, change.tree, mark.head)
        inputs = read_inputs(repo, ledger, change, AGENT)
        unfinished = [task for task in inputs.tasks.edited if inputs.tasks.state(task.name) != "finished"]
        mark.held = blobs_of(inputs, unfinished)
    if not mark.tree:
        mark.conflicted = conflicted(repo)
    return mark


def mark_afterwards(repo: Repository, head: str | None, began: float) -> Mark:
    """Return a mark for a work tree that the agent came to in the middle of its turn.

    `head` is its commit as the turn began, if it existed. Files that have not been touched since are as they
    were, and the others are taken to have been as that commit has them.
    """
    if not head or not repo.commit(head):
        return Mark()
    now = Tree(repo, find_change(repo, "worktree").tree)
    committed = Tree(repo, tree_of(repo, head))
    untouched = {}
    for path in now.differences(committed):
        if last_touched(repo.root / path) < began - _CLOCK_LAG:
            untouched[path] = now.entries.get(path)
    tree = edited(committed, untouched)
    return Mark(tree, head, repo.branch(), uncommitted(repo, tree, head))


def mend(mark: Mark, repo: Repository, began: float) -> None:
    """Do without objects that are gone. `git gc` prunes them, and a read-only repository never kept them."""
    gone = missing(repo, [mark.tree, mark.owed_since, *mark.held.values()])
    if mark.tree in gone:
        mark.tree = mark_afterwards(repo, mark.head, began).tree
    if mark.owed_since in gone:
        mark.owed_since = ""
    mark.held = {path: blob for path, blob in mark.held.items() if blob not in gone}


def is_owed(mark: Mark, repo: Repository, tree: str) -> bool:
    """Return whether a work tree still holds the unapproved work that it held at the mark."""
    if mark.owed_since is None or tree == mark.owed_since:
        return False
    if tree == mark.tree:
        return True
    if not (mark.owed_since and mark.tree and tree):
        return repo.branch() == mark.branch
    if repo.branch() != mark.branch and not uncommitted(repo, tree, repo.commit("HEAD")):
        return False
    before = Tree(repo, mark.owed_since)
    written = set(Tree(repo, mark.tree).differences(before))
    return not written.isdisjoint(Tree(repo, tree).differences(before))


def uncommitted(repo: Repository, tree: str, head: str | None) -> str:
    """Return a digest of how a tree differs from a commit, which is empty if it doesn't."""
    work = Tree(repo, tree)
    paths = work.differences(Tree(repo, tree_of(repo, head)))
    if not paths:
        return ""
    return digest([(path, repr(work.entries.get(path))) for path in paths])


def conflicted(repo: Repository) -> str:
    """Return a digest of a work tree that git can make no tree of. It is empty if there is no conflict."""
    unmerged = unmerged_entries(repo)
    if not unmerged:
        return ""
    return digest(uncommitted_patch(repo), unmerged, repo.untracked())


def last_touched(path: Path) -> float:
    """Return when a file last changed. For one that is gone, its folder shows that."""
    while not os.path.lexists(path):
        path = path.parent
    return path.lstat().st_ctime
