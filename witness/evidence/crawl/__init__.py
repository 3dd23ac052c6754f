"""`crawl`: no page that links lead to is newly broken.

1. Crawl the base, or take its saved crawl. If it shows no page now, take what an earlier check saw of it.
2. Crawl the change: every page of the base's crawl, linked or not, and those that new links lead to.
3. Before an old page's fault counts, see that a fresh start of the base is still free of it.
"""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from witness.core.claims import Claim, Waiver
from witness.core.pages import Crawl, Crawled, Fault, FaultKind, PageRun, Visit
from witness.core.probes import Output, Problem
from witness.core.text import clip, count, some, tail
from witness.core.verdicts import Failure, Finding, Note, Screenshot, Strength, Verdict
from witness.evidence import page
from witness.evidence.app import did_not_start, not_started, with_error
from witness.evidence.crawl.comparison import Before, is_absent, is_shut, works
from witness.evidence.crawl.places import place_of
from witness.evidence.judging import JudgeInput, Judging, observe, unverified
from witness.evidence.kind import AuditUse, EvidenceKind, Target
from witness.manifest.quoting import scalar

_EXPECTED = "no page is newly broken"
_RECHECKED_AT_ONCE = 3


@dataclass(frozen=True)
class _Broken:
    visit: Visit
    faults: list[Fault]
    """The new ones."""

    @property
    def text(self) -> str:
        return some([fault.text for fault in self.faults], 3)


def crawl_of_base(claim: Claim, inputs: JudgeInput) -> Crawl:
    return Crawl(inputs.base, claim.target, claim.script, inputs.timeout(claim))


def judge(claim: Claim, inputs: JudgeInput) -> Judging[Finding]:
    on_base = crawl_of_base(claim, inputs)
    base = yield from observe(on_base)
    if base.failure and not did_not_start(base.failure):
        return _without_crawl(base.failure, "on the base, ")
    change = yield from observe(replace(on_base, tree=inputs.subject, known=base.earlier or base))
    if change.failure and did_not_start(change.failure):
        return (yield from not_started(claim, inputs, change.failure))
    if change.failure:
        return _without_crawl(change.failure, "")
    if change.login:
        return _not_logged_in(claim, inputs, change.login, base)

    # If the change shows no page either, the cause may be outside both.
    earlier = base.earlier if any(map(works, change.visits)) else None
    before = Before(earlier or base, logs_in=bool(claim.script))
    broken = []
    notes = []
    for visit in change.visits:
        one = _Broken(visit, before.new_faults(visit))
        waiver = _waiver_for(visit, inputs)
        if one.faults and waiver:
            notes.append(_retirement(one, waiver))
        elif one.faults:
            broken.append(one)
    if not earlier:
        broken = yield from _still_new(broken, before, on_base)
    finding = _failure(claim, inputs, broken, before) if broken else _sound(change, before)
    if broken and not finding.location:
        finding = replace(
            finding, location=(yield from place_of(broken[0].visit, broken[0].faults[0], inputs))
        )
    shown = [one.visit for one in broken]
    shown += [visit for visit in _changed(change, before) if not _has_same_picture(visit, before)]
    return replace(finding, notes=tuple(notes), screenshots=_screenshots(shown, before))


def _without_crawl(failure: Output, where: str) -> Finding:
    problem = failure.problem
    assert problem
    if not problem.not_checked:
        problem = replace(problem, cause=where + problem.cause)
    return replace(unverified(problem, tail(failure.log)), location=failure.mentions)


def _not_logged_in(claim: Claim, inputs: JudgeInput, login: PageRun, base: Crawled) -> Finding:
    assert login.visit
    finding = Finding(
        Verdict.REFUTED,
        page.account(login.error, login),
        "the crawl's script runs to its end",
        "it does",
        inputs.next_step(claim),
        login.visit.location,
        output=tail(login.visit.log),
        screenshots=page.screenshot("change", login),
    )
    if base.visits:
        return finding
    # Only a person can change the policy that judges this change.
    unsure = replace(finding, verdict=Verdict.UNVERIFIED, not_checked=claim.task is None)
    return replace(unsure, base="it fails there too", next="fix the script", location=claim.location)


def _waiver_for(visit: Visit, inputs: JudgeInput) -> Waiver | None:
    names = (visit.path, visit.path.partition("?")[0])
    for waiver in inputs.retires:
        if not waiver.target.startswith("/"):
            continue
        if any(name == waiver.target or fnmatchcase(name, waiver.target) for name in names):
            return waiver
    return None


def _retirement(one: _Broken, waiver: Waiver) -> Note:
    text = f"The page `{one.visit.path}` is retired: {waiver.why.rstrip('.')}. Now: {one.text}."
    if one.visit.linked_from:
        text += f" `{one.visit.linked_from}` still links to it."
    return Note("retired-test", text, waiver.location, suspicion=not is_absent(one.visit))


def _still_new(broken: list[_Broken], before: Before, on_base: Crawl) -> Judging[list[_Broken]]:
    """Leave out the pages that a fresh base fails on too, as when ids are random or a date has passed."""
    left = list(broken)
    while left and all(one.visit.path in before.visits for one in left):
        tried = left[:_RECHECKED_AT_ONCE]
        again = yield from observe(replace(on_base, only=tuple(one.visit.path for one in tried)))
        afresh = Before(again, logs_in=bool(on_base.script))
        standing = [one for one in tried if afresh.new_faults(one.visit)]
        left = standing + left[_RECHECKED_AT_ONCE:]
        if standing:
            break
    return left


