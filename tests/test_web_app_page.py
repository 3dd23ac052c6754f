"""The how-to for a web app is run as it is written."""

import re

import yaml
from helpers.support import POLICY, PROJECT, needs_bubblewrap, program

PAGE = (PROJECT / "docs/how-to/web-app.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


@needs_bubblewrap
def test_a_django_app_on_postgres_goes_from_nothing_to_gated(empty):
    program("chromium")
    program("psql")
    steps = [empty.run("sh", "-ec", f"exec 2>&1\n{script}") for script in blocks("sh")]
    printed = "\n".join(step.stdout for step in steps)
    assert [step.returncode for step in steps] == [0, 0, 1, 0], printed
    assert "the crawl passes, and catches a broken page" in steps[1].stdout
    assert blocks("text")[0].strip() in steps[2].stdout

    shown, written = yaml.safe_load(blocks("yaml")[0]), yaml.safe_load(empty.read(POLICY))
    assert shown.pop("claims")[0] in written["claims"]
    assert shown == {key: written.get(key) for key in shown}
