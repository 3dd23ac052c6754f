"""Checks of the set-up, each with its remedy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Literal

from witness.agents import install
from witness.core.agents import find_run_context
from witness.core.change import Change
from witness.core.claims import Policy
from witness.core.errors import WitnessError
from witness.core.paths import POLICY, TABLE
from witness.core.probes import SEE_DOCTOR, Problem, RunTests, StartApp
from witness.core.services import has_app
from witness.core.text import count, some
from witness.evidence import exit_code_only, kind_of
from witness.evidence.kind import Target
from witness.git.changes import find_change
from witness.git.queries import git_version
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.ledger.runs import Ledger
from witness.manifest import schemas
from witness.manifest.governing import policy_in
from witness.manifest.tasks import Tasks
from witness.models import backends
from witness.models.backends import auto
from witness.observe import sandboxes
from witness.observe.apps.addresses import find_addresses, is_given, is_left
from witness.observe.browser.finding import find_browser
from witness.observe.executor import Executor
from witness.observe.lacking import as_lines
from witness.observe.links import unignored_packages
from witness.project.base_doubts import doubt_about_base
from witness.project.hook_health import hook_health
from witness.project.trials.app_attempts import problem_of
from witness.project.trials.app_database import REMEDY
from witness.project.trials.bench import Bench
from witness.project.trials.proofs import examine_claims
from witness.project.trials.suites import examine_suites
from witness.runners import RUNNERS
from witness.runners.base import label
from witness.runners.detect import has_tests

_TRIAL_SECONDS = 180


@dataclass(frozen=True)
class Diagnosis:
    topic: str
    state: Literal["ok", "warning", "problem"]
    text: str
    remedy: str = ""


def diagnose(start: Path) -> Iterator[Diagnosis]:
    try:
        repo = Repository.discover(start)
        change = find_change(repo, "worktree")
    except WitnessError as error:
        yield _problem("git", error)
        return
    yield _base(repo, change)
    yield from _ignore_rules(repo)
    for state, text, remedy in hook_health(repo):
        yield Diagnosis("hook", state, text, remedy)
    subject = Tree(repo, change.tree)
    policy = None
    try:
        policy = policy_in(subject)
        if policy:
            yield from _tasks(change, subject)
        else:
            yield _no_policy(repo)
    except WitnessError as error:
        yield _problem("manifests", error)
    yield _sandbox(policy or Policy())
    if policy:
        yield from _what_runs(change, subject, policy)
        yield from _models(repo, policy)
    try:
        Ledger(repo.common_dir).latest(1)
    except WitnessError as error:
        yield _problem("ledger", error)


def _base(repo: Repository, change: Change) -> Diagnosis:
    if doubt := doubt_about_base(repo, change):
        return Diagnosis("git", "warning", doubt.cause, doubt.next)
    base = f"the base is {change.base[:7]}" if change.base else "there is no commit yet"
    if change.trunk:
        base += f", from {change.trunk}"
    return Diagnosis("git", "ok", f"{git_version(repo)}; {base}")


def _ignore_rules(repo: Repository) -> Iterator[Diagnosis]:
    if not repo.ignores(TABLE) and TABLE not in repo.tracked():
        text = f"{TABLE} is neither ignored nor tracked"
        yield Diagnosis("git", "warning", text, f"add /{TABLE} to .gitignore")
    for folder in unignored_packages(repo):
        text = f"git does not ignore {folder}, so it counts as part of the change, and tests can't use it"
        yield Diagnosis("git", "warning", text, f"add /{folder}/ to .gitignore")


def _problem(topic: str, error: WitnessError) -> Diagnosis:
    return Diagnosis(topic, "problem", str(error), error.next)


def _no_policy(repo: Repository) -> Diagnosis:
    if (repo.root / POLICY).exists():
        return Diagnosis("manifests", "problem", f"git ignores {POLICY}", "take it out of .gitignore")
    return Diagnosis("manifests", "problem", "there is no policy", "witness init")


def _tasks(change: Change, subject: Tree) -> Iterator[Diagnosis]:
    tasks = Tasks(change, Tree(subject.repo, change.base_tree), subject)
    problems = []
    for name in tasks.paths:
        try:
            tasks.get(name)
        except WitnessError as error:
            problems.append(_problem("manifests", error))
    fine = f"the policy and {count(len(tasks.paths), 'task')} are valid; the schemas are in {schemas.FOLDER}"
    yield from problems or [Diagnosis("manifests", "ok", fine)]


def _sandbox(policy: Policy) -> Diagnosis:
    sandbox = sandboxes.choose(policy.sandbox)
    if isinstance(sandbox, Problem):
        return Diagnosis("sandbox", "problem", sandbox.cause, sandbox.next)
    if policy.sandbox == "auto" and not sandbox.mounts and sandboxes.can_ever_mount():
        text = (
            "no sandbox works here, so tests run in a plain folder and can write to your installed packages"
        )
        return Diagnosis("sandbox", "warning", text, sandboxes.BUBBLEWRAP_REMEDY)
    return Diagnosis("sandbox", "ok", f"the {sandbox.profile} profile works (isolation: {sandbox.isolation})")


def _models(repo: Repository, policy: Policy) -> Iterator[Diagnosis]:
    for backend in dict.fromkeys(filter(None, (policy.witness, *policy.refuters))):
        seal = None if backend.unsealed else sandboxes.sealed()
        problem = backends.load(backend.name).diagnose(backend) or seal
        if isinstance(problem, Problem):
            yield Diagnosis("model", "problem", problem.cause, problem.next)
            continue
        if lost := auto.diagnose_in_claudes_hooks(backend):
            has_hooks = any(client.name == "claude" for client in install.gated(repo))
            yield Diagnosis("model", "problem" if has_hooks else "warning", lost.cause, lost.next)
            continue
        text = f"the `{backend.name}` back end is ready, as far as can be told without calling it"
        if backend.name == "auto":
            text += f": {auto.describe(backend, find_run_context())}"
        yield Diagnosis("model", "ok", text)


def _what_runs(change: Change, subject: Tree, policy: Policy) -> Iterator[Diagnosis]:
    """Start the services and run the tests, unless that could reach a database of the developer's."""
    addresses = [address for address in find_addresses(subject) if is_left(address, policy)]
    reached = [str(address) for address in addresses if is_given(address, subject, policy)]
    if reached and policy.sandbox != "sealed":
        text = (
            f"the tests and the app were not run, as they can reach the database named by {some(reached, 3)}"
        )
        yield Diagnosis("database", "warning", text, f"{REMEDY}; or cut them off with `sandbox: sealed`")
        return
    if addresses and policy.sandbox == "sealed":
        names = some(list(map(str, addresses)), 3)
        yield Diagnosis(
            "database", "warning", f"the tests are cut off from the database named by {names}", REMEDY
        )
    yield from _services(subject, policy)
    yield from _runners(change, subject, policy)
    yield from _trials(change, subject, policy)


