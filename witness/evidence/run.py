"""`run`: a command meets `expect` on the subject, and does not on the base with the change's tests."""

from dataclasses import replace

from witness.core.claims import Claim, Expect
from witness.core.paths import join, within
from witness.core.probes import Cost, Output, Problem, ProblemKind, ReadSources, RunCommand, SplitSides
from witness.core.verdicts import Finding, Strength, Verdict
from witness.evidence import app, exit_code_only, expect, only_new
from witness.evidence.commands import hollow, obstacle, summary
from witness.evidence.expect import Miss
from witness.evidence.findings import with_place
from witness.evidence.judging import (
    JudgeInput,
    Judging,
    held_before,
    observe,
    observe_all,
    unverified,
    without_control,
)
from witness.evidence.kind import AuditUse, EvidenceKind, Target
from witness.runners.commands import named_by
from witness.source import shell
from witness.source.files import is_source

_SEARCH_TOOLS = ("grep", "egrep", "fgrep", "rg", "git", "find", "ls")
_TEXT_TOOLS = frozenset((*_SEARCH_TOOLS, "test", "[", "cat", "head", "tail", "wc", "sed", "awk"))
_SHELL_WORDS = frozenset(("", "cd", "echo", "true", "false", "exit"))


def judge(claim: Claim, inputs: JudgeInput) -> Judging[Finding]:
    probes = [_probe(claim, inputs, inputs.subject, attempt) for attempt in range(claim.repeat)]
    at_once = 1 if probes[0].alone else inputs.policy.jobs
    for attempt, probe in enumerate(probes):
        if attempt % at_once == 0:
            yield from observe_all(probes[attempt : attempt + at_once])
        output = yield from observe(probe)
        miss = obstacle(output, claim.expect.exit) or (yield from _check(claim, inputs, output, attempt))
        if app.did_not_start(output):
            return (yield from app.not_started(claim, inputs, output))
        if isinstance(miss, Problem):
            return unverified(miss, app.shown(output))
        if miss:
            observed = miss.observed + (f" (run {attempt + 1} of {claim.repeat})" if claim.repeat > 1 else "")
            refuted = Finding(
                Verdict.REFUTED,
                observed,
                miss.expected,
                next=inputs.next_step(claim),
                location=output.mentions,
                output=app.shown(output) if output.exit != claim.expect.exit else output.log,
            )
            if output.exit == claim.expect.exit:
                return refuted
            refuted = yield from with_place(claim, inputs, output, refuted)
            if claim.only_new:
                return (yield from only_new.judge_failure(claim, inputs, output, refuted))
            return refuted
    wanted = expect.describe(claim.expect, f"exit {claim.expect.exit}")
    holding = Finding(Verdict.CONFIRMED, summary(output), wanted, notes=expect.edited_schema(claim, inputs))
    if exit_code_only.is_exit_code_only(claim, inputs.policy):
        holding = replace(holding, observed=f"exit {output.exit}; {exit_code_only.WARNING}")
    if claim.unchanged:
        nowhere = yield from observe(_probe(claim, inputs, None, 0))
        if not (yield from _check(claim, inputs, nowhere, 0)):
            return replace(holding, notes=(*holding.notes, hollow(claim)))
    if not inputs.needs_control(claim):
        return holding
    return (yield from _with_control(claim, inputs, holding, output.cost))


def _with_control(claim: Claim, inputs: JudgeInput, holding: Finding, cost: Cost) -> Judging[Finding]:
    """Run the command on the base's code, where it must not hold."""
    tree = yield from _control_tree(claim, inputs)
    for attempt in range(claim.repeat):
        # Under `max_ratio` this run has been made already, without a bound, as its number is needed.
        before = yield from observe(replace(_probe(claim, inputs, tree, attempt), bound=cost))
        if before.problem and app.did_not_start(before):
            return replace(holding, base=f"does not hold: {before.problem.cause}", strength=Strength.PRESENT)
        miss = yield from _check(claim, inputs, before, attempt)
        if isinstance(miss, Problem) and miss.kind is not ProblemKind.BOUND:
            return without_control(holding, miss)
        if miss:
            how = f"it {miss.cause}" if isinstance(miss, Problem) else summary(before)
            strength = yield from _strength(claim.target[0], inputs, tree)
            return replace(holding, base=f"does not hold: {how}", strength=strength)
    company = "" if tree == inputs.base else " (with the change's tests)"
    return held_before(holding, claim, summary(before) + company)


def _control_tree(claim: Claim, inputs: JudgeInput) -> Judging[str]:
    """Return the base with the change's test side, or `pytest FILE` would fail only for its own test."""
    tree = inputs.base
    if claim.expect.max_ratio is not None:  # The base's own number is the yardstick.
        return tree
    for suite in inputs.policy.suites:
        sides = yield from observe(SplitSides(suite, tree, inputs.subject))
        tree = sides.old_code
    return tree


def _strength(command: str, inputs: JudgeInput, control: str) -> Judging[Strength]:
    """Return how much it shows that a command fails on the control's tree and holds now."""
    named = tuple(sorted(set(named_by(command, ".")).intersection(inputs.changed)))
    text_read = _text_read_by(command, inputs.changed)
    if text_read is not None:
        return Strength.PRESENT if any(map(is_source, text_read)) else Strength.CHANGED
    if named:
        before = yield from observe(ReadSources(control, named, skim=True))
        if len(before) < len(named):  # It names a script that the change adds.
            return Strength.PRESENT
    return Strength.CHANGED


def _text_read_by(command: str, changed: tuple[str, ...]) -> list[str] | None:
    """Return the changed files that a command such as `grep` may read, or None if it runs a real program."""
    words = []
    for simple in shell.commands_in(command):
        program, arguments = shell.program_of(simple.words)
        if program not in _TEXT_TOOLS | _SHELL_WORDS:
            return None
        words += [join(".", word) for word in (*arguments, *simple.redirects)]
    named = [path for path in changed if any(within(path, word) for word in words)]
    return named or list(changed)


def _probe(claim: Claim, inputs: JudgeInput, tree: str | None, attempt: int) -> RunCommand:
    """The observer repeats a run that fails in company, but can't tell that company spoiled an output."""
    return RunCommand(tree, claim.target[0], inputs.timeout(claim), attempt, alone=claim.expect != Expect())


def _check(claim: Claim, inputs: JudgeInput, output: Output, attempt: int) -> Judging[Miss | Problem | None]:
    if output.problem:
        return output.problem
    if output.exit != claim.expect.exit:
        return Miss(f"exit {claim.expect.exit}", f"exit {output.exit}")
    if output.cut and expect.reads_text(claim.expect):
        return Problem("the output is too large to hold against `expect`", "filter it in the command")
    base = None
    if claim.expect.max_ratio is not None:
        before = yield from observe(_probe(claim, inputs, inputs.base, attempt))
        base = before if before.exit == claim.expect.exit and not before.problem else None
    return (yield from expect.check_output(claim.expect, inputs, output, base))


KIND = EvidenceKind(target=Target.COMMAND, judge=judge, audit=AuditUse.JUDGE, has_control=True)
