"""What every judge is told, how one is driven, and the findings that they share."""

import shlex
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar, cast

from witness.core.claims import Claim, Policy, Suite, Waiver
from witness.core.paths import within
from witness.core.probes import Probe, Problem, Seen, TestResult
from witness.core.testids import file_of, name_of, selector_in
from witness.core.verdicts import BrokenTest, Failure, Finding, Verdict
from witness.runners import RUNNERS
from witness.source.files import is_source
from witness.system.threads import side_by_side

Conclusion = TypeVar("Conclusion")
Batch = list[Probe[Any]]
"""Probes that need nothing of each other. They run side by side, and a list of observations comes back."""
Judging = Generator[Probe[Any] | Batch, Any, Conclusion]

_MAX_THREADS = 8


def observe(probe: Probe[Seen]) -> Judging[Seen]:
    """`yield from observe(probe)` is `yield probe`, with the observation's type."""
    return cast(Seen, (yield probe))


def observe_all(probes: Iterable[Probe[Seen]]) -> Judging[list[Seen]]:
    """Yield the probes as one batch, and return their observations in the same order."""
    return cast(list[Seen], (yield list(probes)))


def together(judgings: Iterable[Judging[Conclusion]]) -> Judging[list[Conclusion]]:
    """Advance several judges in step, so that what each asks for next runs in one batch.

    Only the probes run in other threads. The judges take turns, so they may share state.
    """
    judges = list(judgings)
    conclusions: dict[int, Conclusion] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(judges)))
    while answers:
        asked = {}
        for number, answer in answers.items():
            try:
                asked[number] = judges[number].send(answer)
            except StopIteration as end:
                conclusions[number] = end.value
        answers = yield from _answers_to(asked)
    return [conclusions[number] for number in range(len(judges))]


def _answers_to(asked: dict[int, Probe[Any] | Batch]) -> Judging[dict[int, Any]]:
    batch: Batch = []
    for one in asked.values():
        batch += one if isinstance(one, list) else [one]
    seen = iter((yield batch) if batch else ())
    answers = {}
    for number, one in asked.items():
        answers[number] = list(islice(seen, len(one))) if isinstance(one, list) else next(seen)
    return answers


def drive(
    judging: Judging[Conclusion],
    execute: Callable[[Probe[Any]], Any],
    announce: Callable[[Probe[Any]], None] = lambda _: None,
    cancel: Callable[[], None] = lambda: None,
) -> Conclusion:
    """Send a judge the observation for each probe that it yields, until it concludes.

    The observer decides how much of a batch runs at once. `cancel` stops the rest after an interrupt.
    """

    def answer(probe: Probe[Any]) -> Any:
        announce(probe)
        return execute(probe)

    seen = None
    with closing(judging):  # A judge that has paid for something keeps it in a `finally`.
        while True:
            try:
                asked = judging.send(seen)
            except StopIteration as end:
                return cast(Conclusion, end.value)
            if isinstance(asked, list):
                seen = side_by_side(answer, asked, _MAX_THREADS, cancel)
            else:
                seen = answer(asked)


