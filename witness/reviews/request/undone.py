"""A requirement that undoes or repairs the branch's own work.

It is true on the base, so its probes are tried on the branch's commits to see that they can fail at all.
"""

from collections.abc import Iterator
from dataclasses import replace

from witness.core.model_probes import Outcome
from witness.evidence.judging import Judging
from witness.git.changes import tree_of, without_home
from witness.git.commits import commits_of
from witness.git.trees import Tree
from witness.models.session import ClaimSession, SessionConfig
from witness.models.validate import ProbeValidator
from witness.reviews.inputs import Inputs

_MOST_COMMITS = 5


def holds_on_the_base_too(session: ClaimSession) -> bool:
    """Say whether a new requirement lacks only a probe that fails without the change."""
    if session.claim.unchanged or session.problem:
        return False
    if session.having(Outcome.COUNTER_EXAMPLE) or session.having(Outcome.UNSETTLED):
        return False
    matched = session.having(Outcome.MATCHED)
    return bool(matched) and all(probe.holds_on_base for probe in matched)


def latest_commits(inputs: Inputs) -> Iterator[tuple[str, str]]:
    """Yield the id of each of the branch's latest commits, with its tree as probes see it."""
    if not inputs.change.heads:
        return
    repo = inputs.repo
    for commit in commits_of(repo, inputs.change)[:_MOST_COMMITS]:
        tree = Tree(repo, tree_of(repo, commit.oid))
        yield commit.oid, without_home(tree)


def fails_on(tree: str, session: ClaimSession, config: SessionConfig) -> Judging[bool]:
    """Say whether one of the probes that match now does not match on this tree."""
    inputs = replace(config.inputs, base=tree)
    for probe in session.having(Outcome.MATCHED):
        validator = ProbeValidator(session.claim, inputs, config.may_run_unsealed(probe), config.request)
        tried = yield from validator.controlled(probe)
        if tried.holds_on_base is False:
            return True
    return False
