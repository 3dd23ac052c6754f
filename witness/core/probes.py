"""Probes say what to look at, never what is expected. Observations say what was seen.

Probes are values: equal ones execute once, so a deliberate repeat differs in `attempt`.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Generic, Literal, TypeVar

from witness.core.claims import Suite
from witness.core.errors import Location
from witness.core.testids import file_of
from witness.core.traces import Trace

Seen = TypeVar("Seen")


class Probe(Generic[Seen]):
    """A request for an observation of type `Seen`."""


class AskModel(Probe[Seen]):
    """A probe that a model answers. All others go to the executor."""


SEE_DOCTOR = "; see: witness doctor"
"""Ends a next step that `witness doctor` can help with. The doctor itself leaves it off."""


class ProblemKind(StrEnum):
    """The problems that some code treats in a way of their own."""

    TIMEOUT = "timeout"
    BOUND = "bound"
    """The run took far more time or memory than the probe's `bound`, and was stopped."""
    NO_MODEL = "no-model"
    ENVIRONMENT = "environment"
    NO_START = "no-start"
    """A `start` service ended, or did not answer."""
    MIGRATION = "migration"
    """`migrate` or `seed` ran to its end, and failed."""
    OTHER = "other"


@dataclass(frozen=True)
class Problem:
    """Why an observation is missing or incomplete."""

    cause: str
    next: str
    kind: ProblemKind = ProblemKind.OTHER
    not_checked: bool = False
    """The cause is not in the work, as with a missing log-in or browser, so only a person can mend it."""
    location: Location | None = None


@dataclass(frozen=True)
class Cost:
    """What a run took."""

    seconds: float = 0
    memory: int = 0
    """The most that its processes held at once, in bytes."""


@dataclass(frozen=True)
class Output:
    exit: int | None = None
    stdout: str = ""
    stderr: str = ""
    digest: str = ""
    """Of all the standard output, even where `stdout` is cut."""
    cut: bool = False
    problem: Problem | None = None
    missing_tool: str | None = None
    """The line in which the shell said that it could not start a program."""
    mentions: Location | None = None
    """A line of the tree that the output points to."""
    original: "Output | None" = field(default=None, repr=False)
    """The output before secrets were masked, if it had any."""
    trace: Trace | None = None
    """Which changed functions ran, if the run was traced."""
    with_app: bool = False
    """The `start` services ran beside it."""
    log: str = ""
    """The end of what they logged meanwhile."""
    cost: Cost = field(default=Cost(), compare=False)

    @property
    def ran_to_its_end(self) -> bool:
        """Whether no time-out or signal stopped it. A shell adds a signal's number to 128."""
        return not self.problem and self.exit is not None and not 128 < self.exit <= 128 + 64

    @property
    def unmasked(self) -> "Output":
        """The output to compare with what is expected. Never show or store any of it."""
        return self.original or self


@dataclass(frozen=True)
class RunCommand(Probe[Output]):
    tree: str | None
    """None is an empty directory."""
    command: str
    timeout: float
    attempt: int = 0
    alone: bool = False
    """Nothing else of this check runs at the same time."""
    afresh: bool = False
    """No result of an earlier check answers it."""
    bound: Cost | None = field(default=None, compare=False)
    """For a run of old code: what the same evidence took on the change. Old code may loop for ever."""


@dataclass(frozen=True)
class StartApp(Probe[Output]):
    """Start all of a tree's services, and stop them. The output has a problem unless that worked."""

    tree: str


@dataclass(frozen=True)
class Migrate(Probe[Output]):
    """Prepare a tree's database. The output has a problem unless that worked."""

    tree: str


@dataclass(frozen=True)
class Crash:
    error: str
    """`Type: message`, where there is one."""
    location: Location | None
    own: bool
    """In the script's code, and not in the repository's."""


@dataclass(frozen=True)
class ScriptRun:
    command: str = ""
    output: Output = Output()
    crash: Crash | None = None
    problem: Problem | None = None
    """Why it could not even be started."""
    used_app: bool = False
    """An earlier script had used the same start of the app."""


@dataclass(frozen=True)
class RunScript(Probe[ScriptRun]):
    """What a model wrote: run sealed, and without git history."""

    tree: str | None
    interpreter: str
    script: str
    near: str
    """A file of the suite whose environment it gets."""
    timeout: float
    attempt: int = 0
    unsealed: bool = False
    """It may run where nothing can seal."""
    shares_app: bool = False
    """If it needs the app, it may have one that other scripts of this tree have used."""


