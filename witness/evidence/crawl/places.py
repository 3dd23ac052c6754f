"""Where to look for a fault that names no line, such as a dead link or a missing image."""

import posixpath

from witness.core.errors import Location
from witness.core.pages import Fault, FaultKind, Visit
from witness.core.paths import HOME, within
from witness.core.probes import ReadSources
from witness.evidence.judging import JudgeInput, Judging, observe
from witness.source.files import is_source

_TEMPLATES = (".html", ".ejs", ".pug", ".hbs", ".erb", ".j2", ".jinja", ".vue", ".svelte", ".astro", ".css")
_MOST_FILES = 50


def place_of(visit: Visit, fault: Fault, inputs: JudgeInput) -> Judging[Location | None]:
    """Return the first line of a changed file that has the failed address, or else the only such file."""
    address = visit.path.partition("?")[0]
    if fault.kind is FaultKind.REQUEST:  # Its text is like `GET /logo.png: status 404`.
        address = posixpath.basename(fault.text.partition(": ")[0])
    paths = [path for path in inputs.changed if is_source(path) or path.endswith(_TEMPLATES)]
    paths = [path for path in paths if not within(path, HOME)]
    sources = yield from observe(ReadSources(inputs.subject, tuple(paths[:_MOST_FILES])))
    for path, text in sources.items():
        if address.strip("/") and address in text:
            return Location(path, text[: text.index(address)].count("\n") + 1)
    return Location(paths[0]) if len(paths) == 1 and sources else None
