"""Proving that a standing claim can fail: it holds today, and its own judge refutes a planted fault."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, cast

from witness.core.claims import Claim, Suite
from witness.core.errors import Location
from witness.core.pages import Crawl, Crawled
from witness.core.paths import POLICY, join
from witness.core.probes import Output, Probe, ProblemKind, RunCommand, RunTests
from witness.core.text import clip, tail
from witness.core.verdicts import Finding, Verdict
from witness.evidence import exit_code_only, judge_claim
from witness.evidence.judging import JudgeInput, drive
from witness.git.trees import Tree
from witness.manifest.quoting import setting
from witness.observe.executor import Executor
from witness.observe.sandboxes import profile_for
from witness.project.survey import all_checks
from witness.project.trials import faults
from witness.project.trials.bench import Bench, Outcome
from witness.runners.base import label
from witness.runners.javascript import package
from witness.runners.starter import Check, Kind
from witness.source import shell

_ONLY_READ = (Kind.LINT, Kind.TYPES, Kind.FORMAT, Kind.LOCK)
# For a command that someone else wrote. The first that matches says what it is meant to catch.
_SIGNS = {
    Kind.MIGRATIONS: r"makemigrations|alembic check|db check|prisma migrate|drizzle-kit",
    Kind.LOCK: r"\block\b|--frozen-lockfile|--locked|--immutable|npm ci|go mod tidy",
    Kind.BUILD: r"(npm|yarn|bun)( run)? build\b|\b(vite|next|cargo|go) build\b",
    Kind.TYPES: r"\b(tsc|mypy|pyright|type-?check|check-types)\b",
    Kind.FORMAT: r"\b(black|prettier|fmt|gofmt|format)\b",
    Kind.LINT: r"lint\b|\b(ruff|flake8|biome|vet|clippy)\b",
}


class Result(Enum):
    PROVED = auto()
    FAILS_TODAY = auto()
    BLIND = auto()
    """It holds whatever is planted."""
    UNTRIED = auto()
    """The project has no file to plant its fault in, or the run with the fault gave no verdict."""
    OUT_OF_TIME = auto()
    """A run was stopped. That says nothing against the claim."""


class _OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Proof:
    result: Result
    text: str
    """What was seen, to follow the claim's name or command."""


def claim_of(check: Check) -> Claim:
    return Claim(check.id, check.says, "run", (check.command,), Location(POLICY), only_new=check.only_new)


def executor_for(claim: Claim, kind: Kind, bench: Bench) -> Executor:
    sandbox = profile_for(bench.policy, claim.target)
    if kind in _ONLY_READ:  # Their faults would stop `migrate` before they ran.
        return bench.executor(jobs=1, sandbox=sandbox, services=(), migrate=None, seed=None)
    return bench.executor(jobs=1, sandbox=sandbox)


def prove_alone(claim: Claim, kind: Kind, folder: str, bench: Bench) -> Proof:
    with closing(executor_for(claim, kind, bench)) as executor:
        return prove(claim, kind, folder, bench, executor)


def prove(claim: Claim, kind: Kind, folder: str, bench: Bench, executor: Executor) -> Proof:
    try:
        return _prove(claim, kind, folder, bench, executor)
    except _OutOfTimeError:
        return Proof(Result.OUT_OF_TIME, f"was stopped after {bench.seconds:g} s")


def _prove(claim: Claim, kind: Kind, folder: str, bench: Bench, executor: Executor) -> Proof:
    subject = bench.subject
    claim = replace(claim, timeout=bench.seconds, repeat=1)
    today = _judge(claim, subject.oid, bench, executor)
    if not today.confirmed:
        return Proof(Result.FAILS_TODAY, f"does not pass today ({_cause(today)})")
    command = package.expanded(claim.target[0] if claim.target else "", package.at(folder, subject.read))
    proof = Proof(Result.UNTRIED, "has no file yet in which a fault could be planted")
    for tree in faults.planted(subject, kind, folder, command):
        if tree == subject.oid:
            continue
        if kind is Kind.PAGES:  # Or broken source would stop `migrate`, and no page would be asked for.
            executor.services.databases.has_code_of(tree, subject)
        finding = _judge(claim, tree, bench, executor)
        if finding.verdict is Verdict.UNVERIFIED:
            proof = Proof(Result.UNTRIED, f"gave no verdict on {faults.NAMES[kind]} ({_cause(finding)})")
            continue
        if finding.verdict is Verdict.REFUTED:
            state = "fails today, so only new findings count" if today.base == "fails too" else "passes"
            return Proof(Result.PROVED, f"{state}, and catches {faults.NAMES[kind]}")
        proof = Proof(Result.BLIND, f"does not catch {faults.NAMES[kind]}")
    return proof


