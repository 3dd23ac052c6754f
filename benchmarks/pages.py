"""Measure a check that crawls an app and runs a model's ten browser probes, against Playwright by hand.

    python benchmarks/pages.py [--tries 3] [--requirements 1]

The script by hand starts both trees, and does the same once on each. The model's answers are given, and free.
A later check is of a further edit on the same base.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from timing import WITNESS, processor_seconds

from witness.core.paths import POLICY
from witness.core.probes import Problem
from witness.observe.browser.finding import find_browser

PRODUCTS = range(10)
SERVER = """\
import http.server, os
import pages


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(pages.render(self.path.strip("/")).encode())

    def log_message(self, *words):
        pass


http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
PAGES = """\
def render(name):
    if not name:
        return "<h1>Shop</h1>" + "".join(f'<p><a href="/item{n}">Item {n}</a></p>' for n in range(10))
    add = f"document.querySelector('output').textContent = '1 of {name}'"
    return f'<h1>{name}</h1><button onclick="">Add</button> <output>Empty</output> <a href="/">Back</a>'
"""
WIRED = PAGES.replace('onclick=""', 'onclick="{add}"')
CLICK = 'page.get_by_role("button", name="Add").click()\nprint(page.locator("output").inner_text())'
SCRIPTS = [f'page.goto("/item{number}")\n{CLICK}' for number in PRODUCTS]
QUOTES = [f"Make Add work for item {number}." for number in PRODUCTS]
MODEL = "import json, sys; print(json.dumps(json.load(open(sys.argv[1]))[json.load(sys.stdin)['role']]))"


class Time(NamedTuple):
    processor: float
    wall: float


def answers(requirements: int) -> dict[str, object]:
    listed = [{"quote": quote, "says": quote, "kind": "new"} for quote in QUOTES[:requirements]]
    probes = []
    for number, script in enumerate(SCRIPTS):
        place = {"file": "pages.py", "line": 5, "scenario": "A click", "interpreter": "browser"}
        claim = f"request-{number % requirements + 1}"
        probes.append({**place, "claim": claim, "script": script, "expected": f"1 of item{number}"})
    return {"specify": {"requirements": listed}, "witness": {"probes": probes}}


def git(root: Path, *words: str) -> None:
    person = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", *person, *words], cwd=root, check=True, capture_output=True)


def make_project(folder: Path, requirements: int) -> Path:
    """Commit the app, and leave a copy of it in `base`."""
    (folder / "answers.json").write_text(json.dumps(answers(requirements)))
    (folder / "scripts.json").write_text(json.dumps(SCRIPTS))
    model = shlex.join([sys.executable, "-IS", "-c", MODEL, str(folder / "answers.json")])
    policy = {
        "services": {"web": {"start": "python server.py"}},
        "claims": [{"id": "pages", "says": "Pages that worked still work", "crawl": "/"}],
        "witness": {"backend": "command", "command": model},
        "rules": [{"require": ["request"]}],
    }
    root = folder / "project"
    (root / POLICY).parent.mkdir(parents=True)
    (root / POLICY).write_text(json.dumps(policy))
    (root / ".gitignore").write_text("/WITNESS.md\n__pycache__/\n")
    (root / "server.py").write_text(SERVER)
    (root / "pages.py").write_text(PAGES)
    shutil.copytree(root, folder / "base")
    git(root, "init", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "--no-verify", "-m", "The base")
    return root


def timed(argv: Sequence[str | Path], root: Path, env: Mapping[str, str]) -> Time:
    started = time.monotonic()
    processor = processor_seconds(argv, root, env)
    return Time(processor, time.monotonic() - started)


def one_try(browser: Path, requirements: int) -> tuple[Time, Time, Time]:
    """Return the times of a first check, of the script by hand, and of a later check."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        root = make_project(folder, requirements)
        path = f"{WITNESS.parent}{os.pathsep}{os.environ['PATH']}"
        env = {**os.environ, "PATH": path, "XDG_CACHE_HOME": str(folder / "cache")}

        def check(pages: str) -> Time:
            (root / "pages.py").write_text(pages)
            git(root, "add", "-A")
            return timed([WITNESS, "check", "--staged", "--request", " ".join(QUOTES)], root, env)

        first = check(WIRED)
        script = Path(__file__).resolve().with_name("pages_by_hand.py")
        by_hand = timed([sys.executable, script, browser, "../scripts.json", "../base", "."], root, env)
        return first, by_hand, check(f'"""The pages of the shop."""\n{WIRED}')


def median(times: Sequence[Time]) -> Time:
    return Time(*map(statistics.median, zip(*times, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--requirements", type=int, default=1, choices=range(1, len(QUOTES) + 1))
    arguments = parser.parse_args()
    browser = find_browser()
    if isinstance(browser, Problem):
        raise SystemExit(f"{browser.cause}: {browser.next}")
    tries = [one_try(browser, arguments.requirements) for _ in range(arguments.tries)]
    first, by_hand, later = map(median, zip(*tries, strict=True))
    print("| Work | Processor time, against by hand | Wall time, against by hand |\n|---|---|---|")
    for work, ours in {"A first check": first, "A later check": later}.items():
        pairs = zip(ours, by_hand, strict=True)
        cells = [f"{one / other:.2f} ({one:.1f} s, {other:.1f} s)" for one, other in pairs]
        print(f"| {work} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
