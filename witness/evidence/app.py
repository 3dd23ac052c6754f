"""What the kinds of evidence that talk to the running app have in common."""

from dataclasses import replace

from witness.core.claims import Claim
from witness.core.probes import Output, ProblemKind, StartApp
from witness.core.text import last_error, tail
from witness.core.verdicts import Finding, Verdict
from witness.evidence.commands import printed
from witness.evidence.judging import JudgeInput, Judging, observe, unverified


def did_not_start(output: Output) -> bool:
    return output.problem is not None and output.problem.kind is ProblemKind.NO_START


def not_started(claim: Claim, inputs: JudgeInput, output: Output) -> Judging[Finding]:
    """Judge a claim for which the app did not start on the change. The base shows whose doing that is."""
    assert output.problem
    before = yield from observe(StartApp(inputs.base))
    if before.problem:
        cause = f"{output.problem.cause}, and the app does not start on the base either"
        advice = "fix the service in the policy, or give it what it lacks; see: witness doctor"
        problem = replace(output.problem, cause=cause, next=advice, not_checked=True)
        return replace(
            unverified(problem, shown(output)), base=before.problem.cause, location=output.mentions
        )
    return Finding(
        Verdict.REFUTED,
        with_error(output.problem.cause, output.log),
        expected="the app starts",
        base="it starts",
        next=inputs.next_step(claim),
        location=output.mentions,
        output=shown(output),
    )


def with_error(seen: str, log: str) -> str:
    """Add the exception that the app logged, since a status alone says little."""
    error = last_error(log)
    return f"{seen}\n{error}" if error and error not in seen else seen


def shown(output: Output) -> str:
    """Return the end of what a failed run printed, and of what the app logged meanwhile."""
    if did_not_start(output):
        return tail(output.log, 30)
    return f"{printed(output)}\n{output.log}".strip()
