"""A model's probes of the running app."""

from helpers.scripted import Model, outcomes, probe
from helpers.site import with_site
from helpers.support import needs_bubblewrap

pytestmark = needs_bubblewrap

COUNTING = """\
import itertools
visits = itertools.count(1)


def count(request):
    return 200, {}, f"<p>Visit</p><p id=n>{next(visits)}</p>"
"""
FAILING = """\
import socket


def rates(request):
    socket.create_connection(("127.0.0.1", 9))  # Nothing listens on the app's private network.


def total(request):
    return 1 / 0
"""


def asking(repo):
    model = Model(repo)
    with_site(repo, {"site/index.html": "Shop"}, witness=model.backend, rules=[{"require": ["request"]}])
    return model


def listed(*quotes, **fields):
    return [{"quote": quote, "says": quote, "kind": "new", **fields} for quote in quotes]


def test_leftovers_of_a_shared_start_and_a_vague_locator_refute_nothing_and_looks_get_pictures(empty):
    def reading(locator):
        script = f'page.goto("/count")\nprint(page.{locator}.inner_text())'
        return probe(script, "1", "request-1", file="views.py", interpreter="browser")

    model = asking(empty)
    looks = listed("make the shop red", kind="person", page="/")
    model.says(
        specify={"requirements": listed("Count visits") + looks},
        witness=[reading('locator("#n")'), reading('locator("p")')],
        repair=[reading('locator("p").last')],
    )
    empty.stage({"views.py": COUNTING, "site/index.html": '<p style="color: red">Shop'})
    report = empty.check("--request", "Count visits, and make the shop red")
    assert report.passed and outcomes(report, "request-1") == ["matched", "matched"]
    assert [call["role"] for call in model.calls()] == ["specify", "witness", "witness"]
    before, after = report.row("pictures")["screenshots"]
    assert (before["tree"], after["tree"]) == ("base", "change") and before["path"] != after["path"]


def test_an_app_that_cannot_reach_out_is_not_checked_and_one_that_raises_is_located(empty):
    def status(path, claim):
        script = f'curl -so /dev/null -w "%{{http_code}}" "$WEB_URL/{path}"'
        return probe(script, "200", claim, file="views.py", line=1, interpreter="bash")

    asking(empty).says(
        specify={"requirements": listed("Show rates", "the total")},
        witness=[status("rates", "request-1"), status("total", "request-2")],
        predict={"curl": "200"},
    )
    report = empty.stage({"views.py": FAILING}).check("--request", "Show rates and the total")
    assert report.verdict("request-1") == "unverified" and "`services`" in report.row("request-1")["next"]
    assert report.verdict("request-2") == "refuted" and "views.py:9" in empty.read("WITNESS.md")


def test_the_old_app_is_not_started_again_for_a_probe_of_an_approved_change(empty):
    script = 'curl -s "$WEB_URL/cart"'
    asking(empty).says(
        specify={"requirements": listed("Show the cart")},
        witness=[probe(script, "Cart", "request-1", file="views.py", line=1, interpreter="bash")],
    )

    def check(text):
        views = f"def cart(request):\n    return 200, {{}}, {text}\n"
        return empty.stage({"views.py": views}).check("--request", "Show the cart")

    assert check("'Cart'")["reused_results"] == []
    later = check('"Cart"')
    assert later.passed and later["reused_results"] == [{"kind": "probe", "target": "bash", "code": "base"}]
    assert not check("1 / 0").passed
