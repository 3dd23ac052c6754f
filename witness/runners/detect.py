"""Which runner a suite needs, where the policy does not say, and whether it has any test yet."""

from collections.abc import Iterable

from witness.core.claims import Suite
from witness.git.trees import Tree
from witness.runners import RUNNERS
from witness.runners.base import Clue, Runner
from witness.runners.javascript import package

_DEFINES_A_TEST = (
    r"^ *(async )?def test",
    r"^[[:space:]]*(it|test)[ .(]",
    r"^func Test",
    r"#\[(tokio::)?test",
    "@Test",
)


def has_tests(tree: Tree, suites: Iterable[Suite]) -> bool:
    """Say whether a suite has a file that defines a test. A framework's empty `tests.py` defines none."""
    defining = tree.search(_DEFINES_A_TEST)
    for suite in suites:
        runner = RUNNERS[suite.runner]
        is_test = runner.layout(suite, tree, tree).is_test
        # Rust keeps its tests among the source.
        if any(is_test(path) or (path.endswith(".rs") and runner.owns(path)) for path in defining):
            return True
    return False


def detect(trees: Iterable[Tree], folder: str, command: str | None) -> str:
    """Return the name of the runner that the first tree with any clue points to, or else the default."""
    for tree in trees:
        runner = _started_by(command, tree, folder) if command else None
        runner = runner or _suggested_by_files(_candidates(command or ""), tree, folder)
        if runner:
            return runner.name
    return Suite().runner


def _started_by(command: str, tree: Tree, folder: str) -> Runner | None:
    # A package script may start a runner of any language.
    with_scripts = package.expanded(command, package.at(folder, tree.read))
    for runner in RUNNERS.values():
        if runner.started_by and runner.started_by.search(with_scripts):
            return runner
    return None


def _candidates(command: str) -> list[Runner]:
    """Return the runners whose package manager the command uses, or else all."""
    runners = list(RUNNERS.values())
    launched = [runner for runner in runners if runner.launched_by and runner.launched_by.match(command)]
    return launched or runners


def _suggested_by_files(runners: list[Runner], tree: Tree, folder: str) -> Runner | None:
    best, best_clue = None, Clue.NONE
    for runner in runners:
        clue = runner.detect(tree, folder)
        if clue > best_clue:
            best, best_clue = runner, clue
        if clue == Clue.STRONG:
            break
    return best