def _services(subject: Tree, policy: Policy) -> Iterator[Diagnosis]:
    if not (policy.services or policy.migrate):
        return
    problem = problem_of(Bench(subject, None, policy, _TRIAL_SECONDS), StartApp(subject.oid))
    if problem:
        yield Diagnosis("services", "problem", problem.cause, problem.next.removesuffix(SEE_DOCTOR))
    else:
        for service in policy.services:
            yield Diagnosis("services", "ok", f"`{service.name}` starts: {service.use or service.start}")
    if has_app(policy):
        yield _browser(policy)


def _browser(policy: Policy) -> Diagnosis:
    found = find_browser()
    if not isinstance(found, Problem):
        return Diagnosis("browser", "ok", f"pages open in {found}")
    is_needed = any(claim.kind in ("page", "crawl") for claim in policy.claims)
    return Diagnosis("browser", "problem" if is_needed else "warning", found.cause, found.next)


def _runners(change: Change, subject: Tree, policy: Policy) -> Iterator[Diagnosis]:
    observer = Executor(subject, change.base, policy, policy.sandbox)
    needed = _runs_tests(policy, subject)
    state: Literal["problem", "warning"] = "problem" if needed else "warning"
    for claim in policy.claims:
        if exit_code_only.is_exit_code_only(claim, policy):
            text = f"`{claim.id}` runs tests, but {exit_code_only.WARNING}"
            remedy = "name their runner under `tests` (`junit` reads any JUnit XML), and claim `keeps: all`"
            yield Diagnosis("runner", "warning", text, remedy)
    for suite in policy.suites:
        run = observer.observe(RunTests(subject.oid, suite, policy.timeout, collect=True))
        problem = RUNNERS[suite.runner].diagnose(suite, run)
        if problem:
            yield Diagnosis("runner", state, problem.cause, problem.next)
        else:
            tests = count(len(run.results), "test")
            yield Diagnosis("runner", "ok", f"{label(suite)} collects {tests} in a snapshot")


def _runs_tests(policy: Policy, subject: Tree) -> bool:
    whens = {claim.when for claim in policy.claims if kind_of(claim).target is Target.TESTS}
    return has_tests(subject, policy.suites) if whens == {"tests"} else bool(whens)


def _trials(change: Change, subject: Tree, policy: Policy) -> Iterator[Diagnosis]:
    """Yield what a real run of the suites shows, and whether each standing claim can fail."""
    if not _runs_tests(policy, subject):
        policy = replace(policy, suites=())
    bench = Bench(subject, change.base, policy, _TRIAL_SECONDS)
    for outcome in chain(examine_suites(bench), examine_claims(bench)):
        remedy = outcome.remedy
        if outcome.settings:
            remedy = f"put this in the policy: {as_lines(outcome.settings)}"
        yield Diagnosis("snapshot", "ok" if outcome.is_fine else "warning", outcome.text, remedy)
