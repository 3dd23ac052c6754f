"""Recognising a script that fails for want of something that the seal keeps from it."""

import re

from witness.core.claims import Policy
from witness.core.probes import Problem, ScriptRun
from witness.core.text import clip, tail

NO_CONNECTION = re.compile(
    r"(?i)connection ?refused|ECONNREFUSED|network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND"
    r"|failure in name resolution|name or service not known|nodename nor servname|could not resolve host"
    r"|could not translate host name|can(?:no|')t connect to|connection to server .* failed"
)
_REMEDY = (
    "a model's probes run with no network and no secrets: declare what the code connects to under `services` "
    "in the policy, and give it stand-in values under `env`"
)


def withheld_from_app(now: ScriptRun) -> Problem | None:
    """Return the problem of a script during which the app tried in vain to reach the outside."""
    for line in reversed(now.output.log.splitlines()):
        if NO_CONNECTION.search(line):
            return _sealed(clip(line.strip(), 200))
    return None


def withheld(now: ScriptRun, before: ScriptRun, policy: Policy) -> Problem | None:
    """Return the problem of a script that fails on both trees, and on the change for want of the outside."""
    if not (now.crash and before.crash):
        return None
    if now.crash.own and now.crash.location:  # It may be asking a server that the change should have started.
        return None
    lacks_secret = not set(policy.pass_env).isdisjoint(re.findall(r"\w+", now.crash.error))
    if not (lacks_secret or NO_CONNECTION.search(f"{now.crash.error}\n{tail(now.output.stderr, 20)}")):
        return None
    return _sealed(now.crash.error)


def _sealed(error: str) -> Problem:
    cause = f"a probe fails with and without the change, as it is sealed: {error}"
    return Problem(cause, _REMEDY, not_checked=True)
