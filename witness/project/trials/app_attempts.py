"""Trying the ways to run a part of the app, until one works."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from witness.core.claims import Policy, Service
from witness.core.probes import Output, Probe, Problem
from witness.core.text import clip, last_error, tail
from witness.observe import lacking
from witness.observe.apps.addresses import dotenv_files, may_lend
from witness.project.trials.bench import Bench, Outcome


@dataclass(frozen=True)
class Attempt:
    """Fields of the policy, and what became of running with them."""

    fields: Mapping[str, Any] = field(default_factory=dict)
    problem: Problem | None = None

    def worked(self, text: str) -> Outcome:
        settings = dict(self.fields)
        if "services" in settings:
            settings["services"] = {service.name: _keys(service) for service in settings["services"]}
        return Outcome(text, is_fine=True, settings=settings)


def first_that_works(
    bench: Bench, candidates: Iterable[Mapping[str, Any]], problem_with: Callable[[Bench], Problem | None]
) -> Attempt:
    """Try each candidate, and then again with the ignored `.env` files. Failing all, return the first's."""
    failures = []
    for fields in candidates:
        for lent in _lendings(bench, replace(bench.policy, **fields)):
            # Without a base, the database starts empty: the app may be newer than the last commit.
            policy = replace(bench.policy, **fields, **lent, timeout=bench.seconds)
            attempt = Attempt({**fields, **lent}, problem_with(replace(bench, base=None, policy=policy)))
            if not attempt.problem or attempt.problem.not_checked:
                return attempt
        failures.append(attempt)
    return failures[0]


def problem_of(bench: Bench, probe: Probe[Output]) -> Problem | None:
    """Return why the services did not do this, with the last of what they printed."""
    with closing(bench.executor()) as executor:
        output = executor.observe(probe)
    log = output.log or output.stderr
    last_words = last_error(log) or " ".join(tail(log, 3).split())
    if output.problem and last_words:
        return replace(output.problem, cause=f"{output.problem.cause}: {clip(last_words)}")
    return output.problem


def _lendings(bench: Bench, policy: Policy) -> list[Mapping[str, Any]]:
    subject = bench.subject
    unborrowed = lacking.unborrowed_paths(subject, policy)
    paths = []
    for path in dotenv_files(subject):
        if path in unborrowed and "prod" not in path.rpartition("/")[2] and may_lend(subject, policy, path):
            paths.append(path)
    if not paths:
        return [{}]
    return [{}, lacking.lending(subject, policy, paths)]


def _keys(service: Service) -> dict[str, Any]:
    keys = {}
    for key, value in asdict(service).items():
        if key != "name" and value != getattr(Service, key):
            keys[key] = value
    return keys
