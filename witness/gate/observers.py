"""Choosing the observer for a plan, and telling it how the run ended."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from witness.core.probes import RunScript, RunTests
from witness.core.verdicts import ReusedResult, Run
from witness.evidence import command_of
from witness.evidence.judging import drive
from witness.observe.cache.saving import SavingExecutor
from witness.observe.executor import Executor
from witness.observe.fence import Fence
from witness.observe.sandboxes import profile_for
from witness.reviews.inputs import Inputs
from witness.reviews.migrate import drop_of
from witness.reviews.plan import Plan
from witness.reviews.strength import watch_for

AnyExecutor = TypeVar("AnyExecutor", bound=Executor)


def observer_for(inputs: Inputs, plan: Plan) -> Executor:
    """Return an observer that executes every probe."""
    return _observer(Executor, inputs, plan, fresh=False)


def saving_observer_for(inputs: Inputs, plan: Plan, fresh: bool = False) -> SavingExecutor:
    """Return an observer that shares its observations with other checks."""
    return _observer(SavingExecutor, inputs, plan, fresh)


def _observer(kind: type[AnyExecutor], inputs: Inputs, plan: Plan, fresh: bool) -> AnyExecutor:
    context = inputs.run_context
    profile = sandbox_profile(plan)
    observer = kind(
        inputs.subject, inputs.change.base, inputs.policy, profile, context.hidden_paths, fresh or context.ci
    )
    if context.ci:  # A job's servers are there for its tests.
        observer.runtime.fence = Fence()
    observer.services.databases.from_empty = drop_of(plan) is not None
    observer.watch = drive(watch_for(inputs, plan), observer.observe)
    return observer


def sandbox_profile(plan: Plan) -> str:
    commands = filter(None, map(command_of, plan.claims))
    return profile_for(plan.judge_input.policy, commands)


def settled(run: Run, plan: Plan, observer: Executor) -> Run:
    """Tell the observer how the run ended, and return the run with what was reused."""
    if not isinstance(observer, SavingExecutor):
        return run
    # A partial run may pass although the suite has a failure that a full one would block.
    observer.settle(run.passed and not run.partial, set(_failed_commands(run, plan)))
    reused = []
    for probe in observer.reused:
        code = "base" if observer.has_old_code(probe) else "change"
        if isinstance(probe, RunTests):
            reused.append(ReusedResult("tests", probe.suite.dir, code))
        elif isinstance(probe, RunScript):
            reused.append(ReusedResult("probe", probe.interpreter, code))
        else:
            reused.append(ReusedResult("command", probe.command, code))
    for crawl in observer.reused_crawls:
        reused.append(ReusedResult("crawl", ", ".join(crawl.starts), "base"))
    return replace(run, reused_results=tuple(reused))


def _failed_commands(run: Run, plan: Plan) -> Iterator[str]:
    failed = {(row.task, row.id) for row in run.blocking}
    for claim in plan.claims:
        command = command_of(claim)
        if command and (claim.task, claim.id) in failed:
            yield command
