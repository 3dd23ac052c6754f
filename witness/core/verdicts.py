"""What a run concludes."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from witness.core.change import SubjectKind
from witness.core.errors import Location
from witness.core.model_probes import ModelProbe, Usage
from witness.core.request import Request
from witness.core.traces import ChangedFunction, Trace

if TYPE_CHECKING:
    from witness.core.claims import Claim, Waiver


class Verdict(StrEnum):
    """In order of severity."""

    REFUTED = "refuted"
    UNVERIFIED = "unverified"
    CONFIRMED = "confirmed"


class Strength(StrEnum):
    """How much a confirmed claim of a task shows."""

    CHANGED = "changed"
    """The evidence fails on the base, and holds now."""
    HELD = "held"
    """It was true before too, or was not tried there."""
    PRESENT = "present"
    """It fails on the base only because some text is absent."""


class Result(StrEnum):
    APPROVED = "approved"
    NOTED = "approved-with-notes"
    EXEMPT = "exempt"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Note:
    id: str
    text: str
    location: Location | None = None
    suspicion: bool = False


@dataclass(frozen=True)
class Failure:
    """One of several things wrong under a single claim."""

    test: str
    observed: str
    location: Location | None = None


@dataclass(frozen=True)
class BrokenTest:
    """A test whose failure refuted `keeps`. The next check tries it first."""

    id: str
    observed: str
    subject: str
    """The tree that was judged."""
    existed: bool
    """The base has it."""
    old_version: bool
    """It failed only as the base has it."""
    unsteady: bool = False
    """It failed only now and then, so one pass does not clear it."""


@dataclass(frozen=True)
class RetiredTest:
    """A test that a waiver excused."""

    id: str
    observed: str
    """What became of its old version on the subject's code."""
    waiver: "Waiver"


@dataclass(frozen=True)
class Screenshot:
    tree: str
    """`base` or `change`."""
    path: str
    page: str = ""
    """The app's path that it shows."""


@dataclass(frozen=True)
class Finding:
    """A verdict with its grounds."""

    verdict: Verdict
    observed: str
    expected: str = ""
    base: str = ""
    """What the control showed."""
    next: str = ""
    """One line of advice. Any further lines are to be pasted into a manifest."""
    location: Location | None = None
    test: str = ""
    output: str = ""
    more: tuple[Failure, ...] = ()
    notes: tuple[Note, ...] = ()
    probes: tuple[ModelProbe, ...] = ()
    """Those that a model wrote."""
    broken: tuple[BrokenTest, ...] | None = field(default=None, compare=False)
    """None unless the whole suite was compared. Like `retired`, it is for the gate, and is not stored."""
    retired: tuple[RetiredTest, ...] = field(default=(), compare=False)
    strength: Strength | None = None
    not_checked: bool = False
    """It is unverified for a cause that is not in the work. The person is told, and not the agent."""
    screenshots: tuple[Screenshot, ...] = ()

    @property
    def confirmed(self) -> bool:
        return self.verdict is Verdict.CONFIRMED

    @property
    def severity(self) -> int:
        """Sorts the worst first."""
        return list(Verdict).index(self.verdict)


class Origin(StrEnum):
    """Who asked for a row."""

    CLAIM = "claim"
    """A manifest, or a requirement of the request."""
    REQUEST = "request"
    """The request as a whole, where no requirements could be listed."""
    GATE = "gate"


@dataclass(frozen=True)
class Row:
    id: str
    says: str
    evidence: str
    finding: Finding
    task: str | None = None
    fingerprint: str = ""
    seconds: float = 0.0
    quote: str = ""
    """For a requirement: the words of the request that it comes from."""
    unchanged: bool = False
    """The claim is marked `unchanged`, so it was not asked to fail on the base."""
    traces: tuple[Trace, ...] = ()
    """What each run of the evidence showed of the changed functions. It is not stored."""

    @property
    def origin(self) -> Origin:
        if self.fingerprint:
            return Origin.CLAIM
        return Origin.REQUEST if self.id == "request" else Origin.GATE

    @property
    def kind(self) -> str:
        """The kind of a claim's evidence, which the stored format keeps only as `kind: target`."""
        return self.evidence.partition(":")[0]

    @property
    def name(self) -> str:
        """Unique in a run, as two tasks may use one id."""
        return f"{self.task}/{self.id}" if self.task else self.id


def row_for(claim: "Claim", finding: Finding) -> Row:
    """Return a claim's row. A failure with no location of its own points to the claim."""
    if not finding.confirmed:
        finding = replace(finding, location=finding.location or claim.location)
    return Row(
        claim.id,
        claim.says,
        claim.evidence,
        finding,
        claim.task,
        claim.fingerprint,
        unchanged=claim.unchanged,
    )


@dataclass(frozen=True)
class Size:
    files: int
    lines: int
    areas: tuple[str, ...]
    """The top-level folders that changed."""


@dataclass(frozen=True)
class ReusedResult:
    """A test run or a command that an earlier check made, and this one did not repeat."""

    kind: str
    """`tests`, `command`, `crawl` or `probe`."""
    target: str
    """The suite's folder, the command, where the crawl starts, or the probe's interpreter."""
    code: str
    """`base` or `change`."""


@dataclass(frozen=True)
class Run:
    result: Result
    kind: SubjectKind
    tree: str
    base: str | None
    trunk: str | None
    branch: str | None
    author: str
    isolation: str
    profile: str
    started: str
    seconds: float
    size: Size
    rows: tuple[Row, ...] = ()
    notes: tuple[Note, ...] = ()
    spent: tuple[Usage, ...] = ()
    reviews: tuple[str, ...] = ()
    """Which of the audit and the refuter the change is subject to."""
    reason: str = ""
    """Why the result is what it is, where the rows don't show it."""
    partial: bool = False
    warnings: tuple[str, ...] = ()
    """Signs that the author meant something else. They never affect the result."""
    id: int | None = None
    reused: bool = False
    reused_results: tuple[ReusedResult, ...] = ()
    titles: tuple[tuple[str, str], ...] = ()
    """The name and title of each task that was checked. A title may be empty."""
    request: Request | None = None
    """All that is known to have been asked for, the tasks' requests included."""
    request_checked: bool = False
    """Whether the change was held to the request's requirements."""
    given_request: str = ""
    """The key of the request that came with the run's context, if one did."""
    functions: tuple[ChangedFunction, ...] = ()
    """The changed functions of which witness can tell whether they ran."""

    @property
    def passed(self) -> bool:
        return self.result is not Result.BLOCKED

    @property
    def blocking(self) -> list[Row]:
        return [row for row in self.rows if not row.finding.confirmed]
