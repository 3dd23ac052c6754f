"""Making a folder hold exactly one tree."""

import os
import stat
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from witness.core.paths import folders_of
from witness.core.text import digest
from witness.git.large import STREAMING
from witness.git.repository import GitError
from witness.git.trees import SUBMODULE, Tree
from witness.system.folders import is_plain, remove

_GRAIN_NS = 2 * 10**9
_MAX_TICK_MS = 12
_SETTINGS = (
    "submodule.recurse=false",  # Otherwise the real submodule's core.worktree is repointed.
    "core.sparseCheckout=false",
    # The hook and CI must see the same files.
    "core.autocrlf=false",
    "core.eol=lf",
    "core.symlinks=true",
    # Whatever the user's settings, notice every file that the last probe altered.
    "core.trustctime=true",
    "core.checkStat=default",
    "core.ignoreStat=false",
    "core.fileMode=true",
)


def check_out(tree: Tree, target: Path, indexes: Path, prefix: str = "") -> Path:
    """Rewrite only what differs from the folder's last use. Returns the private index that describes it."""
    attributes = [(path, tree.entries[path]) for path in tree.under(".", ".gitattributes")]
    index = indexes / digest(prefix)
    stamp = index.with_suffix(".attributes")
    # Attributes decide how a blob is written, and git would not rewrite the files that they affect.
    if not (is_plain(index) and is_plain(stamp)) or stamp.read_bytes() != digest(attributes).encode():
        for stale in (target, index, stamp):
            remove(stale)
        stamp.write_bytes(digest(attributes).encode())
    remove(index.with_suffix(".lock"))
    try:
        _update(tree, target, index)
    except (GitError, OSError):  # A damaged snapshot is only a cache.
        remove(target)
        remove(index)
        _update(tree, target, index)
    for path in [path for path, entry in tree.entries.items() if entry.mode == SUBMODULE]:
        if inner := _submodule(tree, path):
            check_out(inner, target / path, indexes, f"{prefix}{path}/")
        else:
            remove(target / path)
            (target / path).mkdir()
    return index


def _submodule(tree: Tree, path: str) -> Tree | None:
    """None for one that was never fetched, which a checkout leaves empty too."""
    oid, initialised = tree.entries[path].oid, tree.repo.submodule(path)
    if initialised and initialised.commit(oid):
        return Tree(initialised, oid)
    listed = tree.repo.ask("config", "-z", f"--blob={tree.oid}:.gitmodules", "--get-regexp", r"\.path$")
    for key, _, value in (setting.partition("\n") for setting in (listed or "").split("\0")):
        name = key.removeprefix("submodule.").removesuffix(".path")
        for stored in tree.repo.stored_submodules(name) if value == path else ():
            if stored.commit(oid):
                return Tree(stored, oid)
    if initialised:
        raise GitError(f"submodule {path} lacks commit {oid[:12]}", f"run: git -C {path} fetch")
    return None


def _update(tree: Tree, target: Path, index: Path) -> None:
    if target.is_symlink():
        target.unlink()
    target.mkdir(exist_ok=True)
    since = index.stat().st_mtime_ns if index.exists() else 0
    _sweep(str(target), "", tree.entries, folders_of(tree.entries), since)
    settings = [flag for setting in _SETTINGS for flag in ("-c", setting)]
    env = {"GIT_WORK_TREE": str(target), "GIT_INDEX_FILE": str(index)}
    tree.repo.run(*settings, *STREAMING, "read-tree", "--reset", "-u", tree.oid, env=env)
    _date_after_its_files(index)


def _date_after_its_files(index: Path) -> None:
    """Give the index a later time than the files that git has just written.

    The clock for files moves in steps. A file with the index's own time counts as altered, so it would be
    written anew for each probe, and compiled anew too.
    """
    written = index.stat().st_mtime_ns
    for _ in range(_MAX_TICK_MS):
        os.utime(index)
        if index.stat().st_mtime_ns > written:
            return
        time.sleep(0.001)


def _sweep(folder: str, prefix: str, files: Container[str], folders: Container[str], since: int) -> None:
    """Delete all that the tree lacks. `git clean` would spare nested `.git`s, sockets and locked folders."""
    status = os.stat(folder)
    if stat.S_IMODE(status.st_mode) != 0o755:
        with suppress(PermissionError):
            os.chmod(folder, 0o755)
    # A quiet folder has gained nothing since it was last swept. git writes a file by making it anew, so each
    # one there is old enough for git to see an edit.
    is_quiet = status.st_ctime_ns < since - _GRAIN_NS
    if is_quiet and status.st_nlink == 2:  # Each folder in it would add a link.
        return
    names = os.listdir(folder)
    if is_quiet:
        names = [name for name in names if prefix + name not in files]
    for name in names:
        path, place = prefix + name, f"{folder}/{name}"
        found = os.lstat(place)
        if path in folders and stat.S_ISDIR(found.st_mode):
            _sweep(place, f"{path}/", files, folders, since)
        elif path not in files:
            remove(Path(place))
        elif stat.S_ISREG(found.st_mode) and found.st_ctime_ns >= since:
            os.unlink(place)  # git counts whole seconds, and of the permissions sees only one bit.
