"""Trying whether two copies of each suite can run at once. If so, a check need not run one after another."""

from collections.abc import Iterator

from witness.core.claims import Suite
from witness.core.probes import RunTests, TestRun
from witness.core.text import some
from witness.project.draft import Draft
from witness.project.trials.bench import Bench, Outcome
from witness.runners.base import label
from witness.system.threads import side_by_side

_JOBS = 2


def try_side_by_side(draft: Draft, bench: Bench) -> Iterator[Outcome]:
    if not draft.suites:
        if draft.crawl:  # The app has its own ports and database, so nothing can clash with it.
            yield Outcome("there are no tests that could clash", is_fine=True, settings={"jobs": _JOBS})
        return
    # A suite that did not run alone gives nothing to compare with.
    if draft.unsafe or not all(map(bench.passing.get, bench.policy.suites)):
        return
    for suite in bench.policy.suites:
        passing = bench.passing[suite]
        for run in _run_copies(bench, suite):
            upset = sorted(passing - run.passed)
            if run.problem or upset:
                cause = run.problem.cause if run.problem else f"{some(upset, 1)} did not pass"
                text = f"{label(suite)} does not run beside itself ({cause}), so runs will take turns"
                yield Outcome(text, is_fine=True)
                return
    yield Outcome("the tests also pass beside themselves", is_fine=True, settings={"jobs": _JOBS})


def _run_copies(bench: Bench, suite: Suite) -> list[TestRun]:
    # One executor would run equal probes once, and would hide a clash by repeating the run alone.
    executors = [bench.executor() for _ in range(_JOBS)]
    probe = RunTests(bench.subject.oid, suite, bench.seconds)

    def cancel() -> None:
        for executor in executors:
            executor.runtime.cancel()

    return side_by_side(lambda executor: executor.observe(probe), executors, _JOBS, cancel)
