"""The build that a package's tests need, for the first policy. A snapshot has no ignored output."""

import json
import re
from collections.abc import Iterator
from typing import Any

from witness.core.claims import Suite
from witness.core.paths import folders_of, join, within
from witness.git.trees import Tree
from witness.runners.javascript import package
from witness.runners.javascript.detect import SCRIPT_TEST
from witness.source import shell

_BUILD_SCRIPT = re.compile(r"(build|compile)(:[\w:.-]+)?")
_BUILDS = re.compile(r"\b(build|compile|tsc)\b")
_CALL = re.compile(r"(?:cross-env )?(?:\w+=\S* )*(?:p?npm|yarn)(?: run)? ([\w:.-]+)")
_OUTPUT_FOLDERS = ("dist", "build", "lib")
_BUILD_ALL = {
    "npm": "npm run build --workspaces --if-present",
    "pnpm": "pnpm --recursive run build",
    "yarn": "yarn workspaces run build",
}


def split_test_script(suite: Suite, tree: Tree) -> tuple[str, str] | None:
    """Return the build and the runner's command, if the `test` script is only those and linters."""
    parsed = package.at(suite.dir, tree.read)
    manager = package.manager(suite.dir, tree.entries)
    steps = package.test_steps(parsed)
    running = [step for step in steps if package.STARTS[suite.runner].search(package.expanded(step, parsed))]
    if len(running) != 1:
        return None
    position = steps.index(running[0])
    scripts = package.table(parsed, "scripts")
    before = list(_without_linters(steps[:position], scripts))
    after = list(_without_linters(steps[position + 1 :], scripts))
    if after or not before or not all(map(_BUILD_SCRIPT.fullmatch, before)):
        return None
    return " && ".join(f"{manager} run {name}" for name in dict.fromkeys(before)), running[0]


def own_build(suite: Suite, tree: Tree) -> str | None:
    """Return the package's build, if its tests import output that their command does not make."""
    parsed = package.at(suite.dir, tree.read)
    if "build" not in package.table(parsed, "scripts") or _builds_itself(suite, parsed):
        return None
    tracked = folders_of(tree.under(suite.dir))
    outputs = [name for name in _OUTPUT_FOLDERS if join(suite.dir, name) not in tracked]
    if not outputs:
        return None
    importers = tree.search([rf"""(from|import|require)[ (]*["'](\.\./)+({"|".join(outputs)})[/"']"""])
    if any(within(path, suite.dir) and SCRIPT_TEST.search(path) for path in importers):
        return f"{package.manager(suite.dir, tree.entries)} run build"
    return None


def workspace_build(tree: Tree, workspace: str, members: list[str], suites: list[Suite]) -> str | None:
    """Return what builds a workspace, if its tests start with a build or import a sibling's output."""
    parsed = package.at(workspace, tree.read)
    inside = [suite for suite in suites if within(suite.dir, workspace)]
    if all(suite.dir == workspace and _builds_itself(suite, parsed) for suite in inside):
        return None
    scripts = package.table(parsed, "scripts")
    manager = package.manager(workspace, tree.entries)
    pretest = scripts.get("pretest", "")
    if pretest == f"{manager} run build":  # By this name it is known to need no claim of its own.
        return pretest
    if _BUILDS.search(pretest):
        return f"{manager} run pretest"
    if not _imports_output(tree, members):
        return None
    return f"{manager} run build" if "build" in scripts else _BUILD_ALL[manager]


def _without_linters(steps: list[str], scripts: dict[str, str]) -> Iterator[str]:
    """Yield the name of each build script that the steps come to, and each other step that is no linter."""
    for step in steps:
        call = _CALL.fullmatch(step)
        if call and call[1] in scripts:
            if _BUILD_SCRIPT.fullmatch(call[1]):
                yield call[1]
            else:
                others = {name: text for name, text in scripts.items() if name != call[1]}
                yield from _without_linters(shell.steps_of(scripts[call[1]]), others)
        elif not package.LINTER.fullmatch(step):
            yield step


def _builds_itself(suite: Suite, parsed: dict[str, Any]) -> bool:
    command = suite.command or ""
    if command.endswith(" test"):
        command += " && npm run pretest"
    return bool(_BUILDS.search(package.expanded(command, parsed)))


def _imports_output(tree: Tree, members: list[str]) -> bool:
    """Return whether a member depends on one that has a build, and an entry point which is not tracked."""
    packages = {folder: package.at(folder, tree.read) for folder in members}
    needed: set[str] = set()
    for parsed in packages.values():
        for key in ("dependencies", "devDependencies", "peerDependencies"):
            needed.update(package.table(parsed, key))
    for folder, parsed in packages.items():
        if str(parsed.get("name")) in needed and "build" in package.table(parsed, "scripts"):
            entry_points = json.dumps([parsed.get(key) for key in ("main", "module", "exports")])
            files = re.findall(r'"([^"*]+\.[cm]?js)"', entry_points)
            if any(join(folder, file) not in tree.entries for file in files):
                return True
    return False
