"""The audit's method: undo each hunk, and then mutate the statements in it."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from witness.evidence.progress import Progress
from witness.git.hunks import FileDiff
from witness.git.trees import Tree
from witness.observe.protocol import Observer
from witness.reviews.audit.detectors import Reaction, detectors_for
from witness.reviews.audit.findings import Audit, Site, Status
from witness.reviews.audit.meaning import breaks_syntax
from witness.reviews.audit.mutants import Mutant, mutants_in, only_declares
from witness.reviews.audit.pieces import Piece, pieces_of
from witness.reviews.audit.scheduler import OutOfTimeError, Scheduler
from witness.reviews.inputs import Inputs
from witness.reviews.plan import Plan
from witness.source.files import is_code

_STATUSES = {
    Reaction.NOTICED: Status.WITNESSED,
    Reaction.MISSED: Status.UNWITNESSED,
    Reaction.BROKE: Status.UNDECIDED,
}


@dataclass
class _Alteration:
    """One way to alter a hunk: a mutant, or else undoing it."""

    piece: Piece
    site: Site | None
    """None once its mutants take its place, or it turns out to hold only declarations."""
    mutant: Mutant | None = None


def audit(
    inputs: Inputs,
    plan: Plan,
    diffs: Sequence[FileDiff],
    observer: Observer,
    budget: float,
    progress: Progress,
) -> Audit:
    """Audit the change within the budget. `diffs` are the changed files that are not on the test side."""
    started = time.monotonic()
    base = inputs.base
    given = plan.judge_input
    subject = Tree(inputs.repo, given.subject)
    code = [diff for diff in diffs if is_code(diff.path)]
    pieces = [piece for diff in code if diff.hunks for piece in pieces_of(diff, base, subject)]
    alterations = [_Alteration(piece, piece.site()) for piece in pieces if piece.matters]
    detectors = detectors_for(plan.claims, given, observer)
    scheduler = Scheduler(detectors, given, budget)
    with suppress(OutOfTimeError):
        # Mutants join the end of the list, so that every hunk gets its turn before any gets a second.
        for done, alteration in enumerate(alterations):
            assert alteration.site
            progress.working(
                done, len(alterations), f"audit: {alteration.site.tried} at {alteration.site.location}"
            )
            alterations += _run(alteration, alteration.site, scheduler, subject)

    sites: dict[int, list[Site]] = {id(piece): [] for piece in pieces}
    for alteration in alterations:
        if alteration.site:
            sites[id(alteration.piece)].append(alteration.site)
    warnings = [
        f"`{id}` does not hold on the subject, so it witnesses nothing. See: witness check"
        for id in scheduler.useless
    ]
    if alterations and not detectors:
        warnings.append("No claim on this change has evidence that could notice a line.")
    return Audit(
        inputs.change,
        passages=tuple(piece.passage(sites[id(piece)]) for piece in pieces if sites[id(piece)]),
        not_text=tuple(diff.path for diff in code if not diff.hunks and _has_content(diff, base, subject)),
        warnings=tuple(warnings),
        budget=budget,
        seconds=round(time.monotonic() - started, 3),
    )


def _run(alteration: _Alteration, site: Site, scheduler: Scheduler, subject: Tree) -> list[_Alteration]:
    """Try the alteration, set the status of its site, and return the mutants to try after it."""
    piece, mutant = alteration.piece, alteration.mutant
    altered = mutant.applied_to(piece.content) if mutant else piece.undone
    if breaks_syntax(piece.path, piece.content, altered):
        reaction, by = Reaction.BROKE, ""
    else:
        reaction, by = scheduler.ask(piece.tree(subject, altered), names_may_be_missing=not mutant)
    alteration.site = replace(site, status=_STATUSES[reaction], by=by if reaction is Reaction.NOTICED else "")
    if mutant or reaction is Reaction.MISSED:
        return []
    lines = (piece.path, piece.content, piece.hunk.new)
    mutants = mutants_in(*lines)
    # That a hunk is needed says nothing of each statement in it, unless it has only one.
    if reaction is Reaction.NOTICED and len(mutants) < 2:
        return []
    if mutants or only_declares(*lines):
        alteration.site = None
    return [_Alteration(piece, piece.site(mutant), mutant) for mutant in mutants]


def _has_content(diff: FileDiff, base: Tree, subject: Tree) -> bool:
    return subject.skim(diff.path) != b"" and base.skim(diff.old_path) != b""
