"""The observer that answers from earlier checks where it can, and saves what later ones may use.

A failure may come from outside, as from a database that is down, so it is not trusted later:

- A pass is saved at once. A failure on the change's code cancels the passes of that suite or command.
- No failure on the change's code is saved.
- A run of the base's whole suite is saved with its failed tests, to spare the others. A judge that would
  excuse or confirm anything by such a failure asks for that test `afresh`.
- A control, which is the change's evidence on the old code, is meant to fail. It is saved only if the change
  is approved and nothing failed on it. That shows that all else was in order, and the old code was the cause.
- Of a model's scripts, only such controls are saved, and only those that need a start of the base's app.
"""

import threading
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

from witness.core.change import HiddenPaths
from witness.core.claims import Policy
from witness.core.model_probes import BROWSER
from witness.core.pages import Crawl, Crawled
from witness.core.probes import Output, Probe, RunCommand, RunScript, RunTests, ScriptRun, Sides, TestRun
from witness.core.services import needs_app
from witness.core.text import digest
from witness.git.changes import tree_of, without_home, without_tasks
from witness.git.trees import Tree
from witness.observe.browser.saved import SavedCrawls, shows_no_page
from witness.observe.cache.entries import Entries, Observation, Savable
from witness.observe.executor import Executor


class SavingExecutor(Executor):
    """With `fresh`, it uses nothing that was saved, and still saves and cancels."""

    def __init__(
        self,
        subject: Tree,
        base: str | None,
        policy: Policy,
        profile: str,
        hidden_paths: HiddenPaths | None = None,
        fresh: bool = False,
    ) -> None:
        super().__init__(subject, base, policy, profile, hidden_paths, fresh)
        self.reused: list[Savable] = []
        """The probes that a saved observation has answered."""
        self.reused_crawls: list[Crawl] = []
        self._fresh = fresh
        self._old_code_trees: set[str] = set()
        self._probes: list[Savable] = []
        self._failed_families: set[str] = set()
        """The suites and commands that have failed on the change's code."""
        self._controls: dict[str, bytes] = {}
        """What waits for the approval, by key."""
        self._saving = threading.Lock()

    def settle(self, approved: bool, failed_commands: Collection[str] = ()) -> None:
        """Save or cancel what had to wait for the verdicts.

        Only a judge knows whether a command passed, since its claim says what to expect.
        """
        if approved and not self._failed_families:
            for key, content in self._controls.items():
                self._entries.save(key, content)
        for probe in self._probes:
            if isinstance(probe, RunCommand) and probe.command in failed_commands:
                self._entries.cancel(probe)

    def has_old_code(self, probe: Savable) -> bool:
        """Say whether the probe runs the base's code, with its own tests or the change's."""
        if isinstance(probe, RunScript):  # A model's script is not shown witness's own folder.
            return probe.tree == without_home(self._base_tree) != without_home(self._subject)
        if self._is_subject(probe.tree):
            return False
        return probe.tree in (None, self._base_tree.oid, *self._old_code_trees)

    def _execute(self, probe: Probe[Any]) -> object:
        if isinstance(probe, Crawl) and not probe.only:
            return self._whole_crawl(probe)
        if isinstance(probe, RunCommand | RunTests):
            return self._saved_or_new(probe)
        if isinstance(probe, RunScript) and self._starts_the_old_app(probe):
            return self._saved_or_new(probe)
        seen = super()._execute(probe)
        if isinstance(seen, Sides):
            with self._saving:
                self._old_code_trees.add(seen.old_code)
        return seen

    def _starts_the_old_app(self, probe: RunScript) -> bool:
        uses_app = probe.interpreter == BROWSER or needs_app(self._policy, probe.script)
        return uses_app and self.has_old_code(probe)

    def _saved_or_new(self, probe: Savable) -> Observation:
        with self._saving:
            self._probes.append(probe)
            saved = self._find(probe)
            if saved:
                self.reused.append(probe)
                return saved
        observation = cast(Observation, super()._execute(probe))
        with self._saving:
            self._save(probe, observation)
        return observation

    def _whole_crawl(self, probe: Crawl) -> Crawled:
        crawls = SavedCrawls(self._repo.root, self._surroundings)
        is_of_base = probe.known is None
        may_reuse = is_of_base and not self._fresh
        saved = crawls.find(probe) if may_reuse else None
        if saved:
            self.reused_crawls.append(probe)
            return saved
        crawled = cast(Crawled, super()._execute(probe))
        # A tree with no page is remembered by its base, for the change that mends it.
        crawls.remember(probe, probe.known if probe.known and shows_no_page(crawled) else crawled)
        if is_of_base:
            crawls.save(probe, crawled)
        earlier = crawls.remembered(probe) if may_reuse and shows_no_page(crawled) else None
        if earlier:
            self.reused_crawls.append(probe)
        return replace(crawled, earlier=earlier)

    def _find(self, probe: Savable) -> Observation | None:
        if self._fresh or (not isinstance(probe, RunScript) and probe.afresh):
            return None
        entry = self._entries.find(probe)
        if not entry or not self._watched(probe) <= entry.watched:
            return None
        # The tree of an earlier control may now be a base, or a change.
        seen = entry.observation
        may_fail = self._is_control(probe, seen) or self._has_old_failures(probe, seen)
        return seen if may_fail or not _has_failure(seen) else None

    def _save(self, probe: Savable, observation: Observation) -> None:
        family = self._entries.family(probe)
        is_complete = _is_complete(observation)
        passed = is_complete and not _has_failure(observation)
        if not passed and not self.has_old_code(probe):
            self._failed_families.add(family)
            self._entries.cancel(probe)
        if not is_complete or family in self._failed_families:
            return
        if not isinstance(observation, TestRun) and _output_of(observation).original:
            return
        suite = probe.suite if isinstance(probe, RunTests) else None
        reads = self._contexts.preparer.reads_of(probe.tree, suite)
        key, content = self._entries.prepare(probe, observation, reads, self._watched(probe))
        text = content.decode()
        if self.masker.private_text(text) != text:
            return
        if self._is_control(probe, observation):
            self._controls[key] = content
        elif passed or self._has_old_failures(probe, observation):
            self._entries.save(key, content)

    def _is_control(self, probe: Savable, observation: Observation) -> bool:
        if not self.has_old_code(probe):
            return False
        if not isinstance(probe, RunTests):  # Even with exit status 0, it may not print what is expected.
            return True
        return _has_failure(observation) and probe.tree != self._base_tree.oid

    def _has_old_failures(self, probe: Savable, observation: Observation) -> bool:
        """Say whether this is the base's whole suite, with failed tests that can be asked for again."""
        if not (isinstance(probe, RunTests) and isinstance(observation, TestRun)):
            return False
        is_base = probe.tree == self._base_tree.oid and self.has_old_code(probe)
        return is_base and not probe.named and probe.only is None and bool(observation.failed)

    def _watched(self, probe: Savable) -> frozenset[str]:
        if not self.watch or probe.tree != self.watch.tree:
            return frozenset()
        return frozenset(function.key for function in self.watch.functions)

    @cached_property
    def _entries(self) -> Entries:
        history = self._contexts.history
        assert history
        return Entries(self._tree, self._base_tree, history, self._policy, self._surroundings)

    @cached_property
    def _surroundings(self) -> str:
        return digest(self.runtime.surroundings(), self.services.key)

    @cached_property
    def _base_tree(self) -> Tree:
        return self._tree(without_tasks(self._tree(tree_of(self._repo, self._base))))


def _has_failure(observation: Observation) -> bool:
    if isinstance(observation, TestRun):
        return bool(observation.failed or observation.exit)
    return _output_of(observation).exit != 0


def _is_complete(observation: Observation) -> bool:
    """Say whether the command ran to its end. A kill, a time-out or a bound may not happen again."""
    if isinstance(observation, TestRun):
        return not (observation.problem or observation.died_in)
    return not observation.problem and _output_of(observation).ran_to_its_end


def _output_of(observation: Output | ScriptRun) -> Output:
    return observation.output if isinstance(observation, ScriptRun) else observation
