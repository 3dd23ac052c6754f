"""Pages and crawls, in a real browser."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from helpers.scripted import probe, with_model
from helpers.site import links, with_site
from helpers.support import POLICY, TASK, manifest, needs_bubblewrap

from witness.observe.browser import driver
from witness.observe.browser.driver.addresses import is_safe, is_sent_to_log_in, most_varied, request_key
from witness.observe.browser.driver.source_maps import _look_up

CRAWL = {"id": "pages", "says": "Pages work", "crawl": "/"}
DEAD = '<p id="n">0 items</p><button>Add</button>'
SLOW = "setTimeout(async () => n.textContent = await (await fetch('/count')).text(), 300)"
WIRED = DEAD.replace("<button>", f'<button onclick="{SLOW}">')
CLICK = "page.get_by_role('button', name='Add').click()\nprint(page.locator('#n').inner_text())"
RESTLESS = """<style>@keyframes spin { to { transform: rotate(1turn) } }</style>
<h1 style="animation: spin 1s infinite">Shop</h1><p>NOW</p><p>RANDOM</p><p id="clock"></p><input autofocus>
<img src="https://elsewhere.invalid/logo.png">
<script>
  setInterval(() => (clock.textContent = performance.now()), 20);
  fetch("https://elsewhere.invalid/count");
</script>
"""
ROUTER = """\
const pages = { "": "Home", "#/cart": "Cart", "#/help": "Help" };
function show() {
  const text = pages[location.hash] ?? "Page not found";
  document.body.innerHTML = `<p>${text}</p><a href="#/cart">Cart</a> <a href="#/help">Help</a>`;
  // more
}
setTimeout(show, 400);
"""
MEMBERS = """\
left = []

def enter(request):
    return 302, {"Set-Cookie": "member=1", "Location": "/desk"}, ""

def logout(request):
    left.append(1)
    return 200, {}, "Bye"

def away(request):
    return 302, {"Location": "/logout"}, ""

def abroad(request):
    return 302, {"Location": "https://elsewhere.invalid/"}, ""

def export(request):
    return 200, {"Content-Type": "text/csv", "Content-Disposition": "attachment"}, "id"

def desk(request):
    return 200, {}, %r

def orders(request):
    return 200, {}, '<a href="/invoices">Invoices</a>'

def invoices(request):
    if left or "member" not in request.headers.get("Cookie", ""):
        return 403, {}, "Log in"
    return 200, {}, "Total: 3"
