"""What manifests say: claims, tasks and the policy."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from witness.core.errors import Location
from witness.core.model_probes import PROSE
from witness.core.paths import parents, within
from witness.core.text import digest

ROW_IDS = ("scope", "contract", "rules", "refuter")
NOT_REVIEWS = ("task", "evidence", "approval")
"""What a rule may require besides reviews. These hold for every change, whatever its `sample`."""


@dataclass(frozen=True)
class Expect:
    exit: int = 0
    exists: bool = True
    equals: str | None = None
    contains: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    min: float | None = None
    max: float | None = None
    max_ratio: float | None = None
    schema: Mapping[str, Any] | str | None = None


@dataclass(frozen=True)
class Claim:
    id: str
    says: str
    kind: str
    """The evidence key, or `prose`."""
    target: tuple[str, ...]
    """That key's value: test ids (none for `keeps: all`), or one command, path or question."""
    location: Location = field(compare=False)
    task: str | None = field(default=None, compare=False)
    """None for a standing claim."""
    named: bool = field(default=True, compare=False)
    """False where the id was made from the claim's position."""
    expect: Expect = Expect()
    timeout: float | None = None
    unchanged: bool = False
    repeat: int = 1
    paths: tuple[str, ...] = ()
    when: str = "always"
    quote: str = ""
    """For a requirement: the words of the request that it comes from."""
    script: str = ""
    """For `page` and `crawl`: Python that drives the browser."""
    only_new: bool = False
    """Where the command fails on the base too, only findings that the base lacks count."""

    @property
    def is_prose(self) -> bool:
        """Whether the claim has no evidence key."""
        return self.kind == PROSE

    @property
    def evidence(self) -> str:
        return PROSE if self.is_prose else f"{self.kind}: {', '.join(self.target) or 'all'}"

    @property
    def fingerprint(self) -> str:
        """Equal for claims that the same observations would confirm. Stored in the ledger."""
        stated = {key: value for key, value in asdict(self.expect).items() if value != getattr(Expect, key)}
        if self.script:
            stated["script"] = self.script
        return digest(self.kind, self.target or self.says, stated, self.unchanged, self.repeat)


@dataclass(frozen=True)
class Waiver:
    """An entry of `retires` or `drops`: something given up in the open."""

    target: str
    why: str
    location: Location
    quote: str = ""
    """For a requirement: the words of the request that the entry declines."""


@dataclass(frozen=True)
class Task:
    name: str
    path: str
    title: str = ""
    claims: tuple[Claim, ...] = ()
    scope: tuple[str, ...] = ()
    risky: bool = False
    draft: bool = False
    retires: tuple[Waiver, ...] = ()
    drops: tuple[Waiver, ...] = ()
    dropped_probes: tuple[Waiver, ...] = ()
    request: str = ""


@dataclass(frozen=True)
class Suite:
    runner: str = "pytest"
    command: str | None = None
    dir: str = "."
    files: tuple[str, ...] = ()

    @property
    def depth(self) -> int:
        """Of two suites that hold a path, the inner one has the greater."""
        return len(self.dir.strip("."))

    def is_configured_from(self, folder: str) -> bool:
        """Whether a runner's configuration file in this folder bears on the suite."""
        return not folder or within(folder, self.dir) or folder in parents(self.dir)


@dataclass(frozen=True)
class Service:
    """A server that each tree gets for itself. It has either `use` or `start`."""

    name: str
    use: str | None = None
    """`postgres`, `mysql` or `redis`."""
    start: str | None = None
    ready: str | None = None
    """A path that answers below 500 once the app is up. None: the port accepts."""
    dir: str = "."
    port: int | None = None
    """Only for an app that can't take $PORT."""

    @property
    def prefix(self) -> str:
        """What the names of its variables start with, as in `WEB_URL` and `WEB_PORT`."""
        return self.name.upper().replace("-", "_")


@dataclass(frozen=True)
class Condition:
    """Holds when every field that is set does."""

    author: str | None = None
    paths: tuple[str, ...] = ()
    lines_over: int | None = None
    fix: bool | None = None
    retires: bool | None = None
    ci: bool | None = None
    merge: bool | None = None
    branch: tuple[str, ...] = ()
    by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rule:
    when: Condition
    unless: Condition | None
    require: tuple[str, ...]
    location: Location
    sample: float | Literal["auto"] | None = None
    target: float | None = None
    not_sampled: str = ""
    """What the draw took out of `require`, in words."""


@dataclass(frozen=True)
class Backend:
    """How to reach a model."""

    name: str
    model: str | None = None
    timeout: float = 600
    max_cost: float | None = None
    max_tokens: int | None = None
    max_diff: int = 200_000
    """In characters."""
    price: tuple[float, float] | None = None
    """US dollars for a million input and output tokens."""
    unsealed: bool = False
    command: str | None = None
    protocol: str = "openai"
    base_url: str | None = None
    api_key_env: str | None = None
    from_auto: bool = False
    """`backend: auto` chose it. All that it chose share one spending cap."""


@dataclass(frozen=True)
class Agents:
    """Limits on an agent's tries."""

    attempts: int = 5
    commit_timeout: float = 100
    stop_timeout: float = 600


@dataclass(frozen=True)
class Policy:
    suites: tuple[Suite, ...] = (Suite(),)
    links: tuple[str, ...] | None = None
    """None: find them."""
    build: str | None = None
    cache: tuple[str, ...] = ()
    """The paths of build caches, which may pass from one tree to another."""
    setup: str | None = None
    teardown: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    reach: tuple[int, ...] = ()
    """The ports of the developer's own database servers that evidence may connect to."""
    sandbox: str = "auto"
    timeout: float = 1800
    jobs: int = 1
    strict: bool = False
    exempt: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    rules: tuple[Rule, ...] = ()
    witness: Backend | None = None
    refuters: tuple[Backend, ...] = ()
    approvers: tuple[str, ...] = ()
    agents: Agents = Agents()
    checklists: tuple[str, ...] = ()
    services: tuple[Service, ...] = ()
    """In the order in which they start."""
    migrate: str | None = None
    seed: str | None = None

    @property
    def judges_requests(self) -> bool:
        """Whether any rule has a model read the request."""
        return any("request" in rule.require or "compare" in rule.require for rule in self.rules)
