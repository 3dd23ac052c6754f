"""An audit, as a marked diff and as the document of `schemas/audit.schema.json`."""

import json
from collections.abc import Iterator
from itertools import groupby

from witness.core.text import clip, count, some
from witness.report.terminal import Line, warning_lines
from witness.report.wording import one_line, subject_of
from witness.reviews.audit.findings import Audit, Passage, Site, Status

_MARKS = {
    Status.UNWITNESSED: ("!", "bold red"),
    Status.UNREACHED: ("?", "yellow"),
    Status.UNDECIDED: ("~", "dim"),
}
_CONTEXT = 2
_MAX_ROWS = 30
"""Of one side of one hunk."""


def as_json(audit: Audit) -> str:
    change = audit.change
    document = {
        "version": 1,
        "passed": audit.passed,
        "subject": {"kind": change.kind, "tree": change.tree},
        "base": {"commit": change.base},
        "budget": audit.budget,
        "seconds": audit.seconds,
        **{status.value: list(map(_spot_document, audit.sites(status))) for status in Status},
        "not_text": audit.not_text,
        "warnings": audit.warnings,
    }
    return json.dumps(document, indent=2)


def _spot_document(site: Site) -> dict[str, object]:
    location = {"file": site.file, "line": site.line, "end_line": site.end_line}
    return {**location, "tried": site.tried, **({"by": site.by} if site.by else {})}


def lines(audit: Audit) -> Iterator[Line]:
    change = audit.change
    base = change.base[:7] if change.base else "an empty base"
    yield [("witness audit", "bold"), (f": {subject_of(change)}, tree {change.tree[:7]}, against {base}", "")]
    yield []
    for file, passages in groupby(audit.passages, key=lambda passage: passage.file):
        marked = [passage for passage in passages if any(site.status in _MARKS for site in passage.sites)]
        if marked:
            yield [(one_line(file), "bold cyan")]
            for passage in marked:
                yield from _passage(passage)
                yield []
    if audit.not_text:
        yield [("left out", "dim"), (f"  Not text, or too large: {one_line(some(audit.not_text))}", "")]
    yield from warning_lines(audit.warnings)
    yield from _summary(audit)


def _passage(passage: Passage) -> Iterator[Line]:
    sites = [site for site in passage.sites if site.status in _MARKS]
    marks = {row: site.status for site in reversed(sites) for row in range(site.line, site.end_line + 1)}
    removal = sites[0].status if not passage.added else None
    yield from _at_most([_row(removal, "", "-", text) for text in passage.removed])
    near = {row + offset for row in marks for offset in range(-_CONTEXT, _CONTEXT + 1)}
    numbered = enumerate(passage.added, passage.line)
    yield from _at_most([_row(marks.get(row), str(row), "+", text) for row, text in numbered if row in near])
    unreached = [site for site in sites if site.status is Status.UNREACHED]
    yield from _at_most([_reason(site) for site in sites if site not in unreached[1:]])


def _row(status: Status | None, number: str, sign: str, text: str) -> Line:
    mark, style = _MARKS[status] if status else (" ", "dim")
    return [(f"{mark} {number:>5} {sign} ", style), (clip(f"|{text}", 200)[1:], "" if status else "dim")]


def _at_most(rows: list[Line]) -> list[Line]:
    more: list[Line] = [[(f"{'':10}… {len(rows) - _MAX_ROWS} more", "dim")]] if rows[_MAX_ROWS:] else []
    return rows[:_MAX_ROWS] + more


def _reason(site: Site) -> Line:
    why = {
        Status.UNWITNESSED: f"no evidence noticed {site.tried}",
        Status.UNREACHED: "the time ran out before this",
        Status.UNDECIDED: f"{site.tried} only stops the code from loading",
    }
    return [
        (f"  {site.status}", _MARKS[site.status][1]),
        (f"  {one_line(str(site.location))}: {why[site.status]}", ""),
    ]


def _summary(audit: Audit) -> Iterator[Line]:
    tally = [f"{len(sites)} {status}" for status in Status if (sites := audit.sites(status))]
    total = sum(len(passage.sites) for passage in audit.passages)
    headline = f"{count(total, 'place')}: {', '.join(tally)}" if total else "No code changed"
    yield [(headline, "bold green" if audit.passed else "bold red"), (f" ({audit.seconds:.1f} s)", "dim")]
    if audit.sites(Status.UNWITNESSED):
        yield [("next", "dim"), ("  add a test that needs each line marked `!`, or leave the line out", "")]
    if audit.sites(Status.UNREACHED):
        yield [("next", "dim"), (f"  give it longer than {audit.budget:g} s, with --budget SECONDS", "")]
