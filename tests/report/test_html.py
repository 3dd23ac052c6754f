import re
from dataclasses import replace

from helpers.made_runs import row, run

from witness.core.request import Request
from witness.core.verdicts import Note, Screenshot, Verdict
from witness.report import render

MARKUP = '"><script>alert(1)</script>'


def test_the_page_puts_what_needs_a_person_first_and_keeps_text_as_text(tmp_path):
    (tmp_path / "private.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    shot = Screenshot("change", str(tmp_path / "private.png"), MARKUP)
    failed = row(MARKUP, False, next=f"{MARKUP}\n{MARKUP}", output=MARKUP, screenshots=(shot,))
    skipped = row(None, False, "pages", MARKUP, not_checked=True)
    skipped = replace(skipped, finding=replace(skipped.finding, verdict=Verdict.UNVERIFIED))
    report = run(0, skipped, failed, notes=(Note("n", MARKUP),), request=Request(MARKUP, MARKUP))

    page = render(report, "html")
    titles = ["Asked", "Failed", "NOT checked", "To look at", "Verdicts", "Details"]
    assert re.findall("<h2>(.*?)</h2>", page) == titles
    assert "<script" not in page and "&lt;script&gt;" in page
    assert "data:image" not in page
    assert re.findall("^## (.*)", render(report, "markdown"), re.MULTILINE) == titles


def test_pictures_give_way_to_other_failures_and_take_one_line():
    shots = tuple(Screenshot("change", "gone.png", page) for page in ("/cart", "/help"))
    pages = row(None, False, "pages", screenshots=shots)

    alone = render(run(0, pages), "html")
    assert (
        alone.index("/cart, with")
        < alone.index("<details><summary>Pictures of /help")
        < alone.index("Verdicts")
    )
    assert "To look at" not in alone
    both = run(0, pages, row(None, False, "suite"))
    assert render(both, "html").index("To look at") < render(both, "html").index("/cart, with")
    assert render(both, "markdown").count("For pictures of `/cart`, `/help`") == 1
