"""`require: [evidence]`: something shows that the change does anything, and it need not be a task."""

from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import replace

from witness.core.change import is_merge
from witness.core.claims import Claim
from witness.core.errors import WitnessError
from witness.core.text import count
from witness.core.verdicts import Failure, Finding, Origin, Row, Strength, Verdict, row_for
from witness.evidence import judge_claim
from witness.evidence.judging import Judging
from witness.reviews.changed_code import sides_of
from witness.reviews.inputs import Inputs
from witness.reviews.plan import Plan
from witness.reviews.review import Case, Found, Review


def is_required(inputs: Inputs, plan: Plan) -> bool:
    if "evidence" not in plan.required or not plan.selection.chooses("rules"):
        return False
    if inputs.tasks.in_play or inputs.run_context.reverts or plan.sets_up:
        return False
    # A draft will do until CI, and so will a merge, whose work was checked where it was committed.
    can_wait = bool(inputs.tasks.drafts) or is_merge(inputs.change, inputs.run_context)
    return inputs.run_context.ci or not can_wait


def _run(case: Case) -> Judging[Found]:
    [rules] = [row for row in case.rows if row.name == "rules"]
    # A row that fails may be the evidence once it is mended, and blocks the change until then.
    is_pending = any(_may_become_evidence(row) for row in case.rows)
    shown = _shown_without_tests(case)
    if case.ran_here:
        tests = yield from rows_from_tests(case.plan, case.rows, whole_base=not (shown or is_pending))
    else:
        tests = [row for row in case.rows if is_from_tests(row, case.plan)]
    if tests:
        shown = f"has evidence: {count(len(tests), 'claim')} from its tests"
    if shown and rules.finding.confirmed:
        return Found([*tests, replace(rules, finding=replace(rules.finding, observed=shown))])
    if shown:
        return Found(tests)
    if is_pending:
        return Found(absorbed=[rules] if rules.finding.confirmed else [])
    return Found([_lacking(case, rules)])


def rows_from_tests(plan: Plan, others: Sequence[Row], whole_base: bool) -> Judging[list[Row]]:
    """Return a row for each claim that `--from-diff` would write for tests that fail on the base.

    With `whole_base`, if no new or edited test does, the base's suite runs to find one that was red.
    """
    from witness.evidence.from_diff import gather, mended

    given = plan.judge_input
    claims: list[Claim] = []
    with suppress(WitnessError):  # The tests do not run, so they show nothing.
        if any(sides.old_tests != given.subject for sides in (yield from sides_of(plan))):
            claims = (yield from gather(given, edited_only=True)).test_claims
        if whole_base and all(claim.kind == "passes" for claim in claims):
            claims = (yield from mended(given)).test_claims
    together = replace(given, claims=(*given.claims, *claims))
    rows: list[Row] = []
    for claim in claims:
        if claim.kind == "passes":
            continue
        finding = yield from judge_claim(claim, together)
        taken = {one.id for one in plan.claims} | {row.id for row in (*others, *rows)}
        rows.append(row_for(_as_of_no_task(claim, taken), finding))
    return rows


def is_from_tests(row: Row, plan: Plan) -> bool:
    is_planned = any((claim.task, claim.id) == (row.task, row.id) for claim in plan.claims)
    return row.kind in ("fixes", "adds") and row.id.startswith("test-") and not is_planned


def _as_of_no_task(claim: Claim, taken: Set[str]) -> Claim:
    number = 1
    while f"test-{number}" in taken:
        number += 1
    return replace(claim, id=f"test-{number}", task=None)


def _shown_without_tests(case: Case) -> str:
    requirements = [row for row in case.rows if row.quote]
    if requirements and all(row.finding.confirmed for row in requirements):
        return "has evidence: the request is checked"
    if any(row.kind == "crawl" and row.finding.strength is Strength.CHANGED for row in case.rows):
        return "has evidence: a page changed"
    return ""


def _may_become_evidence(row: Row) -> bool:
    if row.finding.confirmed or (row.kind == "keeps" and row.finding.not_checked):
        return False
    return bool(row.quote) or row.origin is Origin.REQUEST or row.kind in ("keeps", "crawl")


def _lacking(case: Case, rules: Row) -> Row:
    finding = Finding(
        Verdict.REFUTED,
        "the change adds or edits no test that fails without it, and has no task",
        "a test that fails on the base, a checked request, a page that changed, or a task",
        next="write a test that fails without the change. For a refactoring, or what no test can show, "
        "run `witness task new NAME` and state your claims",
        location=case.plan.required["evidence"],
    )
    crawls = [row for row in case.rows if row.kind == "crawl" and row.finding.confirmed]
    more = tuple(Failure(row.id, row.finding.observed) for row in crawls)
    finding = replace(finding, more=more)
    other = rules.finding
    if not other.confirmed:
        finding = replace(finding, more=(Failure("rules", other.observed, other.location), *other.more))
    return replace(rules, says="This change needs evidence, and has none", finding=finding)


REVIEW = Review(is_due=lambda case: is_required(case.inputs, case.plan), run=_run)
