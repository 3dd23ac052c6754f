"""The conditions under which a run's commands execute."""

import threading
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache, cached_property

from witness.core.change import HiddenPaths
from witness.core.own_code import own_code
from witness.core.probes import Problem
from witness.core.text import digest
from witness.git.trees import Tree
from witness.observe import environment, sandboxes
from witness.observe.cache.fingerprint import fingerprint
from witness.observe.context import Contexts
from witness.observe.fence import Fence, find_fence
from witness.observe.sandboxes.hiding import with_hidden_paths
from witness.observe.sandboxes.sandbox import Sandbox

_ONLY_FOR_JUDGING = ("claims", "rules", "strict", "witness", "refuters", "approvers", "agents", "checklists")
"""The policy's settings that no run can notice. Any other, or a new one, is part of the surroundings."""


class Runtime:
    """The sandboxes and environment variables of one run, and the switch that cancels it."""

    def __init__(
        self, trees: Sequence[Tree], contexts: Contexts, profile: str, hidden_paths: HiddenPaths | None
    ) -> None:
        self._trees = trees
        self._root = trees[0].repo.root
        self._contexts = contexts
        self._policy = contexts.policy
        self._wanted_profile = profile
        self._hidden_paths = hidden_paths
        self.variables = cache(self._variables)
        self.surroundings = cache(self._surroundings)

    @cached_property
    def fence(self) -> Fence:
        return find_fence(self._trees, self._policy)

    @property
    def _profile(self) -> str:
        return "sealed" if self.fence.sealed_for else self._wanted_profile

    @cached_property
    def sandbox(self) -> Sandbox | Problem:
        """The sandbox for the commands of claims, or why there is none."""
        return self.fence.around(with_hidden_paths(sandboxes.choose(self._profile), self._hidden_paths))

    @property
    def isolation(self) -> str:
        return "none" if isinstance(self.sandbox, Problem) else self.sandbox.isolation

    @property
    def sandbox_for_apps(self) -> Sandbox | Problem:
        """The sandbox for the app and the author's evidence about it: a private network, if there is one."""
        usual = self.sandbox
        if isinstance(usual, Sandbox) and usual.mounts and isinstance(self._sealed, Sandbox):
            return self._sealed
        return usual

    def seal(self, or_unsealed: bool) -> Sandbox | Problem:
        """Return the sandbox for what a model wrote, or why there is none."""
        if not isinstance(self._sealed, Problem):
            return self._sealed
        if or_unsealed:
            return self.sandbox
        return replace(self._sealed, next=f"{self._sealed.next}; or give the back end `unsealed: true`")

    @cached_property
    def _sealed(self) -> Sandbox | Problem:
        return sandboxes.sealed()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that the policy's own commands get."""
        return environment.with_settings(self.variables("."), self._policy.env)

    @cached_property
    def fingerprint(self) -> str:
        """Of the environment, as it was when this was first asked."""
        policy = self._policy
        folders = [suite.dir for suite in policy.suites]
        return fingerprint(self._root, self._contexts.links, folders, policy.pass_env, policy.env)

    @property
    def cancelled(self) -> threading.Event:
        return self._contexts.cancel

    def cancel(self) -> None:
        """Stop the commands that are running."""
        self._contexts.cancel.set()

    def _surroundings(self) -> str:
        """Return a digest of all that can affect a command besides its tree."""
        policy = self._policy
        names = [field.name for field in fields(policy) if field.name not in _ONLY_FOR_JUDGING]
        settings = {name: repr(getattr(policy, name)) for name in names}
        sandbox = None if isinstance(self.sandbox, Problem) else (self.sandbox.profile, self.isolation)
        return digest(own_code(), str(self._root), settings, sandbox, self.fence.ports, self.fingerprint)

    def _variables(self, folder: str, sealed: bool = False) -> dict[str, str]:
        """Return the variables for a command that starts in this folder, before the policy's `env`."""
        sealed = sealed or self._profile == "sealed"
        common = environment.evidence_environment(self._policy.pass_env, self._policy.links != (), sealed)
        common |= environment.for_older_pnpm(self._root, self._contexts.links)
        return environment.activated(common, self._root, folder, self._contexts.links)
