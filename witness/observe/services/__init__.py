"""Opening a tree with its services: its own databases, and the app itself for evidence that needs it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path

from witness.core.probes import Migrate, Output, StartApp
from witness.core.services import has_app, needs_app
from witness.core.text import decode, digest
from witness.git.changes import tree_of
from witness.git.trees import Tree
from witness.observe.context import BuildError, Contexts, NoContextError
from witness.observe.runtime import Runtime
from witness.observe.services import migrating
from witness.observe.services.app import App
from witness.observe.services.databases import Databases
from witness.observe.services.opening import Need, Opener
from witness.observe.services.state import State
from witness.runners.commands import named_by

__all__ = ["App", "Need", "Services"]


class Services:
    def __init__(
        self,
        subject: Tree,
        base: str | None,
        tree: Callable[[str], Tree],
        contexts: Contexts,
        runtime: Runtime,
        mask: Callable[[str], str],
        fresh: bool,
    ) -> None:
        self._policy = policy = contexts.policy
        self._subject = subject
        self._runtime = runtime
        self._opener = Opener(subject.repo.root, tree, contexts, runtime, mask)
        self._shared: dict[Need, tuple[App, ExitStack]] = {}
        self._sharing: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._today = date.today()
        base_tree = tree(tree_of(subject.repo, base)) if policy.migrate or policy.seed else None
        self.databases = Databases(subject, base_tree, policy, self._migrated, self._state_key, fresh)

    @property
    def key(self) -> str:
        """What services add to the key of a saved result, beyond what the policy says of them."""
        return digest(self._installed, self.databases.lineage())

    def is_app_named_by(self, command: str, folder: str = ".") -> bool:
        """Return whether a command names the app, itself or in a script of the change that it runs."""
        if not has_app(self._policy):
            return False
        texts = [command]
        for path in named_by(command, folder):
            texts.append(decode(self._subject.skim(path) or b""))
        return needs_app(self._policy, "\n".join(texts))

    def attempt(self, probe: StartApp | Migrate) -> Output:
        try:
            if isinstance(probe, Migrate):
                self.databases.require(self._opener.tree(probe.tree))
                return Output(exit=0)
            with self.app(probe.tree):
                return Output(exit=0, with_app=True)
        except NoContextError as error:
            return error.as_output()

    def app(
        self,
        tree: str,
        by_model: bool = False,
        shared: bool = False,
        unsealed: bool = False,
        readable: tuple[Path, ...] = (),
    ) -> AbstractContextManager[App]:
        """Open a tree with all its services running."""
        need = Need(tree, with_app=True, by_model=by_model, unsealed=unsealed, readable=tuple(readable))
        return self.shared(need) if shared else self.open(need)

    @contextmanager
    def open(self, need: Need) -> Iterator[App]:
        """Open a tree from its prepared state. An empty directory gets only unused addresses."""
        opener = self._opener
        tree, sandbox = opener.tree(need.tree), opener.sandbox_for(need)
        if not tree.entries:
            with opener.open(replace(need, with_app=False), sandbox) as app:
                yield app
            return
        opener.require_programs()
        state = self.databases.of(tree)
        with opener.open(need, sandbox) as app:
            migrating.restore(opener, state, app, tree)
            for service in self._policy.services:
                if service.use:
                    app.start_server(service)
                elif need.with_app:
                    app.start_app(
                        service, opener.own_variables(service, need, app.context), self._policy.timeout
                    )
            app.begin_use()
            yield app

    @contextmanager
    def shared(self, need: Need) -> Iterator[App]:
        """Like `open`, but the services keep running for the next probe that shares, until `close`."""
        # On the machine's own network, the other tree's app needs a fixed port too.
        if self._opener.fixed_ports and not self._opener.sandbox_for(need).has_own_network:
            with self.open(need) as app:
                yield app
            return
        with self._sharing[need.tree]:
            need = self._running_for(need) or need
            if need not in self._shared:
                stack = ExitStack()
                self._shared[need] = stack.enter_context(self.open(need)), stack
            app, stack = self._shared[need]
            app.begin_use()
            try:
                yield app
            except BaseException:
                app.spoil()
                raise
            finally:
                app.is_used = True
                if not app.is_sound:
                    self._shared.pop(need, None)
                    stack.close()

    def close(self) -> None:
        """End the services that probes have shared."""
        with ExitStack() as stacks:
            while self._shared:
                _, (_, stack) = self._shared.popitem()
                stacks.push(stack)

    def _running_for(self, need: Need) -> Need | None:
        """Return the need of a shared start that has all that this one asks for."""
        for other in list(self._shared):
            if replace(other, readable=need.readable) == need and set(need.readable) <= set(other.readable):
                return other
        return None

    def _migrated(self, tree: Tree, start: State | None, steps: tuple[str, ...]) -> State:
        try:
            return migrating.migrated(self._opener, tree, start, steps, built=True)
        except BuildError:
            if self.databases.is_subject(tree):
                raise
            return migrating.migrated(self._opener, tree, start, steps, built=False)

    @cached_property
    def _installed(self) -> list[tuple[str, int, int]]:
        found = [(str(program), program.stat()) for program in self._opener.programs.values() if program]
        return [(name, status.st_size, status.st_mtime_ns) for name, status in found]

    def _state_key(self) -> str:
        """A state lasts a day, as `seed` may write rows for today."""
        return digest(self._runtime.surroundings(), self._installed, self._opener.password, str(self._today))
