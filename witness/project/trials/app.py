"""Starting the app as a check would: its database, its migrations, its servers, and then a crawl.

This trial comes first, since no test may run until the developer's databases are out of its reach.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from witness.core.claims import Service
from witness.core.pages import Crawl
from witness.core.probes import Problem, StartApp
from witness.core.services import has_app, variables_of
from witness.core.text import some
from witness.evidence.crawl.comparison import works
from witness.git.trees import Tree
from witness.observe.apps import FINDERS, javascript, python, variables
from witness.observe.apps.app import App
from witness.observe.browser.finding import find_browser
from witness.project.draft import Draft
from witness.project.trials.app_attempts import Attempt, first_that_works, problem_of
from witness.project.trials.app_database import try_databases, try_migrations
from witness.project.trials.bench import Bench, Outcome

_MOST_APPS = 4
_CRAWL = "add this to the policy's `claims`: `{id: pages, says: Pages that worked still work, crawl: /}`"


def try_app(draft: Draft, bench: Bench) -> Iterator[Outcome]:
    yield from try_databases(draft, bench)
    if draft.unsafe:
        return
    for command in javascript.prisma_builds(bench.subject):
        yield from _try_build(draft, bench, [command, bench.policy.build], "Prisma's client is {}generated")
    for command in python.django_builds(bench.subject):
        yield from _try_build(
            draft, bench, [bench.policy.build, command], "Django's static files are {}collected"
        )
    yield from try_migrations(draft, bench)
    for finders in FINDERS:
        apps = [app for finder in finders for app in finder(bench.subject)]
        yield from _try_together(draft, bench, apps[:_MOST_APPS])
        if has_app(bench.policy):
            yield from _try_crawl(draft, bench)
            return


def _try_build(draft: Draft, bench: Bench, steps: Sequence[str | None], done: str) -> Iterator[Outcome]:
    """`done` says what the new step does, with `{}` where a "not" would go."""
    fields = {"build": " && ".join(filter(None, steps))}
    attempt = first_that_works(bench, [fields], lambda it: problem_of(it, StartApp(it.subject.oid)))
    if attempt.problem:
        text = f"{done.format('not ')}: {attempt.problem.cause}"
        yield Outcome(text, remedy="if the tests need that, put the command in the policy's `build`")
    else:
        yield attempt.worked(done.format(""))
        bench.policy = draft.policy()


def _try_together(draft: Draft, bench: Bench, apps: Sequence[App]) -> Iterator[Outcome]:
    """Start each app beside those before it that started."""
    for app in apps:
        candidates = []
        for start in app.starts:
            candidates.append(_fields(bench, app, start, apps))
        attempt = first_that_works(bench, candidates, lambda it: problem_of(it, StartApp(it.subject.oid)))
        place = "" if app.folder == "." else f" in {app.folder}"
        if not attempt.problem:
            yield attempt.worked(f"the app{place} starts ({app.kind})")
            bench.policy = draft.policy()
            continue
        remedy = (
            f"`{app.starts[0]}` was tried. Install its packages, or put its command under `services` in the "
            "policy, and the one that makes its tables under `migrate`: see docs/reference/services.md"
        )
        if attempt.problem.not_checked:
            remedy = attempt.problem.next
        yield Outcome(f"the app{place} ({app.kind}) does not start: {attempt.problem.cause}", remedy=remedy)


def _fields(bench: Bench, app: App, start: str, apps: Sequence[App]) -> dict[str, Any]:
    """Return the policy's fields that add this app, and join a front end to its API."""
    tree, policy = bench.subject, bench.policy
    port = app.port or _port_called(tree, app, apps)
    service = Service(_name(app, apps, policy.services), start=start, ready="/", dir=app.folder, port=port)
    fields: dict[str, Any] = {"services": (*policy.services, service)}
    env = {}
    if app.usual_port:
        env = variables.for_front_end(tree, app, service)
        for other in policy.services:
            if other.name == "api":
                env |= variables.for_api(tree, app, other)
    if env:
        fields["env"] = {**policy.env, **env}
    return fields


def _port_called(tree: Tree, app: App, apps: Sequence[App]) -> int | None:
    """Return the fixed port on which a front end expects this app, if it is the API."""
    if app.usual_port or app != apps[0]:
        return None
    for front in apps:
        if front.usual_port and (port := variables.fixed_api_port(tree, front)):
            return port
    return None


def _name(app: App, apps: Sequence[App], services: Sequence[Service]) -> str:
    if app == apps[-1]:
        name = "web"
    elif app == apps[0] and not app.usual_port:
        name = "api"
    else:
        name = "-".join(["app", *re.findall(r"[a-z0-9]+", posixpath.basename(app.folder).lower())])
    while any(service.name == name for service in services):
        name += "2"
    return name


def _try_crawl(draft: Draft, bench: Bench) -> Iterator[Outcome]:
    browser = find_browser()
    if isinstance(browser, Problem):
        attempt = Attempt(problem=browser)
    else:
        # An app may allow only one name for this machine, as Django's `ALLOWED_HOSTS` can.
        url, port = variables_of(bench.policy.services[-1])
        by_number = {"env": {**bench.policy.env, url: f"http://127.0.0.1:${port}"}}
        attempt = first_that_works(bench, [{}, by_number], _problem_with_first_page)
    if attempt.problem:
        text = f"the app's pages are not guarded: {attempt.problem.cause}"
        yield Outcome(text, remedy=f"{attempt.problem.next}; then {_CRAWL}")
        return
    draft.crawl = ["/"]
    yield attempt.worked("a browser sees the app's first page, so each change gets a crawl")


def _problem_with_first_page(bench: Bench) -> Problem | None:
    with closing(bench.executor()) as executor:
        crawled = executor.observe(Crawl(bench.subject.oid, ("/",), "", bench.seconds, only=("/",)))
    if crawled.failure:
        return crawled.failure.problem
    if any(map(works, crawled.visits)):
        return None
    faults = [fault.text for visit in crawled.visits for fault in visit.faults]
    return Problem(f"a browser sees no page at / ({some(faults, 1)})", "find a path that shows one")