"""


def pictured(row):
    assert all(Path(shot["path"]).read_bytes().startswith(b"\x89PNG") for shot in row["screenshots"])
    return [(shot["tree"], shot["page"]) for shot in row["screenshots"]]


def test_a_script_waits_for_what_its_click_sets_off_and_must_fail_on_the_base(empty):
    with_site(empty, {"site/index.html": DEAD, "site/count.html": "1 item"})
    task = manifest(
        {"page": "/", "script": CLICK, "expect": {"equals": "1 item"}},
        {"page": "/", "expect": {"contains": "0 items"}},
        {"page": "/", "script": "print(1)\npage.get_by_text('Pay').click(timeout=200)"},
        {"page": "/typo", "expect": {"lacks": "Sold out"}, "unchanged": True},
    )
    report = empty.stage({"site/index.html": WIRED, TASK: task}).check()

    assert (report.verdict(), report.row()["strength"]) == ("confirmed", "changed")
    assert pictured(report.row()) == [("base", "/"), ("change", "/")]
    assert report.verdict("it1") == "unverified" and "holds on the base too" in report.row("it1")["observed"]
    assert report.verdict("it2") == "refuted"
    assert "line 2 of the script" in report.row("it2")["observed"]
    assert 'showed "0 items Add"' in report.row("it2")["observed"]
    assert (report.verdict("it3"), report.row("it3")["observed"]) == ("refuted", "/typo: status 404")


def test_clocks_and_random_text_are_no_change_and_the_bases_crawl_is_saved(empty):
    files = {"site/index.html": RESTLESS + links("/cart"), "site/cart.html": "<p>Cart<script>old()</script>"}
    with_site(empty, files, claims=[CRAWL])
    row = empty.stage({"views.py": "# Nothing to see.\n"}).check().row("pages")
    assert (row["verdict"], row["strength"], row["screenshots"]) == ("confirmed", None, [])

    report = empty.stage({"site/cart.html": files["site/cart.html"].replace("<p>", "<h2>")}).check()
    assert report.passed and report.row("pages")["strength"] == "changed"
    assert pictured(report.row("pages")) == [("base", "/cart"), ("change", "/cart")]
    assert report["reused_results"] == [{"kind": "crawl", "target": "/", "code": "base"}]
    assert empty.witness("show", "--format", "html").stdout.count("data:image/png") == 2
    assert "screenshots" in empty.clean()
    assert "no longer kept" in empty.witness("show", "--format", "html").stdout


def test_a_single_page_app_is_crawled_by_its_late_links(empty):
    files = {"site/index.html": '<body><script src="/app.js"></script>', "site/app.js": ROUTER}
    with_site(empty, files, claims=[CRAWL])
    broken = ROUTER.replace("// more", "if (text === 'Cart') totl();").replace(', "#/help": "Help"', "")
    row = empty.stage({"site/app.js": broken}).check().row("pages")

    assert row["observed"].startswith("/#/cart: uncaught ReferenceError: totl is not defined")
    assert row["location"] == {"file": "site/app.js", "line": 5}
    assert [failure["test"] for failure in row["more"]] == ["/#/help"]


def test_no_page_is_read_before_its_first_script_has_come(empty):
    views = """import time
def late(request):
    time.sleep(0.4)
    return 200, {"Content-Type": "text/javascript"}, "document.body.append('Ready')"
