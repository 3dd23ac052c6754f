"""`migrate`: the change's migration works on the base's database, with its rows, and its `seed` works."""

from dataclasses import replace

from witness.core.claims import Waiver
from witness.core.probes import Migrate, ProblemKind
from witness.core.services import MIGRATE
from witness.core.verdicts import Finding, Note, Row, Verdict
from witness.evidence.commands import printed
from witness.evidence.judging import Judging, observe, unverified
from witness.reviews.plan import Plan
from witness.reviews.review import Case, Found, Review

_SAYS = "The change's migration works on the base's database"


def drop_of(plan: Plan) -> Waiver | None:
    """Return the entry by which a task has the change start from an empty database."""
    for task in plan.tasks:
        for drop in task.drops:
            if drop.target == MIGRATE:
                return drop
    return None


def _is_due(case: Case) -> bool:
    policy = case.inputs.policy
    return (
        bool(policy.migrate or policy.seed) and case.ran_here and not (case.plan.exempt or case.plan.partial)
    )


def _run(case: Case) -> Judging[Found]:
    finding = yield from _finding(case.plan)
    drop = drop_of(case.plan)
    if drop:
        note = Note("dropped-claim", f"The change starts from an empty database: {drop.why}", drop.location)
        finding = replace(finding, notes=(note,))
    policy = case.inputs.policy
    if not policy.migrate:
        return Found([Row(MIGRATE, "The change's seed works", f"seed: {policy.seed}", finding)])
    return Found([Row(MIGRATE, _SAYS, f"migrate: {policy.migrate}", finding)])


def _finding(plan: Plan) -> Judging[Finding]:
    inputs = plan.judge_input
    output = yield from observe(Migrate(inputs.subject))
    problem = output.problem
    if problem and (problem.not_checked or problem.kind is not ProblemKind.MIGRATION):
        return replace(unverified(problem, printed(output)), location=output.mentions)
    is_dropped = drop_of(plan) is not None
    if problem:
        return Finding(
            Verdict.REFUTED,
            problem.cause,
            "exit 0",
            next=problem.next,
            location=output.mentions,
            output=printed(output),
        )
    if is_dropped:
        return Finding(Verdict.CONFIRMED, "exit 0, on an empty database", "exit 0")
    before = yield from observe(Migrate(inputs.base))
    if before.problem:
        return Finding(Verdict.CONFIRMED, "exit 0, on an empty database", "exit 0", before.problem.cause)
    return Finding(Verdict.CONFIRMED, "exit 0", "exit 0")


REVIEW = Review(is_due=_is_due, run=_run)