def _cause(finding: Finding) -> str:
    return clip(" ".join(f"{finding.observed} {tail(finding.output, 3)}".split()), 200)


def _judge(claim: Claim, tree: str, bench: Bench, executor: Executor) -> Finding:
    """Judge a tree as a change to the subject."""

    def observe(probe: Probe[Any]) -> Any:
        if isinstance(probe, RunCommand):  # This executor has no earlier check's results to avoid.
            probe = replace(probe, afresh=False)
        if isinstance(probe, Crawl):  # The first pages are enough.
            probe = replace(probe, only=probe.starts, known=None)
        seen: object = executor.observe(cast(Probe[object], probe))
        output = seen.failure if isinstance(seen, Crawled) else seen
        if isinstance(output, Output) and output.problem and output.problem.kind is ProblemKind.TIMEOUT:
            raise _OutOfTimeError
        return seen

    changed = Tree(bench.subject.repo, tree).differences(bench.subject)
    inputs = JudgeInput(tree, bench.subject.oid, tuple(changed), bench.policy)
    return drive(judge_claim(claim, inputs), observe, cancel=executor.runtime.cancel)


def prove_suite(suite: Suite, bench: Bench) -> tuple[Result, Outcome]:
    """See whether tests that passed on the bench stop passing once the code is broken."""
    executor = bench.executor()

    def catches(tree: str) -> bool:
        if tree == bench.subject.oid:
            return False
        return not executor.observe(RunTests(tree, suite, bench.seconds)).passed >= bench.passing[suite]

    broken_code, broken_tests = faults.planted_for_suite(bench.subject, suite)
    name = label(suite)
    if catches(broken_code):
        return Result.PROVED, Outcome(f"{name} catches {faults.NAMES[Kind.TESTS]}", is_fine=True)
    if catches(broken_tests):
        remedy = "test that code, and see that the tests import it and not an installed copy"
        return Result.PROVED, Outcome(f"{name} can fail, but passes with all the code broken", remedy=remedy)
    remedy = "have `tests.command` run the tests afresh, from the folder that it starts in"
    return Result.BLIND, Outcome(f"{name} passes even with its tests broken", remedy=remedy)


def examine_claims(bench: Bench) -> Iterator[Outcome]:
    """Yield whether each standing claim of an existing policy can fail. The suites must have been tried."""
    for suite, passing in bench.passing.items():
        if passing:
            yield prove_suite(suite, bench)[1]
    known = all_checks(bench.subject, bench.policy)
    for claim in bench.policy.claims:
        purpose = _purpose_of(claim, known, bench)
        if not purpose or claim.when == "ci":
            continue
        proof = prove_alone(claim, *purpose, bench)
        if proof.result is Result.PROVED:
            yield Outcome(f"`{claim.id}` {proof.text}", is_fine=True)
        else:
            remedy = _remedy(claim, purpose, proof, known, bench)
            yield Outcome(f"`{claim.id}` {proof.text}", remedy=remedy)


def _purpose_of(claim: Claim, known: list[Check], bench: Bench) -> tuple[Kind, str] | None:
    """Return the kind of fault that a claim is meant to catch, and in which folder, if that can be told."""
    if claim.kind == "crawl":
        return Kind.PAGES, "."
    if claim.kind != "run":
        return None
    command = claim.target[0]
    for check in known:
        if check.command == command:
            return check.kind, check.folder
    folder = "."
    for simple in shell.commands_in(command):
        if len(simple.words) == 2 and simple.words[0] == "cd":
            folder = join(folder, simple.words[1])
    if exit_code_only.is_exit_code_only(claim, bench.policy):
        return Kind.TESTS, folder
    for kind, sign in _SIGNS.items():
        if re.search(sign, command):
            return kind, folder
    return None


def _remedy(claim: Claim, purpose: tuple[Kind, str], proof: Proof, known: list[Check], bench: Bench) -> str:
    """Return the line to change, where another is proved to work."""
    if proof.result in (Result.UNTRIED, Result.OUT_OF_TIME):
        return ""
    options = []
    for check in known:
        if (check.kind, check.folder) == purpose:
            options += [check, *check.fallbacks]
    place = f"in the claim at {claim.location}"
    for option in options:
        if prove_alone(claim_of(option), *purpose, bench).result is not Result.PROVED:
            continue
        lines = [] if option.command == claim.target[0] else [setting("run", option.command)]
        if option.only_new and not claim.only_new:
            lines.append("only_new: true")
        if lines:
            return f"{place}, write " + " and ".join(f"`{line}`" for line in lines)
    if proof.result is Result.BLIND:
        return f"{place}, name a command that reads the project's code, or take the claim out"
    return f"make it pass, or else change the command {place}"
