"""What an agent is told after a failed attempt: where it failed, what it has tried, and what to do next."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from witness.agents import openings
from witness.agents.attempt import Attempt, of_run
from witness.core.errors import WitnessError
from witness.core.testids import name_of
from witness.core.text import some
from witness.core.verdicts import Row, Run, Verdict
from witness.git.hunks import line_counts
from witness.git.repository import GitError, Repository
from witness.ledger.attempts import Reflections, failures_before
from witness.ledger.runs import Ledger
from witness.report.wording import advice, one_line, visible

LIMIT = 2000
"""The usual length of a message."""
LONGEST = 9000
"""With many failures, as each gets a line. Claude Code shows 10,000 characters."""

_CLOSING = (
    'End your reply with a line "Reflection: why it failed, and what you changed". '
    'If you can\'t finish, or must ask first, start a line with "Unfinished:" and say why.'
)
_MEET_THE_REQUEST = (
    "Patch in place: do what was asked, then stop again, as only a stop is checked against the prompt. "
    "To decline a part, add `drops: [{claim: ID, why: REASON}]` to a task, or `probe: ID` if only a "
    "probe is wrong. The user is told."
)


def feedback(
    repo: Repository, ledger: Ledger, attempt: Attempt, number: int, most: int, aside: str = ""
) -> str:
    """Return the message that sends an agent back. `aside` is one more thing that it needs to know."""
    earlier = _earlier(ledger, attempt.run)
    head = f"{openings.NOT_APPROVED} (attempt {number} of {most})."
    memory = "\n".join(_memory(repo, ledger, earlier, attempt.run)) if attempt.run else ""
    warnings = attempt.run.warnings[:2] if attempt.run else ()
    hints = [_cut(text, 300) for text in (*warnings, aside)]
    foot = "\n".join(filter(None, [*hints, _next_step(attempt, earlier), _CLOSING]))
    room = LIMIT - len(head + memory + foot) - 6
    return "\n\n".join(filter(None, [head, _failures(attempt.failures, room), memory, foot]))


def summary(attempt: Attempt, most: int = 200) -> str:
    """Return an attempt's worst failure in one line of at most this many characters."""
    first, *others = attempt.failures
    finding = first.finding
    text = first.id
    if first.quote:
        text += f' ("{_cut(first.quote, most // 2)}")'
    if finding.location:
        text += f" at {finding.location}"
    text += ": "
    if finding.test:
        text += f"expected {_cut(finding.expected, most // 3)}, observed "
    rest = f" (and {len(others)} more)" if others else ""
    return _cut(text + finding.observed, most - len(rest)) + rest


def not_checked(attempt: Attempt) -> str:
    """Return what the person is told of the rows that witness could not check, or an empty string."""
    rows = attempt.unchecked
    if not rows:
        return ""
    causes = []
    for row in rows:
        remedy, _ = advice(row.finding)
        causes.append(
            f"{_cut(row.finding.observed, 300).rstrip('.')}. Next: {_cut(remedy, 300).rstrip('.')}."
        )
    distinct = list(dict.fromkeys(causes))
    return f"The work is NOT checked ({some([row.id for row in rows], 3)}): {' '.join(distinct[:3])}"


def _earlier(ledger: Ledger, run: Run | None) -> list[Run]:
    try:
        return failures_before(ledger, run) if run else []
    except WitnessError:
        return []


