"""Which evidence ran each changed function, and what follows from that. Nothing here does I/O."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from witness.core.claims import Claim
from witness.core.errors import Location
from witness.core.probes import Output, Probe, RunCommand, RunTests, TestRun
from witness.core.text import some
from witness.core.traces import ChangedFunction, Function, RunBy, Trace
from witness.core.verdicts import Note, Row, Strength
from witness.evidence import kind_of
from witness.evidence.kind import Target
from witness.reviews.evidence import is_from_tests
from witness.reviews.plan import Plan
from witness.reviews.strength.changed_functions import ChangedCode, names_own_tests
from witness.source.migrations import is_migration

_IN_A_BROWSER = ("page", "crawl")

Judged = Sequence[tuple[Claim, Row]]


def trace_for(claim: Claim, probe: Probe[Any], seen: object, subject: str) -> Trace | None:
    """Return what an observation shows of the subject's functions, or None if it is of no run of them.

    If the run is the claim's alone, all that ran in it is put under the claim's ids or command.
    """
    if not isinstance(probe, RunTests | RunCommand) or not isinstance(seen, TestRun | Output):
        return None
    if probe.tree != subject or (isinstance(probe, RunTests) and probe.collect):
        return None
    trace = seen.trace or Trace()
    if isinstance(probe, RunTests) and not (probe.named and set(probe.named) <= set(claim.target)):
        return trace
    return replace(trace, ran_under=dict.fromkeys(claim.target, trace.ran), followed=frozenset())


def functions_run(code: ChangedCode, plan: Plan, rows: Sequence[Row]) -> tuple[ChangedFunction, ...]:
    """Return each changed function with what ran it, leaving out those of which witness can't tell."""
    judged = _judged(plan, rows)
    # A failing test ends early, and so may a failing check.
    if plan.partial or not all(row.finding.confirmed for _, row in judged):
        return ()
    all_traced = _is_all_traced(plan, rows)
    is_probed = any(row.quote for row in rows)
    listed = []
    for function in code.functions:
        claims = tuple(claim.id for claim, row in judged if _is_own(claim) and _ran(function, claim, row))
        if claims:
            run_by = RunBy.CLAIM
        elif any(function.key in trace.ran for _, row in judged for trace in row.traces):
            own = [(claim, row) for claim, row in judged if _is_own(claim)]
            only_suite = all(_did_not_run(function, claim, row) for claim, row in own)
            if _has_untraced_claims(plan, rows):
                only_suite = False
            run_by = RunBy.SUITE if only_suite else RunBy.TESTS
        elif all_traced and _nothing_ran(function, [row for _, row in judged]):
            run_by = RunBy.NO_TEST if is_probed else RunBy.NOTHING
        else:
            continue
        listed.append(
            ChangedFunction(function.name, Location(function.path, function.first_line), run_by, claims)
        )
    return tuple(sorted(listed, key=lambda function: list(RunBy).index(function.run_by)))


def _has_untraced_claims(plan: Plan, rows: Sequence[Row]) -> bool:
    if any(claim.task and claim.kind in _IN_A_BROWSER for claim in plan.claims):
        return True
    return any(is_from_tests(row, plan) for row in rows)


def never_run(functions: Sequence[ChangedFunction], rows: Sequence[Row]) -> list[Note]:
    """Return one note for all the functions that no test or command ran, and that no probe names."""
    scripts = " ".join(probe.script for row in rows for probe in row.finding.probes)
    probed = set(re.findall(r"\w+", scripts))
    idle = [function for function in functions if _is_left_out(function, probed)]
    if not idle:
        return []
    names = some([f"`{function.name}`" for function in idle])
    them = "it" if len(idle) == 1 else "them"
    finding = f"No evidence ran {names}" if idle[0].run_by is RunBy.NOTHING else f"No test ran {names}"
    text = f"{finding}, which this change adds or edits. Add a test that calls {them}."
    return [Note("never-run", text, idle[0].location, suspicion=True)]


def _is_left_out(function: ChangedFunction, probed: set[str]) -> bool:
    if is_migration(function.location.file):  # Tests seldom run one, and never backwards.
        return False
    if function.run_by is RunBy.NO_TEST:
        return probed.isdisjoint(function.name.split("."))  # To name a class may be to call its methods.
    return function.run_by is RunBy.NOTHING


def with_idle_evidence_marked(code: ChangedCode, plan: Plan, rows: Sequence[Row]) -> list[Row]:
    """Lower to `present` each claim that ran none of the changed code, where only a call could show it."""
    if not code.functions:
        return list(rows)
    idle = [row for claim, row in _judged(plan, rows) if _is_idle(code.functions, claim, row)]
    if not (idle and code.only_in_calls):
        return list(rows)
    return [
        replace(row, finding=replace(row.finding, strength=Strength.PRESENT)) if row in idle else row
        for row in rows
    ]


def _is_idle(functions: Sequence[Function], claim: Claim, row: Row) -> bool:
    if row.finding.strength is not Strength.CHANGED:
        return False
    if all(_nothing_ran(function, [row]) for function in functions):
        return True
    # A test may use what a fixture or a cache computed before it began. So if other tests ran the code,
    # it takes a second sign: that this one read the source as text.
    reads_source = all(trace.readers.issuperset(claim.target) for trace in row.traces)
    return reads_source and all(_did_not_run(function, claim, row) for function in functions)


def _judged(plan: Plan, rows: Sequence[Row]) -> Judged:
    """Return the claims that run tests or commands, each with its row."""
    by_name = {(row.task, row.id): row for row in rows}
    running = [claim for claim in plan.claims if _runs_code(claim)]
    return [(claim, by_name[claim.task, claim.id]) for claim in running if (claim.task, claim.id) in by_name]


def _runs_code(claim: Claim) -> bool:
    return kind_of(claim).target in (Target.TESTS, Target.COMMAND)


def _is_own(claim: Claim) -> bool:
    return names_own_tests(claim) or (bool(claim.task) and kind_of(claim).target is Target.COMMAND)


def _is_all_traced(plan: Plan, rows: Sequence[Row]) -> bool:
    """Return whether no evidence is a browser or a task's untraced probes, and no tests wait for CI."""
    if any(claim.kind in _IN_A_BROWSER for claim in plan.claims):
        return False
    if any(row.finding.probes and row.task and not row.quote for row in rows):
        return False
    waiting = [claim for claim in plan.judge_input.policy.claims if claim not in plan.claims]
    return not any(claim.when != "always" and _runs_code(claim) for claim in waiting)


def _ran(function: Function, claim: Claim, row: Row) -> bool:
    return any(function.key in trace.ran_under.get(id, ()) for trace in row.traces for id in claim.target)


def _did_not_run(function: Function, claim: Claim, row: Row) -> bool:
    """Return whether it is known that the claim's own evidence did not run the function."""
    if not row.traces or _ran(function, claim, row):
        return False
    return all(
        function.key in trace.not_run or trace.followed.issuperset(claim.target) for trace in row.traces
    )


def _nothing_ran(function: Function, rows: Sequence[Row]) -> bool:
    """Return whether every run behind these rows is known to have left the function out."""
    if not all(row.traces for row in rows):
        return False
    traces = [trace for row in rows for trace in row.traces]
    is_seen = any(function.language in trace.languages for trace in traces)
    return is_seen and all(function.key in trace.not_run for trace in traces)
