"""Finding a browser that is installed. witness downloads none."""

import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from witness.core.paths import outermost
from witness.core.probes import Problem

_PROGRAMS = ("google-chrome", "google-chrome-stable", "chromium", "microsoft-edge")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_PLAYWRIGHT_HOMES = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright")
_PLAYWRIGHT_PROGRAMS = (
    "chromium_headless_shell-*/*/*headless?shell",
    "chromium-*/*/chrome",
    "chromium-*/*/*.app/Contents/MacOS/*",
)
_PACKAGES = ("witness", "playwright", "greenlet", "pyee", "typing_extensions")
_INSTALL = "install Chrome, Chromium or Edge, or run: playwright install chromium"


def find_browser() -> Path | Problem:
    """Return the browser's program, or what a person has to install."""
    if not find_spec("playwright"):
        remedy = (
            "install witness again from where you got it, with its extra, as in: pipx install -f '.[browser]'"
        )
        return Problem("witness lacks Playwright, which drives the browser", remedy, not_checked=True)
    named = os.environ.get("WITNESS_BROWSER")
    if named:
        program = shutil.which(named)
        if program:
            return Path(program).resolve()
        cause = f"there is no browser at {named}, which WITNESS_BROWSER names"
        return Problem(cause, "set it to Chrome, Chromium or Edge, or unset it", not_checked=True)
    for candidate in _candidates():
        program = shutil.which(candidate)
        # A snap cannot start inside another sandbox.
        if program and Path(program).resolve().name != "snap":
            return Path(program).resolve()
    return Problem("no browser is installed", _INSTALL, not_checked=True)


def _candidates() -> Iterator[str]:
    yield from _PROGRAMS
    for folder in ("/Applications", os.path.expanduser("~/Applications")):
        for name in _MAC_APPS:
            yield f"{folder}/{name}.app/Contents/MacOS/{name}"
    for home in filter(None, (os.environ.get("PLAYWRIGHT_BROWSERS_PATH"), *_PLAYWRIGHT_HOMES)):
        for pattern in _PLAYWRIGHT_PROGRAMS:
            yield from map(str, sorted(Path(home).expanduser().glob(pattern), reverse=True))
    yield "chromium-browser"  # Last, as on Ubuntu it only starts the snap.


def package_paths() -> list[Path]:
    """Return the folder or file of each package that the driver imports."""
    paths = []
    for spec in map(find_spec, _PACKAGES):
        if spec and spec.origin:
            origin = Path(spec.origin)
            paths.append(origin.parent if spec.submodule_search_locations else origin)
    return paths


def needed_folders() -> list[Path]:
    """Return what a sandbox has to show for the driver to run: this Python, its packages and the browser."""
    paths = {Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_prefix).resolve(), *package_paths()}
    browser = find_browser()
    if isinstance(browser, Path):
        bundles = [folder for folder in browser.parents if folder.suffix == ".app"]
        paths.update([browser, *(bundles or [browser.parent])])
    return outermost({path for path in paths if not Path.home().is_relative_to(path)})
