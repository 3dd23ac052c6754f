"""A run from start to end: plan, judge, review, conclude, record."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime

from witness.core.errors import WitnessError
from witness.core.verdicts import Result, Run
from witness.evidence.judging import drive
from witness.evidence.progress import Progress
from witness.gate import early, failed_before, observers
from witness.gate.judging import judge_all
from witness.gate.masking import without_written_secrets
from witness.gate.options import Options, Patience
from witness.gate.planning import make_plan
from witness.gate.result import conclude
from witness.git.changes import staged_tree
from witness.ledger.reuse.conditions import Conditions
from witness.ledger.reuse.left_out import left_out
from witness.observe.executor import Executor
from witness.reviews.asking import Models
from witness.reviews.inputs import Inputs
from witness.reviews.plan import Plan
from witness.reviews.review import Case, Found, Review
from witness.reviews.table import REVIEWS
from witness.system.timers import LateError, deadline


def run_and_record(inputs: Inputs, options: Options) -> Run:
    early.let_finish(inputs.repo)
    ledger = inputs.ledger
    in_ci = inputs.run_context.ci
    plan = make_plan(inputs, options.selection)
    if in_ci:
        observer = observers.observer_for(inputs, plan)
    else:
        observer = observers.saving_observer_for(inputs, plan, options.fresh)
    conditions = Conditions.of(inputs.policy, "" if in_ci else observer.runtime.fingerprint)
    if not (in_ci or options.fresh):
        plan = failed_before.recalled(inputs, plan)

    with _within(options.patience, inputs, observer):
        run = run_plan(inputs, plan, observer, options)
    if not in_ci:
        failed_before.remember(inputs, run)
    run = observers.settled(run, plan, observer)
    run = options.finish(without_written_secrets(run, inputs, observer.masker))

    state = inputs.state
    if _index_has_moved(inputs):
        if run.passed:
            state = ""  # The run neither approves its tree nor counts as a failure of it.
        run = replace(run, result=Result.BLOCKED, reason="The index changed during the check. Run it again.")
    run = ledger.record(run, state, conditions.written(ledger.last_model_memo()))
    passing_warnings = (*ledger.store.warnings, *left_out(inputs.subject, inputs.change))
    return replace(run, warnings=(*passing_warnings, *run.warnings))


def run_plan(inputs: Inputs, plan: Plan, observer: Executor, options: Options) -> Run:
    """Judge a change without recording the run."""
    started = datetime.now(UTC)
    clock = time.monotonic()
    display = options.progress() if options.progress else nullcontext(Progress())
    with display as progress, closing(observer):
        rows = options.joined(plan, observer) if options.joined else judge_all(plan, observer, progress)
        models = Models(inputs, plan, observer, options.fresh)
        judged = Found([*rows, *plan.builtin_rows, *options.rows])
        case = Case(inputs, plan, observer, models, progress, not options.joined, judged)
        for review in REVIEWS.values():
            if review.is_due(case):
                case = case.with_found(_found_by(review, case))
    return conclude(case, started, time.monotonic() - clock)


def _found_by(review: Review, case: Case) -> Found:
    """Run a review, and share its time among the rows that it adds."""
    clock = time.monotonic()
    found = drive(
        review.run(case), case.models.observe, case.progress.examining, case.observer.runtime.cancel
    )
    known = {row.name for row in case.rows}
    new = [row for row in found.rows if row.name not in known]
    seconds = round((time.monotonic() - clock) / (len(new) or 1), 3)
    return replace(found, rows=[replace(row, seconds=seconds) if row in new else row for row in found.rows])


@contextmanager
def _within(patience: Patience | None, inputs: Inputs, observer: Executor) -> Iterator[None]:
    if not patience:
        yield
        return
    seconds = patience.seconds(inputs.policy)
    try:
        with deadline(seconds, observer.runtime.cancel):
            yield
    except LateError:
        problem = f"the hook stopped the check after {seconds:g} s, with no verdict"
        raise WitnessError(problem, patience.next) from None


def _index_has_moved(inputs: Inputs) -> bool:
    """Say whether something else is staged now. git commits what is staged when the hook ends."""
    return inputs.change.kind == "staged" and staged_tree(inputs.repo) != inputs.change.tree
