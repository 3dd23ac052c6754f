"""`only_new`: where a command fails on the base too, only the findings that the base lacks count.

A finding is old if the base has one with the same message, and:

1. the same file and the same source line, wherever that line now is;
2. or the same source line in another file, as after a move;
3. or the same file and a similar source line, as after an edit to that line.

Each of the base's findings excuses one at most.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from witness.core.claims import Claim
from witness.core.paths import HOME, matches, only_set_up
from witness.core.probes import Output, Problem, RunCommand
from witness.core.text import count, some, without_colour
from witness.core.verdicts import Finding, Note, Verdict
from witness.evidence.commands import printed
from witness.evidence.findings import Found, findings_in, naming
from witness.evidence.judging import JudgeInput, Judging, observe, unverified

_STOPPED_LISTING = re.compile(r"(?i)diagnostics not shown|too many errors")
# mypy and tsc check no types while a file does not parse, or their set-up is wrong.
# go vet and Clippy find nothing in or behind code that does not compile.
_STOPPED_CHECKING = re.compile(
    r"(?m)errors prevented further checking|^error TS\d+"
    r"|error TS1(00[2-5]|109|110|12[678]|13[4-6]|16[01]|434):"
    r"|^vet: |\(typecheck\)$"
    r"|\.go:\d+:\d+: (undefined|syntax error|cannot use|declared and not used|\S+ imported and not used)"
    r"|\berror\[E\d{4}\]"
    r"|\.rs:\d+:\d+: error: (this file contains|mismatched closing|unexpected closing|expected one of)"
)
_OWN_FILES = (f"/{HOME}/", "**/skills/witness/")
_KEPT_OF_STDERR = 60_000
_SIMILAR = 0.7


def judge_failure(claim: Claim, inputs: JudgeInput, output: Output, refuted: Finding) -> Judging[Finding]:
    """Return the finding for a command that failed on the subject. `refuted` is what it is otherwise."""
    before = yield from observe(RunCommand(inputs.base, claim.target[0], inputs.timeout(claim), afresh=True))
    now = yield from findings_in(claim, inputs.subject, output)
    old = yield from findings_in(claim, inputs.base, before)
    # A warning fails a command only by the project's choice, which shows once nothing else does.
    now = [found for found in now if not found.is_warning] or now
    new = _without(now, old)
    if new and only_set_up(inputs.changed) and all(_is_in_the_set_up(found, inputs) for found in new):
        return _excused(claim, new)
    if before.problem or before.exit == claim.expect.exit:
        return refuted
    if _is_partial(output) or _is_partial(before):
        advice = "have the command print all its findings, to standard output"
        return unverified(Problem("it fails on the base too, and shows only some findings", advice))
    if _stopped_checking(before):
        cause = "it fails on the base too, at an error that keeps it from checking the rest"
        problem = Problem(cause, "mend that error in a commit of its own", not_checked=not new)
        return unverified(problem, printed(output))
    if new and old:
        return _refuted_by(new, len(now) - len(new), refuted)
    if _stopped_checking(output):
        return refuted
    if not (now and old) or output.exit != before.exit:
        cause = "it fails on the base too, and its output has no findings to compare"
        advice = "make the command pass, or have it print `FILE:LINE: MESSAGE` for each finding"
        return unverified(Problem(cause, advice), printed(output))
    observed = f"no new finding; {count(len(now), 'old one')}"
    return Finding(Verdict.CONFIRMED, observed, "no finding that the base lacks", base="fails too")


def _is_in_the_set_up(found: Found, inputs: JudgeInput) -> bool:
    """Return whether it is in a file of witness's own, or is a formatter's, in one that witness added to."""
    path = found.location.file
    return path in inputs.changed and (matches(_OWN_FILES, path) or not found.location.line)


def _excused(claim: Claim, new: Sequence[Found]) -> Finding:
    """witness can't write in each project's style, and must not block the commit that it asks for."""
    files = some(sorted({found.location.file for found in new}))
    text = f"`{claim.id}` objects to {files}, which witness wrote. Format that, or have the tool ignore it."
    note = Note("set-up-style", text, new[0].location)
    observed = "no new finding but in witness's files"
    return Finding(Verdict.CONFIRMED, observed, "no finding that the base lacks", notes=(note,))


def _is_partial(output: Output) -> bool:
    if output.cut or len(output.stderr) > _KEPT_OF_STDERR:
        return True
    return bool(_STOPPED_LISTING.search(output.stdout + output.stderr))


def _stopped_checking(output: Output) -> bool:
    return bool(_STOPPED_CHECKING.search(without_colour(f"{output.stdout}\n{output.stderr}")))


def _without(now: Sequence[Found], old: Sequence[Found]) -> list[Found]:
    unused = defaultdict(list)
    for found in old:
        unused[found.wording].append(found)
    new = list(now)
    for is_same in (_is_in_place, _has_moved, _was_edited):
        new = [found for found in new if not _take_match(found, unused[found.wording], is_same)]
    return new


def _take_match(found: Found, unused: list[Found], is_same: Callable[[Found, Found], bool]) -> bool:
    for old in unused:
        if is_same(found, old):
            unused.remove(old)
            return True
    return False


def _is_in_place(found: Found, old: Found) -> bool:
    return found.location.file == old.location.file and found.source == old.source


def _has_moved(found: Found, old: Found) -> bool:
    return bool(found.source) and found.source == old.source


def _was_edited(found: Found, old: Found) -> bool:
    if found.location.file != old.location.file:
        return False
    return SequenceMatcher(None, found.source, old.source).ratio() >= _SIMILAR


def _refuted_by(new: Sequence[Found], old: int, refuted: Finding) -> Finding:
    return replace(
        naming(new, refuted),
        expected="no finding that the base lacks",
        base=f"fails too, with {count(old, 'finding')} not shown here; {len(new)} new",
        output="",
    )