@dataclass(frozen=True)
class FileContent:
    exists: bool = False
    text: str | None = None
    """None for a folder, or a file too large to read."""
    problem: Problem | None = None


@dataclass(frozen=True)
class ReadFile(Probe[FileContent]):
    """A file as a checkout has it: links followed, filters applied."""

    tree: str
    path: str


@dataclass(frozen=True)
class ReadSources(Probe[Mapping[str, str]]):
    """The text of those of the paths that the tree has."""

    tree: str
    paths: tuple[str, ...]
    skim: bool = False
    """Large data may give a stand-in."""


@dataclass(frozen=True, slots=True)
class TestResult:
    id: str
    outcome: Literal["passed", "failed", "skipped", "collected"]
    loading: bool = False
    """The id is a file or folder whose tests could not be collected."""
    location: Location | None = None
    expected: str = ""
    observed: str = ""
    error: str = ""
    """The exception, as `Type: message`."""
    raised_in: str = ""
    """The innermost file of the repository on the exception's stack."""
    examples: str = ""
    """What a doctest runs and expects."""


@dataclass(frozen=True)
class TestRun:
    results: Mapping[str, TestResult] = field(default_factory=dict)
    problem: Problem | None = None
    died_in: str | None = None
    """The test that took the whole process down with it."""
    unselected: tuple[str, ...] = ()
    """Other tests in the named files, to suggest for a mistyped id."""
    output: str = ""
    exit: int | None = None
    """The status of the suite's own command, where the runner can tell it."""
    trace: Trace | None = None
    """Which changed functions ran, if the run was traced."""
    cost: Cost = field(default=Cost(), compare=False)

    @cached_property
    def passed(self) -> frozenset[str]:
        return frozenset(id for id, result in self.results.items() if result.outcome == "passed")

    @cached_property
    def failed(self) -> frozenset[str]:
        return frozenset(id for id, result in self.results.items() if result.outcome == "failed")


@dataclass(frozen=True)
class RunTests(Probe[TestRun]):
    tree: str
    suite: Suite
    timeout: float
    named: tuple[str, ...] = ()
    """Ids to run even where the suite's configuration would not find them. Empty: the whole suite."""
    only: tuple[str, ...] | None = None
    """Narrows that selection."""
    collect: bool = False
    attempt: int = 0
    examples: tuple[tuple[str, str], ...] = ()
    """For these doctests, by id, to run in place of their own."""
    lists_rest: bool = False
    """What `only` leaves out is loaded too, and reported as collected. See `Runner.lists_rest`."""
    variables: tuple[tuple[str, str], ...] = ()
    """Set for this run alone."""
    traced: tuple[str, ...] = ()
    """For a run of old code: its trace is to say in which files a function ran, and under which of these."""
    alone: bool = False
    """Nothing else of this check runs at the same time."""
    afresh: bool = False
    """No result of an earlier check answers it."""
    bound: Cost | None = field(default=None, compare=False)
    """For a run of old code: what the same evidence took on the change. Old code may loop for ever."""


@dataclass(frozen=True)
class Sides:
    """A change, split into a suite's test side and the code."""

    old_tests: str
    """The tree with the subject's code under the base's test side."""
    old_code: str
    """The tree with the base's code under the subject's test side."""
    test_side: Container[str]
    changed_tests: frozenset[str]
    support_changed: bool
    """Something on the test side changed that is not a test file."""
    renames: tuple[tuple[str, str], ...] = ()
    """The old and new names that were applied to the base's tests in `old_tests`."""
    tests_under: Callable[[str], list[str]] = lambda folder: []
    """Returns the subject's test files in a folder."""
    with_new_tests: Callable[[], str] | None = None
    """Returns `old_tests` with an empty file for each new test file. None if there is none."""
    with_old_data: Callable[[], str | None] = lambda: None
    """Returns the subject with the base's version of the tests' data files. None if they are the same."""
    old_code_with: Callable[[Mapping[str, str]], str] = lambda files: ""
    """Returns `old_code` with these files written over its own."""
    with_old_names: Callable[[], str | None] = lambda: None
    """Returns `old_code` with the change's renames undone in its tests. None if they use no such name."""
    moves_inline: Callable[[str], bool] = lambda test: False
    """Returns whether a test in a source file is moved between the trees, as Rust's are."""

    def carries(self, test: str) -> bool:
        """Return whether `old_tests` has the base's version of a test, and `old_code` the subject's."""
        return file_of(test) in self.test_side or self.moves_inline(test)


@dataclass(frozen=True)
class SplitSides(Probe[Sides]):
    suite: Suite
    base: str
    subject: str
