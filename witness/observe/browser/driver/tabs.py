"""A tab: opening a page in it, and all that goes wrong there."""

import json
import re
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Error, Request, Response

from witness.core.dataclass_json import decode
from witness.core.pages import Fault, FaultKind, Visit
from witness.core.text import clip, digest
from witness.observe.browser.driver.addresses import request_key, route_of
from witness.observe.browser.driver.documents import is_for_page, on_new_document
from witness.observe.browser.driver.settling import Settling
from witness.observe.browser.driver.site import LOAD_SECONDS, Site, script_named
from witness.observe.browser.driver.source_maps import written_at

_TIMER_AT_LOAD_SECONDS = 2
_TALLEST_PICTURE = 2400
_MOST_FAULTS = 20
_WITHOUT_TOOLS = (
    "nextjs-portal, astro-dev-toolbar, #djDebug, #nuxt-devtools-container { display: none !important }"
)
"""A framework's badge moves by itself, so two pictures of the same page would differ."""
_NO_PAGE = re.compile(r"Download is starting|ERR_ABORTED|ERR_BLOCKED_BY_CLIENT")
_NO_NETWORK = re.compile(r"Failed to fetch|Network ?Error|Failed to load|dynamically imported module")
_MISTAKES = ("TypeError", "ReferenceError")
_FROM_A_BOUNDARY = "The above error occurred"
"""What React logs with an error that has replaced a part of the page."""
_ORIGIN = re.compile(r"http://(localhost|127\.0\.0\.1):\d+")
_PASSING = re.compile(r"\?\S*|[\w-]*\d[\w-]*")


@dataclass(frozen=True)
class View:
    """What `view.js` returns."""

    text: str = ""
    links: tuple[tuple[str, str], ...] = ()
    """The address and the label of each."""
    look: str = ""
    styles: str = ""
    shows: bool = True
    overlay: str = ""
    asks_for_password: bool = False


def fault(kind: FaultKind, text: str) -> Fault:
    text = _ORIGIN.sub("", text).strip()
    return Fault(kind, clip(text), digest(kind, _PASSING.sub("", text.partition("\n")[0])))


