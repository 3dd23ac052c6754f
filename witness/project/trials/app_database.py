"""Giving the project private database servers in place of the developer's, and migrating them."""

from collections.abc import Iterator
from dataclasses import replace

from witness.core.claims import Service
from witness.core.probes import Migrate, StartApp
from witness.core.text import some
from witness.observe.apps import LAST_RESORTS, MIGRATION_FINDERS, variables
from witness.observe.apps.addresses import Address, find_addresses, in_variables
from witness.project.draft import Draft
from witness.project.trials.app_attempts import Attempt, first_that_works, problem_of
from witness.project.trials.bench import Bench, Outcome
from witness.runners.starter import from_root

REMEDY = (
    "have the app read the address from a variable, and set that in the policy's `env` to one of its "
    "`services`: see docs/how-to/web-app.md"
)
_NAMES = {"postgres": "db", "mysql": "db", "redis": "cache"}


def try_databases(draft: Draft, bench: Bench) -> Iterator[Outcome]:
    """Replace each address that can be. If another is left, say so, and leave the draft `unsafe`."""
    draft.unsafe = "It is not known which database these tests would reach."
    addresses = [*find_addresses(bench.subject), *in_variables(bench.policy.env, "tox's settings", None)]
    for engine in _NAMES:
        own = [address for address in addresses if address.engine == engine]
        yield from _try_server(bench, engine, own)
        bench.policy = draft.policy()
    left = []
    for address in addresses:
        if address.is_live and not _is_replaced(address, bench):
            left.append(str(address))
    if not left:
        yield from _without_browser_suites(draft, bench)
        draft.unsafe = ""
        return
    draft.unsafe = "These tests were not run, as they could reach a database of yours. See: witness doctor"
    text = f"no private server replaces the database named by {some(left, 3)}, so no test and no app was run"
    # A task may still name a test, or run the app's code.
    yield Outcome(text, remedy=REMEDY, settings={"sandbox": "sealed"})


def try_migrations(draft: Draft, bench: Bench) -> Iterator[Outcome]:
    for finder in (*MIGRATION_FINDERS, *LAST_RESORTS):
        if finder in LAST_RESORTS and bench.policy.migrate:
            continue
        for migrations in finder(bench.subject):
            candidates = []
            for command in migrations.commands:
                steps = filter(None, [bench.policy.migrate, from_root(command, migrations.folder)])
                candidates.append({"migrate": " && ".join(steps)})
            attempt = first_that_works(bench, candidates, lambda it: problem_of(it, Migrate(it.subject.oid)))
            if attempt.problem:
                text = f"{migrations.kind}'s migrations do not run: {attempt.problem.cause}"
                yield Outcome(text, remedy="put the command that makes the tables in the policy's `migrate`")
            else:
                yield attempt.worked(f"{migrations.kind}'s migrations run")
                bench.policy = draft.policy()


def _try_server(bench: Bench, engine: str, addresses: list[Address]) -> Iterator[Outcome]:
    is_taken = any(service.name == _NAMES[engine] for service in bench.policy.services)
    service = Service(engine if is_taken else _NAMES[engine], use=engine)
    env: dict[str, str] = {}
    for address in addresses:
        env = variables.for_database(bench.subject, address, service) | env
    if not env:
        return
    fields = {"services": (*bench.policy.services, service), "env": {**bench.policy.env, **env}}
    # The project's build could reach for a database that is not replaced yet.
    alone = replace(bench, base=None, policy=replace(bench.policy, services=(service,), build=None))
    problem = problem_of(alone, StartApp(bench.subject.oid))
    if problem:
        yield Outcome(f"a private {engine} does not start: {problem.cause}", remedy=problem.next)
    else:
        yield Attempt(fields).worked(f"a private {engine} starts, and takes the place of yours")


def _without_browser_suites(draft: Draft, bench: Bench) -> Iterator[Outcome]:
    """Take out Playwright's tests. They use a server that is already running, and so its database."""
    if not bench.policy.services:
        return
    for suite in list(draft.suites):
        if "playwright test" in (suite.command or ""):
            draft.suites.remove(suite)
            text = f"Playwright's tests in {suite.dir} are left out: they could use a server of yours"
            remedy = "have them start every server that they use, then add them under `tests`"
            yield Outcome(text, remedy=remedy)
    bench.policy = draft.policy()


def _is_replaced(address: Address, bench: Bench) -> bool:
    """Return whether the address's variable now leads to a private server."""
    for service in bench.policy.services:
        if service.use and service.use == address.engine:
            return bool(variables.for_database(bench.subject, address, service))
    return False
