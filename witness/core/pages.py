"""The probes that a browser answers, and what it sees of an app's pages."""

from dataclasses import dataclass, field
from enum import StrEnum

from witness.core.errors import Location
from witness.core.probes import Output, Probe

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class FaultKind(StrEnum):
    """What can be wrong with a page, the most telling first."""

    NO_ANSWER = "no-answer"
    STATUS = "status"
    OVERLAY = "overlay"
    """A framework covers the page with its report of an error."""
    EXCEPTION = "exception"
    REQUEST = "request"
    REFUSED = "refused"
    """One of the page's own requests got 401 or 403, as it rightly may when nobody is logged in."""
    NOT_FOUND = "not-found"
    """A single-page app shows what it shows for any unknown address."""
    LOG_IN = "log-in"
    """The address leads to the page for logging in, as it rightly may when nobody is logged in."""
    BLANK = "blank"


_HIDE_THE_REST = (FaultKind.NO_ANSWER, FaultKind.OVERLAY, FaultKind.BLANK)


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    text: str
    key: str
    """Equal for the same fault on another tree, whatever its ports, ids and times."""
    location: Location | None = None


@dataclass(frozen=True)
class Visit:
    """One page, once it had settled."""

    path: str
    route: str = ""
    """The path without its ids."""
    linked_from: str = ""
    status: int = 0
    faults: tuple[Fault, ...] = ()
    answered: tuple[str, ...] = ()
    """The keys of its own requests for data that succeeded."""
    unreached: tuple[str, ...] = ()
    """The scripts of other sites that it asked for in vain."""
    look: str = field(default="", repr=False)
    """A digest of each visible element, and of `styles`."""
    styles: str = ""
    """A digest of the style rules for its elements, in any state and at any size."""
    text: str = field(default="", repr=False)
    """What it shows."""
    looks_different: bool = False
    """From the known page with this path, in a way that loading it again does not change."""
    picture: str = ""
    log: str = ""
    """What the services printed while it failed."""
    location: Location | None = None
    """The project's line that the log or a fault points to."""

    @property
    def is_hidden(self) -> bool:
        """Whether a fault keeps the page from showing, and with it any other fault."""
        return self.status >= 500 or any(fault.kind in _HIDE_THE_REST for fault in self.faults)


@dataclass(frozen=True)
class PageRun:
    output: Output = field(default_factory=Output)
    """What the script printed, or the visible text. If the script failed, the status is 1."""
    visit: Visit | None = None
    """The status of the first address, and the last view with its faults."""
    error: str = ""
    """Why the script failed, with its line and what the page showed."""
    line: int | None = None
    ended_at: str = ""
    """The path of the last view."""
    is_own_mistake: bool = False
    """The script failed as a program, and not for what the page did."""


@dataclass(frozen=True)
class OpenPage(Probe[PageRun]):
    tree: str
    path: str
    script: str
    timeout: float
    attempt: int = 0
    by_model: bool = False
    """Only the output counts: no picture is taken, and `path` is not opened if the script goes elsewhere."""


@dataclass(frozen=True)
class Crawled:
    visits: tuple[Visit, ...] = ()
    links: tuple[str, ...] = ()
    """Every path that the crawl started at or saw a link to, visited or not."""
    login: PageRun | None = None
    """The run of the script, if it failed."""
    failure: Output | None = None
    """Why there was no crawl: its `problem`, with what the app printed."""
    earlier: "Crawled | None" = None
    """If no page shows now, what an earlier check saw of this tree, with the packages of that time."""


@dataclass(frozen=True)
class Crawl(Probe[Crawled]):
    tree: str
    starts: tuple[str, ...]
    script: str
    timeout: float
    known: Crawled | None = None
    """An earlier crawl. Its pages are all visited and compared, and only other links are followed."""
    only: tuple[str, ...] = ()
    """Visit these and follow no link. No saved result answers such a crawl."""
