"""A task's failed attempts, and what their author made of them."""

from contextlib import suppress
from pathlib import Path

from witness.core.verdicts import Run
from witness.ledger.runs import Ledger

_LOOK_BACK = 100
_MOST_RECALLED = 3


def failures_before(ledger: Ledger, run: Run) -> list[Run]:
    """Return the latest failed attempts at the same work since it last passed, oldest first."""
    found: list[Run] = []
    last_tree = run.tree
    for earlier in ledger.latest(_LOOK_BACK):
        if earlier.id == run.id or not _is_same_work(earlier, run):
            continue
        if earlier.passed and not earlier.partial:
            break
        if not earlier.passed and earlier.tree != last_tree:  # Checking one tree twice is one attempt.
            found.append(earlier)
            last_tree = earlier.tree
    return found[:_MOST_RECALLED][::-1]


def has_approved(ledger: Ledger, tree: str) -> bool:
    """Whether the latest full run on a change that led to this tree passed."""
    for run in ledger.latest(_LOOK_BACK):
        judged_something = run.size.files or _tasks(run)
        if run.tree == tree and not run.partial and judged_something:
            return run.passed
    return False


class Reflections:
    """Agents' remarks on their failures. They are kept apart from runs, so no report or model gets one."""

    def __init__(self, ledger: Ledger) -> None:
        self._folder: Path = ledger.store.path.with_name("reflections")

    def keep(self, tree: str, text: str) -> None:
        with suppress(OSError):  # Memory is a help, and never a reason to fail.
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / tree).write_text(text, encoding="utf-8", errors="replace")

    def on(self, tree: str) -> str:
        try:
            return (self._folder / tree).read_text(encoding="utf-8", errors="replace")
        except OSError:
            return ""

    def delete_all(self) -> int:
        """Delete every reflection, and return how many there were."""
        files = list(self._folder.glob("*"))
        for file in files:
            file.unlink(missing_ok=True)
        return len(files)


def _is_same_work(one: Run, other: Run) -> bool:
    if _tasks(one) and _tasks(other):
        return bool(_tasks(one) & _tasks(other))
    return (one.base, one.branch) == (other.base, other.branch)


def _tasks(run: Run) -> set[str]:
    return {row.task for row in run.rows if row.task}