def _failure(claim: Claim, inputs: JudgeInput, broken: list[_Broken], before: Before) -> Finding:
    certain = [one for one in broken if not _lacks_network(one, before)]
    first, *others = certain or broken
    visit = first.visit
    finding = Finding(
        Verdict.REFUTED,
        with_error(
            f"{visit.path}: {first.text}{_whence(visit, claim)}", visit.log if visit.status >= 500 else ""
        ),
        _EXPECTED,
        _on_base(visit, before),
        inputs.next_step(claim) + _offer_to_retire(certain, before),
        visit.location,
        output=tail(visit.log),
        more=tuple(Failure(one.visit.path, one.text, one.visit.location) for one in others),
    )
    if certain:
        return finding
    observed = f"{finding.observed}. It needs {some(_lacks_network(first, before))}, and there is no network"
    remedy = "serve that script from the app, or look at the page yourself and list it under `retires`"
    return replace(finding, verdict=Verdict.UNVERIFIED, observed=observed, next=remedy, not_checked=True)


def _lacks_network(one: _Broken, before: Before) -> list[str]:
    """Return the scripts of other sites whose absence may explain all of a page's new faults."""
    for fault in one.faults:
        is_missing_name = fault.kind is FaultKind.EXCEPTION and "ReferenceError" in fault.text
        if not is_missing_name and fault.kind is not FaultKind.BLANK:
            return []
    known = {url for visit in before.visits.values() for url in visit.unreached}
    return [url for url in one.visit.unreached if url not in known]


def _whence(visit: Visit, claim: Claim) -> str:
    if visit.linked_from:
        return f" (linked from {visit.linked_from})"
    return "" if visit.path in claim.target else " (no link leads to it now)"


def _on_base(visit: Visit, before: Before) -> str:
    old = before.visits.get(visit.path)
    if not before.has_working_page:
        return f"no page works there, so this fault may be an old one{_why_none_works(before)}"
    if not old:
        return "no link led to it"
    return f"only {some([fault.text for fault in old.faults], 3)}" if old.faults else "it works"


def _why_none_works(before: Before) -> str:
    for visit in before.visits.values():
        if visit.faults:
            return f". {visit.path}: {clip(' '.join(visit.faults[0].text.split()), 160)}"
    return ""


def _offer_to_retire(broken: list[_Broken], before: Before) -> str:
    entries = ""
    for one in broken:
        is_closed = is_absent(one.visit) or is_shut(one.visit) or 400 <= one.visit.status < 500
        was_there = is_closed and one.visit.path in before.visits
        # As when the change removes a package that the base needs.
        may_be_old = bool(before.visits) and not before.has_working_page
        if was_there or may_be_old:
            entries += f"\n  - test: {scalar(one.visit.path)}\n    why:"
    case = "goes or closes on purpose" if before.has_working_page else "was broken before"
    return entries and f". If a page {case}, say why in a task:\nretires:{entries}"


def _sound(change: Crawled, before: Before) -> Finding:
    working = [visit for visit in change.visits if works(visit)]
    if not working and not before.has_working_page:
        first = change.visits[0]
        seen = some([fault.text for fault in first.faults], 3) or "it leads to no page of the app"
        remedy = "start the crawl at a page that works, or log in with `script`; see: witness doctor"
        cause = f"no page works on either tree. {first.path}: {seen}"
        return unverified(Problem(cause, remedy, not_checked=True), tail(first.log))
    observed = f"{count(len(change.visits), 'page')}, none newly broken"
    changed = [visit.path for visit in _changed(change, before)]
    if changed:
        observed += f"; changed: {some(changed)}"
    unseen = [visit.path for visit in change.visits if is_shut(visit) and before.is_new(visit)]
    if unseen:  # The link to such a page changes other pages, which shows nothing of the page itself.
        observed = f"not seen, for want of a log-in: {some(unseen)}; {observed}"
    strength = Strength.CHANGED if changed and not unseen else None
    return Finding(Verdict.CONFIRMED, observed, _EXPECTED, _account_of(before), strength=strength)


def _account_of(before: Before) -> str:
    visits = before.visits.values()
    faulty = [visit.path for visit in visits if visit.faults and not is_shut(visit)]
    shut = [visit.path for visit in visits if is_shut(visit)]
    text = count(len(visits), "page")
    if faulty:
        text += f"; already broken: {some(faulty)}"
    if shut:
        text += f"; behind a log-in: {some(shut)}"
    return text


def _changed(change: Crawled, before: Before) -> list[Visit]:
    """Return the pages that look different, are new, or have lost a fault."""
    changed = []
    for visit in filter(works, change.visits):
        old = before.visits.get(visit.path)
        is_mended = old and {fault.key for fault in old.faults} - {fault.key for fault in visit.faults}
        # An animation may have been under way when the elements were read, and over in the picture.
        is_the_same = _has_same_picture(visit, before) and old and old.styles == visit.styles
        is_new = before.is_new(visit) and not is_shut(visit)
        if (visit.looks_different and not is_the_same) or is_mended or is_new:
            changed.append(visit)
    return changed


def _has_same_picture(visit: Visit, before: Before) -> bool:
    old = before.visits.get(visit.path)
    return bool(old and old.picture and old.picture == visit.picture)


def _screenshots(visits: list[Visit], before: Before) -> tuple[Screenshot, ...]:
    shots = []
    for visit in visits:
        old = before.visits.get(visit.path)
        if old and old.picture:
            shots.append(Screenshot("base", old.picture, visit.path))
        if visit.picture:
            shots.append(Screenshot("change", visit.picture, visit.path))
    return tuple(dict.fromkeys(shots))


KIND = EvidenceKind(target=Target.PAGE, judge=judge, audit=AuditUse.NONE)
