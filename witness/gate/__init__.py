"""The one way through the gate, for the command, the hooks, the loop and CI.

Most commits end at a reused approval, so this module imports the rest of the flow late.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from witness.core.change import FULL_RUN, Change, RunContext
from witness.core.verdicts import Run
from witness.gate.options import Options
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.ledger.reuse import reusable_approval
from witness.ledger.reuse.stopped import standing_failure
from witness.ledger.runs import Ledger
from witness.report.table_file import TableFile

if TYPE_CHECKING:
    from witness.reviews.inputs import Inputs

_DEFAULTS = Options()


def check(
    repo: Repository, ledger: Ledger, change: Change, run_context: RunContext, options: Options = _DEFAULTS
) -> Run:
    """Reuse the change's verdict, or else judge it and record the run. Then write WITNESS.md."""

    @cache
    def inputs() -> "Inputs":
        from witness.reviews.inputs import read_inputs

        return read_inputs(repo, ledger, change, run_context)

    table = TableFile(repo)
    run = None
    if options.selection == FULL_RUN and not options.fresh:
        run = standing_failure(ledger, change, run_context)
        run = run or _earlier_approval(Tree(repo, change.tree), ledger, change, run_context, table, inputs)
    if not run:
        from witness.gate.running import run_and_record

        given = inputs()
        table.begin()
        run = run_and_record(given, options)
    table.show(run)
    return replace(run, warnings=(*run.warnings, *table.warnings))


def is_overturned(inputs: "Inputs", run: Run) -> bool:
    """Say whether a review has learnt something since an approval that voids it."""
    from witness.gate.planning import make_plan
    from witness.reviews.table import REVIEWS

    plan = make_plan(inputs)
    return any(review.overturns(inputs, plan, run) for review in REVIEWS.values() if review.overturns)


def _earlier_approval(
    subject: Tree,
    ledger: Ledger,
    change: Change,
    run_context: RunContext,
    table: TableFile,
    inputs: Callable[[], "Inputs"],
) -> Run | None:
    def overturned(approval: Run) -> bool:
        return is_overturned(inputs(), approval)

    run = reusable_approval(ledger, subject, change, run_context, overturned)
    if run or not run_context.request:
        return run
    # Where no rule has a model read the request, it is only shown, and any approval will do.
    if inputs().policy.judges_requests:
        return None
    run = reusable_approval(ledger, subject, change, replace(run_context, request=None), overturned)
    if not run:
        return None
    table.begin()  # The table of that run lacks this request.
    return replace(run, request=inputs().request)