def _failures(rows: Sequence[Row], room: int) -> str:
    """Return the worst failures in full, as far as the room goes, and then a line for each of the rest."""
    text = _widest_block(rows[0], room)
    rest = list(rows[1:])
    while rest:
        block = _widest_block(rest[0], room - len(text))
        if len(text + block) > room:
            break
        text += block
        rest.pop(0)
    if not rest:
        return text.rstrip("\n")
    spare = LONGEST - LIMIT - 500
    width = min(300, max(80, spare // len(rest)))
    lines = [summary(Attempt((row,)), width - 3) for row in rest[: spare // width]]
    if len(lines) < len(rest):
        lines.append(f"and {len(rest) - len(lines)} more")
    return "\n- ".join([f"{text}Also failing (WITNESS.md has each in full):", *lines])


def _widest_block(row: Row, room: int) -> str:
    """Return a failure with its lines as long as the room allows, or as short as they get."""
    for width in (300, 160, 90, 60):
        block = "\n".join(_block(row, width)) + "\n"
        if len(block) <= room:
            break
    return block


def _block(row: Row, width: int) -> Iterator[str]:
    finding = row.finding
    step, paste = advice(finding)
    yield f"{finding.verdict.upper()}  {_cut(row.id, 60)}  {_cut(row.says, width)}"
    if finding.location:
        yield f"  {_cut(f'{finding.location}  {finding.test}', 200)}"
    others = [f"{other.test} ({other.location})" if other.location else other.test for other in finding.more]
    if row.quote:
        yield f'  asked     "{_cut(row.quote, max(width, 200))}"'
    fields = {
        "ran": "" if finding.test or not row.fingerprint else row.evidence,
        "expected": finding.expected,
        "observed": finding.observed,
        "script" if row.quote else "output": " | ".join(finding.output.splitlines()[-6:])[-width:],
        "also": some(others, 3),
    }
    for name, text in fields.items():
        if text:
            yield f"  {name:<10}{_cut(text, width)}"
    if step:
        yield f"  next      {_cut(step, max(width, 200))}"
    if not row.quote:  # The ways out of a requirement are given once, at the end.
        yield from (visible(line)[:200] for line in paste.splitlines()[:3])


def _memory(repo: Repository, ledger: Ledger, earlier: Sequence[Run], now: Run) -> Iterator[str]:
    reflections = Reflections(ledger)
    if earlier:
        yield "Earlier attempts, oldest first:"
    for run, following in pairwise([*earlier, now]):
        yield f"- {summary(of_run(run), 110)}"
        if reflection := reflections.on(run.tree):
            yield f"  you wrote: {_cut(reflection, 100)}"
        if edits := _edits_between(repo, run.tree, following.tree):
            yield f"  then changed: {_cut(some(edits, 2), 55)}"
    if reflection := reflections.on(now.tree):
        yield f"On this attempt you wrote: {_cut(reflection, 140)}"


def _edits_between(repo: Repository, old: str, new: str) -> list[str]:
    """Return lines such as `shop.py +1 -1`, or none if git has since dropped a tree."""
    try:
        counts = line_counts(repo, old, new)
    except GitError:
        return []
    return [f"{path} +{lines[0]} -{lines[1]}" if lines else path for path, lines in counts.items()]


def _next_step(attempt: Attempt, earlier: Sequence[Run]) -> str:
    run = attempt.run
    if not run and not any(row.finding.location for row in attempt.failures):
        return "Retry the step: it ended without a verdict."
    if run and sum(_breaks_more(*pair) for pair in pairwise([*earlier, run])) >= 2:
        base = f" (see git diff {run.base[:12]})" if run.base else ""
        return (
            "Start again from the base: your repairs keep breaking other things. "
            f"Keep the task and tests, undo your own edits to the code{base}, and take another approach."
        )
    if earlier and of_run(earlier[-1]).signature == attempt.signature:
        return "Retry the step: your last edit did not move this failure. Undo it, and find the cause."
    if any(row.quote for row in attempt.failures):
        return _MEET_THE_REQUEST
    if any(row.id == "request" and not row.task for row in attempt.failures):
        return "Patch in place: fix what is listed, then stop again. Only a stop checks the prompt."
    return "Patch in place: fix what is listed, then run `witness check --worktree`."


def _breaks_more(before: Run, after: Run) -> bool:
    """Whether a repair made something fail that had not."""
    judged = {row.id for row in before.rows}
    refuted = [row for row in after.rows if row.finding.verdict is Verdict.REFUTED and row.id in judged]
    unknown = {row.id for row in before.rows if row.finding.verdict is Verdict.UNVERIFIED}
    return bool(_failing([row for row in refuted if row.id not in unknown]) - _failing(before.rows))


def _failing(rows: Sequence[Row]) -> set[str]:
    """Tests by name, and other claims by id."""
    return {
        name_of(test) or test or row.id
        for row in rows
        if not row.finding.confirmed
        for test in (row.finding.test, *(other.test for other in row.finding.more))
    }


def _cut(text: str, most: int) -> str:
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
