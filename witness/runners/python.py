"""What any Python runner needs for the first policy: the projects, their environment and their linters."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from witness.core.claims import Suite
from witness.core.paths import is_venv, join, matches, upwards, within
from witness.git.trees import Tree
from witness.runners import tox, unittest_projects
from witness.runners.starter import Check, Kind, Starter, is_projects_own, projects

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt", "manage.py")
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "mypy.ini")
_MANAGERS = {"uv": "uv.lock", "poetry": "poetry.lock"}
_EXTEND_EXCLUDE = re.compile(r"(?m)^extend[-_]exclude *[=:](.*(?:\n[ \t].*)*)")
# Each check, with its tool's own files, and its section of shared ones.
_LINTERS = (
    (
        Check("ruff", "ruff finds nothing new", "ruff check --no-fix --output-format concise .", Kind.LINT),
        ("ruff.toml", ".ruff.toml"),
        "[tool.ruff",
    ),
    (
        Check("format", "The code is formatted", "ruff format --check .", Kind.FORMAT),
        (),
        "[tool.ruff.format]",
    ),
    (Check("black", "The code is formatted", "black --check . 2>&1", Kind.FORMAT), (), "[tool.black]"),
    (Check("flake8", "flake8 finds nothing new", "flake8", Kind.LINT), (".flake8",), "[flake8]"),
    # Only this plug-in's command is sure to read the section.
    (Check("flake8", "flake8 finds nothing new", "flake8p", Kind.LINT), (), "[tool.flake8]"),
    (
        Check("mypy", "There is no new type error", "mypy .", Kind.TYPES, caches=(".mypy_cache",)),
        ("mypy.ini", ".mypy.ini"),
        "mypy]",
    ),
    (
        Check("pyright", "pyright finds nothing new", "pyright", Kind.TYPES),
        ("pyrightconfig.json",),
        "[tool.pyright]",
    ),
)


def starter(tree: Tree, is_pytest_file: Callable[[str], bool]) -> Starter:
    """Return a pytest or unittest suite for each project that has tests."""
    root = tree.repo.root
    tests = []
    for path in filter(is_projects_own, tree.under(".", ".py")):
        if is_pytest_file(path) or matches(unittest_projects.TEST_FILES, path):
            tests.append(path)
    suites = []
    for folder in _test_folders(tree, tests):
        own = [test for test in tests if within(test, folder)]
        found = unittest_projects.find(tree, folder, own, _venv(root, folder))
        if found:
            place, arguments = found
            suites.append(Suite("unittest", f"{interpreter(root, place)} {arguments}", place))
        elif any(map(is_pytest_file, own)):
            suites.append(Suite("pytest", f"{interpreter(root, folder)} -m pytest", folder))
    environment = _environment(root, suites[0].dir if suites else ".")
    # Tests can import a `src` folder only if the project is installed.
    needs_path = suites and not environment and tree.under("src", ".py")
    variables = {"PYTHONPATH": "src"} if needs_path else {}
    for suite in suites:
        variables.update(tox.variables(tree, suite))
    return Starter(suites, environment=environment, variables=variables)


def checks(tree: Tree, folder: str) -> Iterator[Check]:
    """Yield the linters that the folder has configuration for."""
    shared = "\n".join(tree.text(join(folder, name)) for name in _SHARED_FILES)
    for check, own_files, section in _LINTERS:
        if section in shared or any(join(folder, name) in tree.entries for name in own_files):
            own = [tree.text(join(folder, name)) for name in own_files]
            options = "\n".join([*own, shared]).partition(section)[2].partition("\n[")[0]
            command = check.command
            if check.id == "mypy" and "\nfiles" in options:
                command = "mypy"
            if check.id == "flake8":
                command += _excluding_environments(tree, folder, options)
            yield replace(check, command=tool_prefix(tree.repo.root, folder) + command)


def _excluding_environments(tree: Tree, folder: str, options: str) -> str:
    """Return the flag that keeps flake8 out of installed packages, as it reads no `.gitignore`."""
    names = {".venv", "venv", "node_modules"}
    for project in (folder, *projects(tree, *_PROJECT_FILES)):
        if venv := _venv(tree.repo.root, project):
            names.add(venv.name)
    # The flag takes the place of the project's own setting.
    if setting := _EXTEND_EXCLUDE.search(re.sub(r"#.*", "", options)):
        names.update(re.findall(r"""[^\s,"']+""", setting[1].strip().removeprefix("[").removesuffix("]")))
    return " --extend-exclude " + shlex.quote(",".join(sorted(names)))


def _test_folders(tree: Tree, tests: list[str]) -> list[str]:
    """Return the folders to run the tests from: the outermost projects, and those that stand apart."""
    candidates = list(dict.fromkeys([".", *projects(tree, *_PROJECT_FILES)]))
    holders = {path: [folder for folder in candidates if within(path, folder)] for path in tests}
    with_own_tests = {folders[-1] for folders in holders.values()}
    found = set()
    for folders in holders.values():
        chosen = folders[0]
        for inner in folders[1:]:
            has_own_venv = _venv(tree.repo.root, inner) != _venv(tree.repo.root, chosen)
            if has_own_venv or (chosen not in with_own_tests and _only_holds(tree, chosen, inner)):
                chosen = inner
        found.add(chosen)
    return sorted(found)


def _only_holds(tree: Tree, outer: str, inner: str) -> bool:
    """Return whether a folder leaves it to a project inside it to say how tests run, as a workspace does."""
    if not any(join(outer, name) in tree.entries for name in _PROJECT_FILES):
        return True
    is_package = any(join(inner, name) in tree.entries for name in ("pyproject.toml", "setup.py"))
    return is_package and not unittest_projects.configures_pytest(tree, outer)


def _environment(root: Path, folder: str) -> str | None:
    """Return the name of the folder's package manager, or else of its virtual environment."""
    venv = _venv(root, folder)
    for level in upwards(folder):
        for tool, lock in _MANAGERS.items():
            if (root / level / lock).exists() and shutil.which(tool):
                return tool
        if venv and venv.parent == root / level:
            return venv.name
    return None


def _venv(root: Path, folder: str) -> Path | None:
    """Return the nearest virtual environment in the folder or above it."""
    for level in upwards(folder):
        for child in sorted((root / level).iterdir()):
            if is_venv(child):
                return child
    return None


def _run_prefix(root: Path, folder: str) -> str:
    tool = _environment(root, folder)
    return f"{tool} run " if tool in _MANAGERS else ""


def activation(root: Path, folder: str) -> str:
    """Return what puts an inner folder's environment on PATH. A claim's command gets only the root's."""
    venv = _venv(root, folder)
    if not venv or venv.parent == root or _run_prefix(root, folder):
        return ""
    programs = shlex.quote(os.path.relpath(venv / "bin", root / folder))
    return f'PATH="$PWD"/{programs}:"$PATH" '


def tool_prefix(root: Path, folder: str) -> str:
    """Return what goes before the name of a tool that is installed for the folder's project."""
    return activation(root, folder) + _run_prefix(root, folder)


def interpreter(root: Path, folder: str) -> str:
    """Return the command that starts the folder's Python."""
    python = "python" if _environment(root, folder) or shutil.which("python") else "python3"
    return _run_prefix(root, folder) + python
