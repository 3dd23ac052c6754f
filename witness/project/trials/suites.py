"""Running a suite in a snapshot, and finding out why tests that pass for the developer don't pass there.

If some tests fail or skip, they run again in a snapshot that has the developer's variables and ignored
files. If that makes them pass, those are halved again and again, until only the needed ones are left.
Nothing runs in the work tree, and all of it shares one time limit. A suite that uses it up gets another.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from witness.core.claims import Suite
from witness.core.probes import SEE_DOCTOR, ProblemKind, RunTests, TestRun
from witness.core.text import clip, count, some
from witness.observe import lacking
from witness.observe.apps.addresses import may_lend
from witness.observe.links import is_small
from witness.observe.sandboxes import faithful, profile_for
from witness.project.draft import Draft
from witness.project.trials.bench import Bench, Outcome
from witness.runners import RUNNERS, tox
from witness.runners.base import label
from witness.runners.detect import detect, has_tests

_MAX_SAMPLE = 200


class Extra(NamedTuple):
    """A variable or an ignored path that the developer has, and a snapshot lacks."""

    name: str
    is_path: bool


def try_suites(draft: Draft, bench: Bench) -> Iterator[Outcome]:
    if draft.unsafe:
        return
    if draft.suites:
        yield from examine_suites(bench)
    # A claim on a suite with no test is unverified, and would block every commit.
    with_tests = [suite for suite in draft.suites if suite not in bench.without_tests]
    if with_tests:
        draft.suites = with_tests
        return
    suites = draft.suites or [Suite(detect([bench.subject], ".", None))]
    draft.awaits_tests = not has_tests(bench.subject, suites)
    draft.left_out["suite"] = "No test ran. Uncomment this once `witness doctor` finds one."


def examine_suites(bench: Bench) -> Iterator[Outcome]:
    """Yield what running each suite shows. The bench's policy gains what they need."""
    deadline = time.monotonic() + bench.seconds
    troubled = False
    for suite in bench.policy.suites:
        for outcome in _Trial(bench, suite, deadline).outcomes():
            troubled = troubled or not outcome.is_fine
            bench.policy = replace(bench.policy, **outcome.settings)
            yield outcome
    for warning in lacking.packages_left_out(bench.subject, bench.policy, failed=troubled):
        yield Outcome(warning)


