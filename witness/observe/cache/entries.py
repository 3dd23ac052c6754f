"""Saved observations: their keys, and when one still holds.

A key has two parts. The first names the surroundings, the suite or command, and the tree, so that a failure
can cancel all that was saved about them. The second names the rest of the probe.

A test run's tree is taken without the content of its exempt files, unless the run read one, or the code
names one that differs.
"""

import json
import time
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, fields
from functools import cache, cached_property

from witness.core.claims import Policy
from witness.core.dataclass_json import DECODING_ERRORS, decode, encode
from witness.core.probes import Output, RunCommand, RunScript, RunTests, ScriptRun, TestRun
from witness.core.text import digest
from witness.git.editing import without
from witness.git.history import History
from witness.git.trees import Tree
from witness.manifest.exempt import is_exempt
from witness.observe.cache.files import Store
from witness.observe.cache.reads import Read, exempt_files

Savable = RunCommand | RunTests | RunScript
Observation = Output | TestRun | ScriptRun

_MAX_BYTES = 200 << 20
_MAX_AGE_SECONDS = 7 * 24 * 3600
_NOT_IN_KEY = ("tree", "alone", "afresh", "bound")


@dataclass(frozen=True)
class Entry:
    observation: Observation
    saved_at: float
    history: str | None
    """What git could have shown, if the probe asked git anything."""
    watched: frozenset[str]
    """The changed functions that the run looked out for."""
    exempt: Mapping[str, str]
    """The blob of each exempt file that the tree had."""


class Entries:
    """One repository's saved observations, under the present surroundings."""

    def __init__(
        self, tree: Callable[[str], Tree], base: Tree, history: History, policy: Policy, surroundings: str
    ) -> None:
        self._tree = tree
        self._base = base
        self._history = history
        self._policy = policy
        self._surroundings = surroundings
        self._store = Store(base.repo.root, "observations", _MAX_BYTES)
        self._code = cache(self._without_exempt_content)

    def find(self, probe: Savable) -> Entry | None:
        """Return the saved entry that still answers the probe."""
        entry = self._read(self._key(probe, whole_tree=True))
        if entry or not isinstance(probe, RunTests):
            return entry
        entry = self._read(self._key(probe, whole_tree=False))
        if not entry:
            return None
        edited = [path for path, blob in self._exempt(probe.tree).items() if entry.exempt.get(path) != blob]
        return entry if is_exempt(self._policy, self._tree(probe.tree), edited) else None

    def prepare(
        self, probe: Savable, observation: Observation, reads: Set[Read], watched: frozenset[str]
    ) -> tuple[str, bytes]:
        """Return the key and the content with which to save an observation."""
        history = self._history_state if Read.HISTORY in reads else None
        exempt = self._exempt(probe.tree) if isinstance(probe, RunTests) else {}
        entry = Entry(observation, time.time(), history, watched, exempt)
        # git can show the exempt files too.
        whole_tree = not isinstance(probe, RunTests) or bool(reads)
        return self._key(probe, whole_tree), json.dumps(encode(entry)).encode()

    def save(self, key: str, content: bytes) -> None:
        self._store.write(key, lambda file: file.write(content))

    def cancel(self, probe: Savable) -> None:
        """Forget what was saved about the probe's suite or command on its tree."""
        self._store.forget(self.family(probe))

    def family(self, probe: Savable) -> str:
        """Return the first part of the probe's key."""
        if isinstance(probe, RunTests):
            return digest(self._surroundings, repr(probe.suite), self._code(probe.tree))
        text = probe.script if isinstance(probe, RunScript) else probe.command
        return digest(self._surroundings, text, probe.tree)

    def _key(self, probe: Savable, whole_tree: bool) -> str:
        asked = [repr(getattr(probe, it.name)) for it in fields(probe) if it.name not in _NOT_IN_KEY]
        gone = []
        if isinstance(probe, RunTests):
            # A test run is told which of the base's files are gone, to catch an import of another copy.
            gone = sorted(self._base.entries.keys() - self._tree(probe.tree).entries.keys())
        return f"{self.family(probe)}-{digest(asked, gone, probe.tree if whole_tree else None)}"

    def _read(self, key: str) -> Entry | None:
        try:
            with self._store.reading(key) as file:
                if not file:
                    return None
                entry = decode(Entry, json.load(file))
        except (OSError, *DECODING_ERRORS):
            return None
        if not 0 <= time.time() - entry.saved_at < _MAX_AGE_SECONDS:
            return None
        if entry.history and entry.history != self._history_state:
            return None
        return entry

    @cached_property
    def _history_state(self) -> str:
        return self._history.state()

    def _exempt(self, oid: str) -> dict[str, str]:
        tree = self._tree(oid)
        return {path: tree.entries[path].oid for path in exempt_files(tree, self._policy.exempt)}

    def _without_exempt_content(self, oid: str) -> str:
        """Return a name for a tree in which exempt files count only by path and mode.

        A test can list a folder or ask whether a file exists, and no access time shows that.
        """
        tree = self._tree(oid)
        exempt = exempt_files(tree, self._policy.exempt)
        modes = {path: tree.entries[path].mode for path in exempt}
        return digest(without(tree, exempt), modes)
