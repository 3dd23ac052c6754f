"""Which database each tree gets.

1. The servers start empty.
2. The base's is what `migrate` and then `seed` make of that.
3. Any other tree's is what its own `migrate` makes of the base's, as will happen in production.
4. The database goes with the code: old tests on new code get the change's, new tests on old code the base's.

A tree starts from empty, with `migrate` and `seed`, if the base has no database or a task drops `migrate`.
"""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from witness.core.claims import Policy
from witness.core.probes import ProblemKind
from witness.core.services import MIGRATE
from witness.core.text import digest
from witness.git.changes import without_tasks
from witness.git.trees import Tree, empty_tree
from witness.observe.cache.files import Store
from witness.observe.context import NoContextError
from witness.observe.services.state import State

_MAX_BYTES = 2 << 30
_ADVICE = f"""\
make it work on the tables and rows that the base has; or, if the project starts its history anew, say so:
drops:
  - claim: {MIGRATE}
    why:"""

Make = Callable[[Tree, State | None, tuple[str, ...]], State]
"""Runs the named steps of the policy on a tree, from a state, and returns the state that they leave."""


@dataclass(frozen=True)
class _Made:
    state: State | None = None
    failure: NoContextError | None = None


class Databases:
    def __init__(
        self,
        subject: Tree,
        base: Tree | None,
        policy: Policy,
        make: Make,
        key: Callable[[], str],
        fresh: bool,
    ) -> None:
        self.from_empty = False
        """A task drops `migrate`."""
        self._subject = subject
        self._base = base if base and base.entries else None
        self._steps = tuple(step for step in ("migrate", "seed") if getattr(policy, step))
        self._has_servers = any(service.use for service in policy.services)
        self._make = make
        self._key = key
        self._fresh = fresh
        self._store = Store(subject.repo.root, "databases", _MAX_BYTES)
        self._code_of: dict[str, Tree] = {}
        self._made: dict[str, _Made] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._bare: dict[str, Tree] = {}

    def lineage(self) -> str:
        """Return what a tree's database depends on, besides the tree and the surroundings."""
        if not (self._steps and self._base):
            return ""
        return digest(self._without_tasks(self._base).oid, self.from_empty)

    def has_code_of(self, tree: str, other: Tree) -> None:
        """Note that a tree differs from another only in its tests."""
        if self._steps and not self._is_main(Tree(other.repo, tree)):
            self._code_of[tree] = self._code_of.get(other.oid, other)

    def of(self, tree: Tree) -> State | None:
        """Return the tree's database, or raise why it has none."""
        tree = self._code_of.get(tree.oid, tree)
        if not (self._steps and tree.entries):
            return self._empty()
        made = self._made_for(tree)
        if not made.failure:
            return made.state
        # The change may be what mends the base's migration, or what adds the first.
        if self._is_base(tree) and not self.is_subject(tree) and _is_of_the_code(made.failure):
            return self._empty()
        raise self._blamed(made.failure)

    def require(self, tree: Tree) -> None:
        """Raise unless `migrate` and `seed` give the tree a database."""
        failure = self._made_for(tree).failure
        if failure and _is_of_the_code(failure) and self._starts_from_the_base(tree):
            raise NoContextError(replace(failure.problem, next=_ADVICE), failure.output, failure.location)
        if not failure and "seed" in self._steps:
            # The tree will be a base, and this is the state that is saved for that.
            failure = self._once(tree, self._steps, self._empty).failure
        if failure:
            raise self._blamed(failure)

    def _starts_from_the_base(self, tree: Tree) -> bool:
        if not self._base or self.from_empty or self._is_base(tree):
            return False
        return not self._made_for(self._base).failure

    def _blamed(self, failure: NoContextError) -> NoContextError:
        """What fails on the base too is not the change's doing."""
        on_base = self._base and self._made_for(self._base).failure
        if not (on_base and _is_of_the_code(failure)):
            return failure
        cause = f"{failure.problem.cause}, and the base gets no database either"
        problem = replace(failure.problem, cause=cause, not_checked=True)
        return NoContextError(problem, failure.output, failure.location)

    def _made_for(self, tree: Tree) -> _Made:
        if self._is_base(tree) or self.from_empty or not self._base:
            return self._once(tree, self._steps, self._empty)
        base = self._made_for(self._base)
        if base.failure:
            return self._once(tree, self._steps, self._empty) if _is_of_the_code(base.failure) else base
        if "migrate" not in self._steps:
            return base
        made = self._once(tree, ("migrate",), lambda: base.state, self.lineage())
        if made.failure and not self.is_subject(tree):  # It may be a commit from before the base.
            return self._once(tree, self._steps, self._empty)
        return made

    def _empty(self) -> State | None:
        if not self._has_servers:
            return None
        made = self._once(Tree(self._subject.repo, empty_tree(self._subject.repo)), (), lambda: None)
        if made.failure:
            raise made.failure
        return made.state

    def _once(
        self, tree: Tree, steps: tuple[str, ...], start: Callable[[], State | None], lineage: str = ""
    ) -> _Made:
        """A state that was made is saved for later checks. A failure never is."""
        key = digest(self._key(), self._without_tasks(tree).oid, steps, lineage)
        is_kept = self._is_main(tree) or not steps  # An audit has too many trees to keep each one's.
        with self._locks[key]:
            if key in self._made:
                return self._made[key]
            try:
                made = _Made(self._saved(key) or self._make_and_save(tree, start(), steps, key, is_kept))
            except NoContextError as error:
                made = _Made(failure=error)
            if is_kept or made.failure:
                self._made[key] = made
            return made

    def _make_and_save(
        self, tree: Tree, start: State | None, steps: tuple[str, ...], key: str, is_kept: bool
    ) -> State:
        state = self._make(tree, start, steps)
        if is_kept:
            self._store.write(key, state.write_to)
        return state

    def _saved(self, key: str) -> State | None:
        if self._fresh:
            return None
        with self._store.reading(key) as file:
            if not file:
                return None
            state = State()
            state.read_from(file)
            return state

    def _is_main(self, tree: Tree) -> bool:
        return self._is_base(tree) or self.is_subject(tree)

    def _is_base(self, tree: Tree) -> bool:
        return self._base is not None and self._has_same_files(tree, self._base)

    def is_subject(self, tree: Tree) -> bool:
        return self._has_same_files(tree, self._subject)

    def _has_same_files(self, one: Tree, other: Tree) -> bool:
        return self._without_tasks(one).oid == self._without_tasks(other).oid

    def _without_tasks(self, tree: Tree) -> Tree:
        if tree.oid not in self._bare:
            self._bare[tree.oid] = Tree(tree.repo, without_tasks(tree))
        return self._bare[tree.oid]


def _is_of_the_code(failure: NoContextError) -> bool:
    """Return whether the command ran to its end and failed. A time-out may not happen again."""
    return failure.problem.kind is ProblemKind.MIGRATION