@dataclass(frozen=True)
class _Trial:
    bench: Bench
    suite: Suite
    deadline: float

    def outcomes(self) -> Iterator[Outcome]:
        plain = self._run(())
        yield self._summary(plain)
        if _timed_out(plain):
            yield from self._needs_so_far(plain)
            return
        if not plain.problem:
            self.bench.passing[self.suite] = plain.passed
            if not plain.results:
                self.bench.without_tests.add(self.suite)
        if plain.problem or not plain.passed or len(plain.passed) < len(plain.results):
            yield from self._left_to_tox(plain)
            yield from self._needs(plain)

    def _needs_so_far(self, stopped: TestRun) -> Iterator[Outcome]:
        """Yield what the tests need that had failed or skipped when the run was stopped."""
        ended = {id: result for id, result in stopped.results.items() if result.outcome != "collected"}
        if len(ended) > len(stopped.passed):
            # Its own bench, as the suite did not run to its end, and later trials take it that it did.
            trial = _Trial(replace(self.bench, passing={}), self.suite, time.monotonic() + self.bench.seconds)
            yield from trial._needs(TestRun(ended))

    def _needs(self, plain: TestRun) -> Iterator[Outcome]:
        """Yield what the tests that did not pass need of the developer's variables and ignored files."""
        extras = self._extras()
        if not extras:
            return
        only = None
        if not plain.problem and not any(result.loading for result in plain.results.values()):
            only = tuple(sorted(plain.results.keys() - plain.passed)) or None
        lent = self._run(extras, only)
        gained = sorted(lent.passed - plain.passed)
        if _timed_out(lent):
            yield Outcome("time ran out before those tests were tried with your variables and ignored files")
        sample = tuple(gained[:: len(gained) // _MAX_SAMPLE + 1])
        if not gained or self._passes((), sample):  # Then they are flaky, or upset by other tests.
            return
        likely = self._likely(extras)
        if likely and likely != extras and self._passes(likely, sample):
            extras = likely
        needed = self._needed([], extras, sample)
        tests = f"{count(len(gained), 'test')} ({some(gained, 1)})"
        if time.monotonic() > self.deadline:
            yield Outcome(
                f"{tests} can pass only with some of your variables or ignored files; time ran out",
                remedy="witness doctor tries for longer",
            )
            return
        lendable = []
        for extra in needed:
            if extra.is_path and (hidden := lacking.hidden_source(self.bench.subject.repo, extra.name)):
                yield Outcome(f"{tests} cannot pass in a clone: {hidden}", remedy=lacking.SOURCE_REMEDY)
            else:
                lendable.append(extra)
        if lendable == needed:
            self.bench.passing[self.suite] = plain.passed | lent.passed
        if lendable:
            names = some([extra.name for extra in lendable])
            yield Outcome(f"{tests} can pass only with your {names}", settings=self._settings(lendable))

    def _summary(self, run: TestRun) -> Outcome:
        name = label(self.suite)
        if _timed_out(run):
            done = f"{count(len(run.passed), 'test')} had passed and {len(run.failed)} failed"
            text = f"{name} was stopped in a snapshot, to save your time: {done}"
            return Outcome(text, remedy="to run it whole: witness check")
        if run.problem:
            remedy = run.problem.next.removesuffix(SEE_DOCTOR)
            return Outcome(f"{name} does not run in a snapshot: {run.problem.cause}", remedy=remedy)
        skipped = len(run.results) - len(run.passed) - len(run.failed)
        text = (
            f"{name} ran in a snapshot: {len(run.passed)} passed, {len(run.failed)} failed, {skipped} skipped"
        )
        if run.failed:
            first = run.results[min(run.failed)]
            text += f". A test that fails there guards nothing. {first.id}: {clip(first.observed, 150)}"
        return Outcome(text, is_fine=bool(run.passed) and not run.failed)

    def _left_to_tox(self, run: TestRun) -> Iterator[Outcome]:
        """Yield what tox or nox would have given the tests, and a snapshot does not."""
        runner = RUNNERS[self.suite.runner]
        fails_to_load = any(run.results[id].loading for id in run.failed)
        if fails_to_load and (remedy := runner.environment_remedy(self.suite, self.bench.subject)):
            yield Outcome("some tests do not load, perhaps for want of a package", remedy=remedy)
        if line := tox.env_line(self.bench.subject, self.suite, self.bench.policy.env):
            yield Outcome("tox sets variables that the policy does not", remedy=f"add to it: `{line}`")

    def _extras(self) -> list[Extra]:
        """Return what can be lent without risk to the work tree."""
        subject, policy = self.bench.subject, self.bench.policy
        root = subject.repo.root
        profile = profile_for(policy, ())
        is_protected = profile != "directory" and faithful().mounts
        extras = []
        for path in lacking.unborrowed_paths(subject, policy):
            if (is_protected or is_small(root / path)) and may_lend(subject, policy, path=path):
                extras.append(Extra(path, is_path=True))
        for name in lacking.unpassed_variables(policy):
            # Unless the snapshot is mounted in its place, such a value leads the tests to the work tree.
            is_harmless = is_protected or str(root) not in os.environ[name]
            if is_harmless and may_lend(subject, policy, variable=name):
                extras.append(Extra(name, is_path=False))
        return extras

    def _likely(self, extras: list[Extra]) -> list[Extra]:
        """Return the paths, and the variables that the project names. Trying these first saves runs."""
        subject = self.bench.subject
        variables = [extra.name for extra in extras if not extra.is_path]
        if not variables:
            return extras
        words: set[str] = set()
        for path in subject.search(variables):
            words.update(re.findall(r"\w+", subject.text(path)))
        return [extra for extra in extras if extra.is_path or extra.name in words]

    def _needed(self, kept: list[Extra], candidates: list[Extra], tests: tuple[str, ...]) -> list[Extra]:
        """Return the fewest candidates that make the tests pass, given that `kept` alone does not."""
        if len(candidates) == 1 or time.monotonic() > self.deadline:
            return candidates
        first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        for half in (first, second):
            if self._passes([*kept, *half], tests):
                return self._needed(kept, half, tests)
        from_first = self._needed([*kept, *second], first, tests)
        return from_first + self._needed([*kept, *from_first], second, tests)

    def _passes(self, extras: Sequence[Extra], tests: tuple[str, ...]) -> bool:
        if time.monotonic() > self.deadline:
            return False
        return self._run(extras, tests).passed.issuperset(tests)

    def _run(self, extras: Sequence[Extra], only: tuple[str, ...] | None = None) -> TestRun:
        seconds = min(self.bench.policy.timeout, max(1, round(self.deadline - time.monotonic())))
        executor = self.bench.executor(timeout=seconds, **self._settings(extras))
        return executor.observe(RunTests(self.bench.subject.oid, self.suite, seconds, only=only))

    def _settings(self, extras: Sequence[Extra]) -> dict[str, Any]:
        paths = [extra.name for extra in extras if extra.is_path]
        variables = [extra.name for extra in extras if not extra.is_path]
        return lacking.lending(self.bench.subject, self.bench.policy, paths, variables)


def _timed_out(run: TestRun) -> bool:
    return run.problem is not None and run.problem.kind is ProblemKind.TIMEOUT
