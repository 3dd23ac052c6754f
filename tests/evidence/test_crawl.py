"""What a crawl blames on the change."""

import pytest

from witness.core.claims import Claim, Policy
from witness.core.errors import Location
from witness.core.pages import Crawled, Fault, FaultKind, Visit
from witness.core.probes import ReadSources
from witness.evidence import judge_claim
from witness.evidence.judging import JudgeInput, drive
from witness.observe.browser.driver.addresses import route_of

OLD, NEW = (Fault(FaultKind.EXCEPTION, f"uncaught ReferenceError: {name}", name) for name in ("old", "new"))
SHUT = Fault(FaultKind.LOG_IN, "it leads to the log-in page", "log-in")
REFUSED = Fault(FaultKind.REFUSED, "GET /me: status 401", "GET /me")


def page(path, *faults, status=200, **fields):
    if status >= 400:
        faults = (Fault(FaultKind.STATUS, f"status {status}", str(status)), *faults)
    return Visit(path, route_of(path), status=status, faults=faults, **fields)


def finding_on(base, change, afresh=None):
    def observe(probe):
        if isinstance(probe, ReadSources):
            return {}
        if probe.only:
            return Crawled(tuple(one for one in afresh or base if one.path in probe.only))
        return Crawled(tuple(base if probe.tree == "base" else change))

    claim = Claim("pages", "Pages work", "crawl", ("/",), Location("policy"))
    return drive(judge_claim(claim, JudgeInput("change", "base", (), Policy())), observe)


def judged(base, change, afresh=None):
    finding = finding_on(base, change, afresh)
    return "not checked" if finding.not_checked else finding.verdict


HOME = page("/")
CASES = {
    "an old fault": ([page("/", OLD)], [page("/", OLD)], "confirmed"),
    "a new fault beside an old one": ([page("/", OLD)], [page("/", OLD, NEW)], "refuted"),
    "another page's fault": ([HOME, page("/a", OLD)], [page("/", OLD), page("/a", OLD)], "refuted"),
    "a layout's fault on a new page": ([page("/", OLD)], [page("/", OLD), page("/a", OLD)], "confirmed"),
    "one page's fault on a new page": ([HOME, page("/a", OLD)], [HOME, page("/b", OLD)], "refuted"),
    "a new dead link": ([HOME, page("/a", status=404)], [HOME, page("/b", status=404)], "refuted"),
    "a dead link that now crashes": ([HOME, page("/a", status=404)], [page("/a", status=500)], "refuted"),
    "a page that is partly mended": ([HOME, page("/a", status=500)], [HOME, page("/a", NEW)], "confirmed"),
    "a new page behind a log-in": ([HOME], [HOME, page("/a", status=403)], "confirmed"),
    "an old page behind a log-in": ([HOME], [page("/", status=403)], "refuted"),
    "a new page that leads to the log-in": ([HOME], [HOME, page("/a", SHUT)], "confirmed"),
    "an old page that now leads there": ([HOME], [page("/", SHUT)], "refuted"),
    "asking who is logged in": ([HOME], [page("/", REFUSED)], "confirmed"),
    "a request that was answered": ([page("/", answered=("GET /me",))], [page("/", REFUSED)], "refuted"),
    "a new script from elsewhere": ([HOME], [page("/", NEW, unreached=("cdn",))], "not checked"),
    "an old script from elsewhere": (
        [page("/", unreached=("cdn",))],
        [page("/", NEW, unreached=("cdn",))],
        "refuted",
    ),
    "no page that could break": ([page("/", status=500)], [page("/", status=500)], "not checked"),
}


@pytest.mark.parametrize("base, change, outcome", CASES.values(), ids=CASES)
def test_what_counts(base, change, outcome):
    assert judged(base, change) == outcome


def test_an_id_that_differs_with_each_start_is_no_lost_page():
    base = [HOME, page("/items/71")]
    change = [HOME, page("/items/71", status=404), page("/items/38")]
    assert judged(base, change, afresh=[page("/items/71", status=404)]) == "confirmed"
    assert judged(base, change) == "refuted"


@pytest.mark.parametrize("picture, strength", [("old.png", None), ("new.png", "changed")])
def test_a_page_with_the_same_picture_has_not_changed(picture, strength):
    change = [page("/", picture=picture, looks_different=True)]
    assert finding_on([page("/", picture="old.png")], change).strength == strength


def test_a_fault_behind_a_base_that_shows_no_page_may_be_an_old_one():
    finding = finding_on([page("/", status=500)], [HOME, page("/a", status=404)])
    assert finding.verdict == "refuted" and finding.base.endswith("may be an old one. /: status 500")
    assert "If a page was broken before" in finding.next and 'test: "/a"' in finding.next