class Tab:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.page = site.context.new_page()
        self.session = site.context.new_cdp_session(self.page)
        self.settling = Settling(site, self.page, self.session)
        self.status = 0
        self._has_page = False
        self._has_overlay = False
        self._failure = ""
        self._forget_exceptions()
        self._forget_requests()
        # Only the last document counts: a development server reloads a page that it could not yet serve.
        on_new_document(self.page, self._forget_requests)
        self.page.on("response", self._answered)
        self.page.on("requestfailed", self._failed)
        self.session.on("Runtime.exceptionThrown", self._thrown)
        self.session.on("Runtime.exceptionRevoked", self._caught_late)
        self.session.on("Runtime.consoleAPICalled", self._printed)
        self.session.on("Runtime.executionContextsCleared", self._forget_exceptions)
        self.session.send("Runtime.enable")

    def open(self, path: str) -> None:
        """Start to load a page. An address may also lead to a file, or to where the tab must not go."""
        self.status = 0
        self._failure = ""
        try:
            if "#" in path:  # Or the page that is open would only be told of a new route.
                self.page.goto("about:blank")
            self.page.goto(self._site.url + path, wait_until="commit")
        except Error as error:
            self._has_page = False
            self._forget_exceptions()
            self._forget_requests()
            if self.status < 400 and not _NO_PAGE.search(error.message):
                self._failure = error.message.partition("\n")[0].removeprefix("Page.goto: ")
        self.settling.restart(_TIMER_AT_LOAD_SECONDS)

    @property
    def is_dead(self) -> bool:
        return bool(self._failure) or self.page.is_closed()

    def pause(self) -> None:
        """Let the browser's events in."""
        try:
            self.page.wait_for_timeout(self.settling.least_wait * 1000)
        except Error:
            self._failure = "the page crashed"

    @property
    def is_settled(self) -> bool:
        if self.is_dead or not self._has_page:
            return True
        if self.settling.is_frozen:
            self._failure = "the page is frozen"
        return self.settling.is_over

    def view(self) -> View:
        if self.is_dead or not self._has_page:
            return View()
        for _ in range(3):
            with suppress(Error):  # The page may be replaced at any time, as by a development server.
                return decode(View, json.loads(self.page.evaluate(script_named("view.js"))))
            self.settling.restart(_TIMER_AT_LOAD_SECONDS)
            settle([self])
        return View()

    def visit(self, path: str, view: View) -> Visit:
        self._has_overlay = bool(view.overlay)
        faults = self._faults_of_page(view)
        if self._has_page:  # After a download, the tab still has the page before.
            faults += [*self._exceptions(), *self._requests.values()]
        faults.sort(key=lambda one: list(FaultKind).index(one.kind))
        return Visit(
            path,
            route_of(path),
            status=self.status,
            faults=tuple(faults[:_MOST_FAULTS]),
            answered=tuple(sorted(self._answered_keys)),
            unreached=tuple(sorted(self._unreached)),
            look=view.look,
            styles=view.styles,
            text=view.text,
        )

    def picture(self) -> str:
        """Return the name of a new picture in the driver's folder, or nothing if there is no page."""
        if self.is_dead or not self._has_page:
            return ""
        name = f"{secrets.token_hex(8)}.png"
        try:
            self.page.bring_to_front()  # Behind another tab, it is drawn only once a second.
            self.page.screenshot(
                path=self._site.folder / name,
                full_page=True,
                clip={"x": 0, "y": 0, "width": 1280, "height": _TALLEST_PICTURE},
                animations="disabled",
                style="" if self._has_overlay else _WITHOUT_TOOLS,
                timeout=LOAD_SECONDS * 250,
            )
        except Error:
            return ""
        return name

    def _faults_of_page(self, view: View) -> list[Fault]:
        faults = []
        if self._failure:
            faults.append(fault(FaultKind.NO_ANSWER, f"no answer: {self._failure}"))
        if self.status >= 400:
            faults.append(Fault(FaultKind.STATUS, f"status {self.status}", str(self.status)))
        if view.overlay.strip():
            faults.append(fault(FaultKind.OVERLAY, f"an error overlay: {view.overlay.strip()}"))
        if not view.shows and not self._tried_to_leave:
            faults.append(fault(FaultKind.BLANK, "nothing visible"))
        return faults

    def _exceptions(self) -> list[Fault]:
        found: dict[str, Fault] = {}
        for details in [*self._thrown_by_id.values(), *self._logged]:
            thrown = details.get("exception", {})
            message = str(thrown.get("description") or thrown.get("value") or details["text"])
            one = fault(FaultKind.EXCEPTION, message.partition("\n")[0].removeprefix("Uncaught "))
            if one.key in found or (self._missed_network and _NO_NETWORK.search(message)):
                continue
            frames = [*details.get("stackTrace", {}).get("callFrames", []), details]
            location = written_at(self._site, _frames_in(message) or frames)
            how = "uncaught" if "exceptionId" in details else "logged"
            found[one.key] = replace(one, text=f"{how} {one.text}", location=location)
        return list(found.values())

    def _forget_exceptions(self, _: object = None) -> None:
        self._thrown_by_id: dict[int, dict[str, Any]] = {}
        self._logged: list[dict[str, Any]] = []

    def _forget_requests(self) -> None:
        self._requests: dict[str, Fault] = {}
        self._answered_keys: set[str] = set()
        self._unreached: set[str] = set()
        self._missed_network = False
        self._tried_to_leave = False

    def _thrown(self, event: dict[str, Any]) -> None:
        self._thrown_by_id[event["exceptionDetails"]["exceptionId"]] = event["exceptionDetails"]

    def _caught_late(self, event: dict[str, Any]) -> None:
        self._thrown_by_id.pop(event["exceptionId"], None)

    def _printed(self, event: dict[str, Any]) -> None:
        """A framework may catch what a page throws, log it, and show an apology with status 200."""
        if event["type"] != "error":
            return
        is_fatal = any(_FROM_A_BOUNDARY in str(one.get("value")) for one in event["args"])
        for one in event["args"]:
            if one.get("subtype") != "error":
                continue
            is_mistake = one.get("className") in _MISTAKES and not _NO_NETWORK.search(one["description"])
            if is_fatal or is_mistake:
                self._logged.append({"exception": one, "text": ""})

    def _answered(self, response: Response) -> None:
        request = response.request
        if is_for_page(self.page, request):
            if response.status not in (204, 301, 302, 303, 307, 308):
                self.status = response.status
                kind = response.headers.get("content-type", "text/html")
                self._has_page = kind.startswith(("text/html", "text/plain", "application/json"))
        elif response.status >= 400:
            is_refusal = response.status in (401, 403)
            self._note(request, f"status {response.status}", is_refusal)
        elif request.resource_type in ("fetch", "xhr") and self._site.is_own(request.url):
            self._answered_keys.add(_key_of(request))

    def _failed(self, request: Request) -> None:
        failure = request.failure or ""
        if is_for_page(self.page, request):
            self._tried_to_leave |= not self._site.is_own(request.url)
            if not _NO_PAGE.search(failure):
                self._has_page = False
        elif not self._site.is_own(request.url):
            self._missed_network = True
            if request.resource_type == "script":
                self._unreached.add(request.url.partition("?")[0])
        elif not _NO_PAGE.search(failure):
            self._note(request, failure)

    def _note(self, request: Request, outcome: str, is_refusal: bool = False) -> None:
        path = urlsplit(request.url).path
        if not self._site.is_own(request.url) or path == "/favicon.ico":  # The browser asks for it unbidden.
            return
        kind = FaultKind.REFUSED if is_refusal else FaultKind.REQUEST
        key = _key_of(request)
        self._requests.setdefault(key, Fault(kind, f"{request.method} {clip(path)}: {outcome}", key))


def settle(tabs: Sequence[Tab]) -> None:
    for tab in tabs:
        while not tab.is_settled:
            tab.pause()


def wait_for_content(tab: Tab, seconds: float) -> View:
    """Return the tab's view. A page that shows nothing is given some more time."""
    deadline = time.monotonic() + seconds
    view = tab.view()
    while not (view.shows or view.overlay or tab.status >= 400) and time.monotonic() < deadline:
        tab.settling.restart(_TIMER_AT_LOAD_SECONDS)
        settle([tab])
        view = tab.view()
    return view


def _key_of(request: Request) -> str:
    return request_key(request.method, urlsplit(request.url).path)


def _frames_in(stack: str) -> list[dict[str, Any]]:
    """Return where an error was made. A framework may throw it again from its own code."""
    frames = []
    for url, line, column in re.findall(r"(?m)^ +at .*?(http://\S+):(\d+):(\d+)\)?$", stack):
        frames.append({"url": url, "lineNumber": int(line) - 1, "columnNumber": int(column) - 1})
    return frames