"""
    # Each load is a race between two streams of the browser's events.
    script = "for _ in range(10):\n    page.goto('/')\n    print(page.inner_text('body'))"
    claim = {"id": "ready", "says": "So", "page": "/", "script": script, "expect": {"lacks": "Shop\n"}}
    page = '<!doctype html><script type="module" src="/late"></script><body>Shop'
    with_site(empty, {"site/index.html": page, "views.py": views}, claims=[claim])
    assert empty.stage({"notes.txt": "Hello"}).check().verdict("ready") == "confirmed"


def test_a_crawl_stays_logged_in_and_names_the_line_at_which_the_server_fails(empty):
    views = MEMBERS % links("/logout", "/away", "/abroad", "/export", "/orders")
    claim = {**CRAWL, "script": "page.get_by_text('a page').click()"}
    with_site(empty, {"site/index.html": links("/enter"), "views.py": views}, claims=[claim])
    row = empty.stage({"views.py": views.replace('"Total: 3"', "total")}).check().row("pages")

    assert row["observed"].startswith("/invoices: status 500 (linked from /orders)\nNameError: name 'total'")
    assert row["more"] == []
    assert row["location"] == {"file": "views.py", "line": views.count("\n")}
    assert "NameError" in row["output"]


def test_an_error_that_only_the_page_shows_is_quoted_and_located(empty):
    with_site(empty, {}, claims=[{"id": "cart", "says": "The cart works", "page": "/cart"}])
    views = "def cart(request):\n    return 500, {}, 'views.py:2 total is not defined'\n"
    row = empty.stage({"views.py": views}).check().row("cart")
    assert row["location"] == {"file": "views.py", "line": 2}
    assert "total is not defined" in row["output"]


def test_a_mistake_that_is_caught_and_logged_breaks_a_page_and_a_planned_error_does_not(empty):
    page = "<p>Sorry</p><script>try { %s } catch (error) { console.error(error) }</script>"
    files = {"site/index.html": links("/cart", "/help"), "site/cart.html": "Cart", "site/help.html": "Help"}
    with_site(empty, files, claims=[CRAWL])
    change = {"site/cart.html": page % "null.total", "site/help.html": page % "throw new Error('No chat')"}
    row = empty.stage(change).check().row("pages")
    assert row["observed"].startswith("/cart: logged TypeError") and row["more"] == []


def test_the_overlay_of_next_js_breaks_a_page_unless_it_shows_only_what_was_logged(empty):
    page = """<p>Shop</p><nextjs-portal><template shadowrootmode="open">
    <div data-nextjs-dialog><p>%s</p><p>Something is amiss</p></div></template></nextjs-portal>"""
    files = {"site/index.html": links("/cart", "/help"), "site/cart.html": "Cart", "site/help.html": "Help"}
    with_site(empty, files, claims=[CRAWL])
    change = {"site/cart.html": page % "Console Error", "site/help.html": page % "Build Error"}
    row = empty.stage(change).check().row("pages")
    assert row["observed"].startswith("/help: an error overlay: Build Error") and row["more"] == []


def test_a_link_to_a_page_that_the_crawl_cannot_see_is_no_evidence_and_a_dead_one_is_located(empty):
    files = {"site/index.html": "Shop", "site/enter.html": 'Who are you? <input type="password">'}
    with_site(empty, files, claims=[CRAWL], rules=[{"require": ["evidence"]}])
    views = "def desk(request):\n    return 302, {'Location': '/enter?next=/desk'}, ''\n"
    report = empty.stage({"site/index.html": "Shop\n" + links("/desk"), "views.py": views}).check()
    assert (report.verdict("pages"), report.verdict("rules")) == ("confirmed", "refuted")
    assert report.row("rules")["more"][0]["observed"].startswith("not seen, for want of a log-in: /desk")

    row = empty.stage({"views.py": "# Not wired up.\n"}).check().row("pages")
    assert (row["verdict"], row["location"]) == ("refuted", {"file": "site/index.html", "line": 2})


def test_a_base_that_has_lost_a_package_is_compared_as_it_was_last_seen(empty):
    package = "node_modules/theme.txt"
    empty.write({package: "Dark", ".git/info/exclude": "node_modules\n"})
    home = "def index(request):\n    return 200, {}, %s + %r\n"
    pages = links("/dead", "/cart")
    with_site(empty, {"views.py": home % (f"open({package!r}).read()", pages)}, claims=[CRAWL])
    assert empty.stage({"site/cart.html": "Cart"}).check().passed
    empty.git("commit", "--no-verify", "-m", "Add the cart")

    (empty.root / package).unlink()
    row = empty.stage({"views.py": home % ("'Light'", pages), "site/cart.html": None}).check().row("pages")
    assert row["observed"].startswith("/cart: status 404") and (row["base"], row["more"]) == ("it works", [])


def test_a_style_for_the_pointer_or_a_phone_is_a_change_and_one_for_no_element_is_none(empty):
    page = "<style>%s</style><h1>Shop</h1><nextjs-portal>RANDOM</nextjs-portal>"
    with_site(empty, {"site/index.html": page % ""}, claims=[CRAWL])
    styles = ["@media (max-width: 400px) { h1:hover { color: red } }", "h2:hover { color: red }"]
    rows = [empty.stage({"site/index.html": page % style}).check().row("pages") for style in styles]
    assert [(row["strength"], row["screenshots"]) for row in rows] == [("changed", []), (None, [])]


def test_a_page_that_goes_has_to_be_retired(empty):
    with_site(empty, {"site/index.html": links("/sale"), "site/sale.html": "Sale"}, claims=[CRAWL])
    row = empty.stage({"site/index.html": "Shop", "site/sale.html": None}).check().row("pages")
    assert row["observed"] == "/sale: status 404 (no link leads to it now)"

    report = empty.stage({TASK: row["next"].partition("\n")[2] + " The sale is over\n"}).check()
    assert report.passed and report.note_ids == ["retired-test"] and not report["warnings"]


@pytest.mark.parametrize("program, cause", [("/nowhere/chrome", "no browser at"), ("false", "did not start")])
def test_without_a_working_browser_nothing_is_checked(empty, program, cause):
    with_site(empty, {"site/index.html": "Shop"}, claims=[CRAWL]).stage({"site/index.html": "Store"})
    row = empty.check(WITNESS_BROWSER=program).row("pages")
    assert row["not_checked"] and cause in row["observed"]
    assert "NOT checked  pages" in empty.witness("show").stdout


@needs_bubblewrap
def test_a_models_probe_drives_the_browser_and_is_kept_as_a_page_claim(empty):
    model = with_model(empty)
    with_site(
        empty, {"site/index.html": DEAD, "site/count.html": "1 item"}, **yaml.safe_load(empty.read(POLICY))
    )
    model.says(witness=[probe(CLICK, "1 item", interpreter="browser", file="site/index.html", line=1)])
    assert empty.stage({"site/index.html": WIRED, TASK: manifest({})}).check().verdict() == "confirmed"

    assert empty.witness("keep", "it").returncode == 0
    [claim] = yaml.safe_load(empty.read(TASK))["claims"]
    assert (claim["page"], claim["script"].strip(), claim["expect"]) == ("/", CLICK, {"equals": "1 item"})


@pytest.mark.parametrize(
    "claim, problem",
    [
        ({"page": "https://example.invalid/"}, "write it like /account"),
        ({"crawl": ["/", "//example.invalid"]}, "write it like /"),
        ({"script": "print(1)"}, "use it with `page` or `crawl`"),
        ({"run": "true", "script": "print(1)"}, "`script` does nothing with `run`"),
    ],
)
def test_a_mistaken_claim_is_explained(repo, claim, problem):
    assert problem in repo.stage({TASK: json.dumps({"claims": [{"says": "So", **claim}]})}).error("check")


def test_the_launcher_adds_to_the_features_that_playwright_turns_off():
    words = ["-c", 'printf "%s\\n" "$@"', "-", "--disable-features=Old", "two words"]
    launcher = Path(driver.__file__).with_name("launch.sh")
    printed = subprocess.check_output(
        ["/bin/sh", launcher, *words], env={"WITNESS_BROWSER": "/bin/sh"}, text=True
    )
    features, other = printed.splitlines()
    assert features.startswith("--disable-features=Old,WebUI") and other == "two words"


def test_the_pages_are_spent_on_different_routes():
    paths = (
        [f"/items/{n}" for n in range(40)] + [f"/blog/post-{word}" for word in "abcd"] + ["/cart", "/help"]
    )
    assert most_varied(paths, [], 4) == ["/items/0", "/blog/post-a", "/cart", "/help"]
    assert len(most_varied(paths, [], 30)) == 3 + 4 + 2


def test_which_links_are_safe():
    assert not any(map(is_safe, ["/users/sign_out", "/?do=logout", "/log-out/", "/book/1/delete/"]))
    assert not is_safe("/bye", "Sign out")
    assert all(map(is_safe, ["/blog-outline", "/design/office", "/deleted"]))


def test_which_visits_end_at_the_log_in():
    sent = [
        ("/desk", "/accounts/login/?next=/desk", False),
        ("/", "/enter", True),
        ("/#/a", "/#/sign-in", False),
    ]
    others = [
        ("/a", "/a/?x=1", True),
        ("/signin", "/login", True),
        ("/me", "/me/password", True),
        ("/a", "/blogin", False),
    ]
    assert all(is_sent_to_log_in(*visit) for visit in sent)
    assert not any(is_sent_to_log_in(*visit) for visit in others)


def test_a_request_keeps_its_name_from_build_to_build():
    assert request_key("GET", "/assets/logo-B3xk_91a.png") == request_key("GET", "/assets/logo-Zq81LmoP.png")
    assert request_key("GET", "/old.js") != request_key("GET", "/gone.js")


def test_a_source_map_leads_to_the_written_line():
    mappings = "AAAA;AAgBA,IACA;ACDA"
    assert [_look_up(mappings, *place) for place in [(1, 0), (1, 9), (2, 0)]] == [(0, 16), (0, 17), (1, 16)]
