"""Knowing when a page has done its work: no request is open, no short timer is set, and nothing changes."""

import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import CDPSession, Page, Request, Response

from witness.observe.browser.driver.addresses import request_key
from witness.observe.browser.driver.documents import on_new_document
from witness.observe.browser.driver.site import LOAD_SECONDS, Site

_CALM_REPORTS = 3
_BEAT_SECONDS = 0.03
"""The least time between two reports."""
_RESTLESS_SECONDS = 2.5
"""How long a page that never rests, as with a clock or polling, is given after its last new request."""
_LONGEST_BEAT_SECONDS = 0.1
"""No more of the time between two reports counts towards that, or a starved page would be read half drawn."""
_DATA_SECONDS = 10
"""A request for data that takes longer is taken to stay open on purpose."""
_FROZEN_SECONDS = 20
_CODE = ("document", "script", "stylesheet")


@dataclass(frozen=True)
class _Open:
    key: str
    started: float
    is_repeat: bool


class Settling:
    """Listens to the reports of `watch.js`. It never calls into the page, which may be frozen."""

    def __init__(self, site: Site, page: Page, session: CDPSession) -> None:
        self._site = site
        self._open: dict[Request, _Open] = {}
        self.restart(0)
        page.on("request", self._began)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)
        on_new_document(page, self._replaced)
        session.on("Runtime.bindingCalled", self._reported)
        session.send("Runtime.addBinding", {"name": "__witnessReport"})

    def restart(self, longest_timer: float) -> None:
        """Begin to wait. A timer of more seconds than this is not waited for."""
        self._longest_timer = longest_timer
        self._started = self._last_report = time.monotonic()
        self._without_news = 0.0
        self._asked: set[str] = set()
        self._calm = 0

    @property
    def is_frozen(self) -> bool:
        is_loading = any(request.is_navigation_request() for request in self._open)
        return time.monotonic() - self._last_report > (LOAD_SECONDS if is_loading else _FROZEN_SECONDS)

    @property
    def is_over(self) -> bool:
        if self._calm >= _CALM_REPORTS or self._without_news > _RESTLESS_SECONDS:
            return True
        return self.is_frozen or self._last_report - self._started > LOAD_SECONDS

    @property
    def least_wait(self) -> float:
        """The seconds before which the page can't have come to rest. To ask sooner only costs time."""
        return (_CALM_REPORTS - self._calm - 0.5) * _BEAT_SECONDS

    def _began(self, request: Request) -> None:
        key = request_key(request.method, urlsplit(request.url).path)
        if key in self._site.endless or request.resource_type in ("eventsource", "media"):
            return
        self._open[request] = _Open(key, time.monotonic(), key in self._asked)
        self._calm = 0
        if key not in self._asked:
            self._without_news = 0
        self._asked.add(key)

    def _answered(self, response: Response) -> None:
        if response.headers.get("content-type", "").startswith("text/event-stream"):
            self._ended(response.request)

    def _ended(self, request: Request) -> None:
        if self._open.pop(request, None):
            self._calm = 0

    def _replaced(self) -> None:
        """The requests of the document that went are never heard of again."""
        self._open = dict(item for item in self._open.items() if item[0].is_navigation_request())
        self._last_report = time.monotonic()
        self._without_news = 0
        self._asked = set()
        self._calm = 0

    def _reported(self, event: dict[str, Any]) -> None:
        now = time.monotonic()
        self._without_news += min(now - self._last_report, _LONGEST_BEAT_SECONDS)
        self._last_report = now
        for request, waiting in list(self._open.items()):
            if request.resource_type not in _CODE and now - waiting.started > _DATA_SECONDS:
                self._site.endless.add(waiting.key)
                del self._open[request]
            elif not waiting.is_repeat or request.resource_type in _CODE:
                self._without_news = 0
        is_busy = self._open or float(event["payload"]) <= self._longest_timer * 1000
        self._calm = 0 if is_busy else self._calm + 1
