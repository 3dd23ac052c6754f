"""Searches of a whole tree that every check repeats. Each reads only the files changed since the last."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress

from witness.core.own_code import own_code
from witness.core.text import digest
from witness.git.editing import edited
from witness.git.repository import GitError
from witness.git.trees import Tree, empty_tree
from witness.observe.cache.files import Store

_MAX_BYTES = 16 << 20
_MAX_CHANGED = 500
"""Beyond this, making a tree of the changed files saves little."""


def search_again(tree: Tree, name: str, find: Callable[[Tree], Iterable[str]]) -> list[str]:
    """Return the paths that `find` yields for a tree. It must judge each by its path and content alone."""
    store = Store(tree.repo.root, "searches", _MAX_BYTES)
    key = digest(own_code(), str(tree.repo.common_dir), name)
    found, unread = _from_last_search(store, key, tree) or ([], tree)
    if unread:
        found = sorted([*found, *find(unread)])
        store.write(key, lambda file: file.write(json.dumps([tree.oid, found]).encode()))
    return found


def _from_last_search(store: Store, key: str, tree: Tree) -> tuple[list[str], Tree | None] | None:
    """Return the paths that still count as found, and a tree of the files that have to be read."""
    with store.reading(key) as file, suppress(GitError):  # git may have pruned the last tree.
        if not file:
            return None
        last_tree, found = json.load(file)
        changed = set() if last_tree == tree.oid else set(tree.differences(Tree(tree.repo, last_tree)))
        if len(changed) > _MAX_CHANGED:
            return None
        standing = [path for path in found if path not in changed]
        files = {path: tree.entries[path] for path in changed if path in tree.entries}
        if not files:
            return standing, None
        return standing, Tree(tree.repo, edited(Tree(tree.repo, empty_tree(tree.repo)), files))
    return None
