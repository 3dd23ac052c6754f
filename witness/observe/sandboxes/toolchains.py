"""The folders that a sealed process needs in order to run the user's tools, and nothing around them."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from witness.core.paths import is_venv, outermost
from witness.observe.links import source_of
from witness.observe.sandboxes.sandbox import Cell

_IN_HOME = (
    ".local/lib",
    ".local/pipx/venvs",
    ".local/share/pipx/venvs",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".cargo/registry",
    ".rustup",
    "go/pkg/mod",
)
_VARIABLES = ("JAVA_HOME", "GOROOT", "RUSTUP_HOME", "DOTNET_ROOT", "CONDA_PREFIX")


def toolchains(cell: Cell) -> list[Path]:
    home = Path(cell.env.get("HOME", "/"))
    entries = [Path(entry) for entry in cell.env["PATH"].split(os.pathsep) if os.path.isabs(entry)]
    entries += [source_of(cell.work_tree, link) / "bin" for link in cell.links]
    found = {folder for entry in entries for folder in _needed_by(entry, home)}
    found |= {home / path for path in _IN_HOME}
    found |= {Path(cell.env[name]) for name in _VARIABLES if name in cell.env}
    found.update(cell.readable)
    found.update(_alternates(cell.objects) if cell.objects else ())
    usable = {
        path
        for path in found
        if path.is_absolute()
        and os.path.exists(path)
        and not home.is_relative_to(path)
        and not cell.work_tree.is_relative_to(path)
        and not path.is_relative_to(cell.work_tree)
    }
    return outermost(usable)


def own_python() -> list[Path]:
    """Return the folders that witness's own Python needs."""
    python = Path(sys.executable)
    folders = {Path(sys.prefix), Path(sys.base_prefix), *map(Path, _hops(python))}
    return outermost({*folders, *_installation(python.parent, Path.home())})


def _alternates(objects: Path, depth: int = 5) -> Iterator[Path]:
    """The stores that a `--shared` or `--reference` clone borrows from, as deep as git follows them."""
    with suppress(OSError):
        for line in (objects / "info/alternates").read_bytes().splitlines() if depth else ():
            if line.startswith(b"/"):
                yield (store := Path(os.fsdecode(line)))
                yield from _alternates(store, depth - 1)


@cache
def _needed_by(entry: Path, home: Path) -> frozenset[Path]:
    """For a folder on PATH: its installation, and those of the programs that it only links to."""
    found = set(_installation(entry, home))
    for folder, names in _linked_from(os.path.realpath(entry)).items():
        if folder == entry:
            continue
        # A script that is linked from someone's clone brings only itself.
        installed = folder.name == "bin" and not os.path.exists(folder.parent / ".git")
        with suppress(OSError):
            found.update(_installation(folder, home) if installed else map(folder.joinpath, names))
    return frozenset(found)


@cache
def _linked_from(entry: str) -> dict[Path, set[str]]:
    """Return the names that a folder's programs link to, by their folders. A system has a thousand links."""
    names = defaultdict(set)
    with suppress(OSError):
        for program in list(os.scandir(entry)):
            for hop in _hops(program.path) if program.is_symlink() else ():
                folder, name = os.path.split(hop)
                names[folder].add(name)
    return {Path(folder): names[folder] for folder in names}


def _installation(folder: Path, home: Path) -> Iterator[Path]:
    yield folder
    prefix = folder.parent
    # `~/.local` and `~/.cargo` hold credentials beside their `bin`; an installation's own prefix does not.
    whole = folder.name == "bin" and os.path.isdir(prefix / "lib") and prefix != home / ".local"
    if whole or folder.name == "shims":
        yield prefix
    if folder.name == "bin" and is_venv(prefix):
        yield prefix.resolve()  # Its scripts name the place where it was made.
        named = re.findall(r"(?m)^home *= *(/.*)$", (prefix / "pyvenv.cfg").read_text(errors="replace"))
        for python in (*map(Path, _hops(folder / "python")), *(Path(path, "python") for path in named)):
            if not is_venv(python.parent.parent):
                yield from _installation(python.parent, home)


def _hops(program: str | Path) -> Iterator[str]:
    """Each step of a link has to be there, not only its end."""
    if os.path.islink(program) and os.path.isfile(program) and os.access(program, os.X_OK):
        yield os.path.realpath(program)
        while os.path.islink(program):
            folder = os.path.realpath(os.path.dirname(program))
            program = os.path.normpath(os.path.join(folder, os.readlink(program)))
            yield program
