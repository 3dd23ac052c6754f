"""Following an app's links.

1. The script logs in.
2. Pages load a few at a time: first those of the known crawl, then those that new links lead to.
3. A page with a new fault is loaded again, alone. Only that second visit counts.
4. A page whose look is not the known one is loaded again, until that is seen to last or to pass.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from playwright.sync_api import Error

from witness.core.pages import Crawl, Crawled, FaultKind, Visit
from witness.observe.browser.driver.addresses import is_safe, is_sent_to_log_in, most_varied
from witness.observe.browser.driver.looks import Looks
from witness.observe.browser.driver.scripts import run_in
from witness.observe.browser.driver.site import Site
from witness.observe.browser.driver.tabs import Tab, View, fault, settle, wait_for_content

_MOST_PAGES = 30
_ROOM_FOR_NEW_PAGES = 10
"""Even where the known crawl has used up all the pages."""
_MOST_LINKS = 2000
_TABS = 3
_BLANK_SECONDS = 3
_UNKNOWN_PAGE = "/witness-asks-for-no-page"
_SAYS_NOT_FOUND = re.compile(r"(?i)\b404\b|not.?found|n[o'\u2019]t (\w+ ){0,2}(find|found|exist)")
_SAME_EVERYWHERE = (FaultKind.EXCEPTION, FaultKind.REQUEST, FaultKind.REFUSED)


def crawl(site: Site, probe: Crawl) -> Crawled:
    starts = list(probe.starts)
    if probe.script:
        tab = Tab(site)
        login = run_in(tab, site, starts[0], probe.script)
        if login.error:
            return Crawled(login=login)
        if login.ended_at and is_safe(login.ended_at):
            starts.append(login.ended_at)
        _share_session(tab, site)
        tab.page.close()
    return _Crawler(site, probe, starts).run()


def _share_session(tab: Tab, site: Site) -> None:
    """Give every tab the `sessionStorage` of this one, as a log-in may be kept there."""
    with suppress(Error):
        stored = json.dumps(tab.page.evaluate("Object.entries(sessionStorage)"))
        fill = f"for (const [key, value] of {stored}) sessionStorage.setItem(key, value)"
        site.context.add_init_script(f"if (location.protocol === 'http:') {fill}")


class _Crawler:
    def __init__(self, site: Site, probe: Crawl, starts: list[str]) -> None:
        self._site = site
        self._probe = probe
        self._starts = list(dict.fromkeys(starts))
        known = probe.known or Crawled()
        self._known = {visit.path: visit for visit in known.visits}
        self._known_links = set(known.links)
        self._links = dict.fromkeys(starts, "")
        """Each path, with the first page that links to it."""
        self._visits: dict[str, Visit] = {}
        self._tabs: list[Tab] = []
        self._looks = Looks()
        self._unknown_texts: dict[str, str] = {}
        self._repeated: set[str] = set()
        """The keys of the faults that a second visit has shown."""

    def run(self) -> Crawled:
        self._visit_all(list(self._probe.only or dict.fromkeys([*self._starts, *self._known])))
        room = 0 if self._probe.only else _MOST_PAGES - len(self._visits)
        if self._known:
            room = max(room, _ROOM_FOR_NEW_PAGES)
        followed: list[str] = []
        while True:
            new = [path for path in self._links if path not in self._visits and path not in self._known_links]
            chosen = most_varied(new, followed, min(_TABS, room - len(followed)))
            if not chosen:
                break
            followed += chosen
            self._visit_all(chosen)
        visits = [replace(one, linked_from=self._links.get(one.path, "")) for one in self._visits.values()]
        return Crawled(tuple(visits), tuple(self._links))

    def _visit_all(self, paths: list[str]) -> None:
        for first in range(0, len(paths), _TABS):
            group = paths[first : first + _TABS]
            tabs = [self._opened(path, number) for number, path in enumerate(group)]
            settle(tabs)
            visits = [self._read(tab, path, tab.view()) for tab, path in zip(tabs, group, strict=True)]
            for number, visit in enumerate(visits):
                self._visits[visit.path] = self._concluded(visit, number)

    def _concluded(self, visit: Visit, number: int) -> Visit:
        """Return a visit with only the faults and the difference that last, and with its picture."""
        path = visit.path
        known = self._known.get(path)
        expected = self._repeated | {one.key for one in known.faults} if known else self._repeated
        if any(one.key not in expected for one in visit.faults):
            self._site.new_log()
            visit = self._read(self._tabs[number], path, self._load(path, number))
            self._repeated.update(one.key for one in visit.faults if one.kind in _SAME_EVERYWHERE)
            if visit.faults:
                log = self._site.new_log()
                visit = replace(visit, log=log.text, location=log.location)
        if not known:
            return replace(visit, picture=self._tabs[number].picture())
        if {one.key for one in visit.faults} != {one.key for one in known.faults}:
            return replace(visit, picture=self._tabs[number].picture())
        if self._looks.differ(known.look, visit.look, lambda: self._load(path, number).look):
            return replace(visit, picture=self._tabs[number].picture(), looks_different=True)
        return visit

    def _load(self, path: str, number: int) -> View:
        tab = self._opened(path, number)
        settle([tab])
        return wait_for_content(tab, _BLANK_SECONDS)

    def _read(self, tab: Tab, path: str, view: View) -> Visit:
        visit = tab.visit(path, view)
        if visit.status >= 400:  # The links of an error page are not the app's.
            return visit
        for url, label in view.links:
            link = self._site.path_of(url)
            if link and is_safe(link, label) and len(self._links) < _MOST_LINKS:
                self._links.setdefault(link, path)
        if self._is_not_found(path, view):
            not_found = fault(FaultKind.NOT_FOUND, "it shows what the app shows for an unknown address")
            return replace(visit, faults=(*visit.faults, not_found))
        ended_at = self._site.path_of(tab.page.url)
        if view.text and ended_at and is_sent_to_log_in(path, ended_at, view.asks_for_password):
            return replace(
                visit, faults=(*visit.faults, fault(FaultKind.LOG_IN, "it leads to the log-in page"))
            )
        return visit

    def _is_not_found(self, path: str, view: View) -> bool:
        if _SAYS_NOT_FOUND.search(path) or not _SAYS_NOT_FOUND.search(view.text):
            return False
        before_route, mark, route = path.partition("#")
        if mark:
            return view.text.replace(route.lstrip("!"), "") == self._text_of_unknown(f"{before_route}#")
        return path not in self._starts and view.text.replace(path, "") == self._text_of_unknown("")

    def _text_of_unknown(self, prefix: str) -> str:
        if prefix not in self._unknown_texts:
            tab = self._new_tab()
            tab.open(prefix + _UNKNOWN_PAGE)
            settle([tab])
            self._unknown_texts[prefix] = tab.view().text.replace(_UNKNOWN_PAGE, "")
            tab.page.close()
        return self._unknown_texts[prefix]

    def _opened(self, path: str, number: int) -> Tab:
        if number == len(self._tabs):
            self._tabs.append(self._new_tab())
        elif self._tabs[number].is_dead:
            self._tabs[number].page.close()
            self._tabs[number] = self._new_tab()
        self._tabs[number].open(path)
        return self._tabs[number]

    def _new_tab(self) -> Tab:
        tab = Tab(self._site)
        tab.page.on("download", lambda download: download.cancel())
        tab.session.on("Fetch.requestPaused", partial(self._guard, tab))
        tab.session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
        return tab

    def _guard(self, tab: Tab, event: dict[str, Any]) -> None:
        """Stop a redirect, a script or a frame that would log out or leave the origin."""
        path = self._site.path_of(event["request"]["url"])
        request = {"requestId": event["requestId"]}
        with suppress(Error):
            if path and (is_safe(path) or path in self._starts):
                tab.session.send("Fetch.continueRequest", request)
            else:
                tab.session.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})