@dataclass(frozen=True)
class JudgeInput:
    subject: str
    base: str
    changed: tuple[str, ...]
    policy: Policy
    retires: tuple[Waiver, ...] = ()
    finished: frozenset[str] = frozenset()
    """Tasks that are being run again after they landed."""
    staged: bool = True
    check_command: str = "witness check"
    """The command that judges the same change again."""
    claims: tuple[Claim, ...] = ()
    """The claims on tests that are judged together. They share their runs."""
    full_claims: tuple[Claim, ...] = ()
    """Those of a full check, where only some are being judged."""
    failed_before: tuple[BrokenTest, ...] = ()
    """The tests that refuted `keeps` in the last check on this branch."""
    drafted: tuple[str, ...] = ()
    """The test ids that drafts name, where a new test may be red until the work is done."""
    rewords: bool = False
    """A commit is being made that changes no file."""

    def timeout(self, claim: Claim) -> float:
        return claim.timeout or self.policy.timeout

    def needs_control(self, claim: Claim) -> bool:
        """Whether the claim must fail on the base, as only a claim about this very change can."""
        return claim.task is not None and claim.task not in self.finished and not claim.unchanged

    def not_retired(self, tests: Iterable[str]) -> set[str]:
        retired = {waiver.target for waiver in self.retires}
        return {test for test in tests if not selector_in(retired, test)}

    def is_drafted(self, test: str) -> bool:
        """Return whether a draft names the test, or a test inside it if it is a file that does not load."""
        return bool(selector_in(self.drafted, test)) or test in map(file_of, self.drafted)

    def next_step(self, claim: Claim, advice: str = "fix it") -> str:
        stage = ", stage it" if self.staged else ""
        return f"{advice}{stage}, then: {self.check_command} --claim {shlex.quote(claim.id)}"

    def suites_of(self, claim: Claim) -> dict[Suite, tuple[str, ...]]:
        """Return the claim's test ids by suite. `keeps: all` has every suite, and no ids."""
        return self.by_suite(claim.target) if claim.target else dict.fromkeys(self.policy.suites, ())

    def by_suite(self, ids: Iterable[str]) -> dict[Suite, tuple[str, ...]]:
        """Group test ids by the suites that run them."""
        routed: dict[Suite, tuple[str, ...]] = {}
        for test in ids:
            for suite, selector in self._route(test):
                routed[suite] = (*routed.get(suite, ()), selector)
        return routed

    def _route(self, test: str) -> list[tuple[Suite, str]]:
        """Send an id to the innermost suite of its language, and a folder also to the suites inside it."""
        suites = sorted(self.policy.suites, key=lambda suite: -suite.depth)
        routes = [(suite, suite.dir) for suite in suites if suite.dir != test and within(suite.dir, test)]
        holders = [suite for suite in suites if within(file_of(test), suite.dir)]
        fitting = [suite for suite in holders if RUNNERS[suite.runner].owns(file_of(test))]
        if is_source(file_of(test)) and not routes:
            # A source file has a language, and no other language's runner gets it.
            outside = [suite for suite in reversed(suites) if RUNNERS[suite.runner].owns(file_of(test))]
            return [(suite, test) for suite in (fitting or outside)[:1]]
        if holders:
            routes.append(((fitting or holders)[0], test))
        return routes or [(suites[-1], test)]

    def without_suite(self, claim: Claim) -> Problem | None:
        """Return what is wrong if one of the claim's test ids is in a language that no suite runs."""
        for test in claim.target:
            if not self._route(test):
                owners = [name for name, runner in RUNNERS.items() if runner.owns(file_of(test))]
                return Problem(
                    f"no suite in the policy runs the tests in {file_of(test)}",
                    f"fix the id, or add a suite to `tests` in the policy, with `runner: {owners[0]}`",
                )
        return None


def unverified(problem: Problem, output: str = "") -> Finding:
    return Finding(
        Verdict.UNVERIFIED,
        problem.cause,
        next=problem.next,
        location=problem.location,
        output=output,
        not_checked=problem.not_checked,
    )


def without_control(holding: Finding, problem: Problem) -> Finding:
    """Make a finding unverified because its control could not be run on the base."""
    base = f"no result: {problem.cause}"
    next = f"on the base, {problem.next}"
    return replace(holding, verdict=Verdict.UNVERIFIED, base=base, next=next, not_checked=problem.not_checked)


def held_before(holding: Finding, claim: Claim, base: str) -> Finding:
    """Make a finding unverified because its evidence holds on the base too."""
    return replace(
        holding,
        verdict=Verdict.UNVERIFIED,
        expected="evidence that fails on the base",
        observed=f"{holding.observed}, but it holds on the base too",
        base=f"holds there too: {base}",
        next="give evidence that only this change meets, or add `unchanged: true` if it is meant to stay so",
        location=claim.location,
    )


def refuted_by(failures: list[TestResult], next: str, base: str = "") -> Finding:
    """Return a refutation that shows the first failure in full, and the others a line each."""
    first, *others = failures
    located_in_its_file = first.location and first.location.file == file_of(first.id)
    return Finding(
        Verdict.REFUTED,
        observed=first.observed,
        expected=first.expected or ("it can be collected" if first.loading else "it passes"),
        base=base,
        next=next,
        location=first.location,
        test=name_of(first.id) if located_in_its_file else first.id,
        more=tuple(Failure(other.id, other.observed.partition("\n")[0], other.location) for other in others),
    )
