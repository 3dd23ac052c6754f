"""The base's crawl, saved so that a later check starts only the change.

It is saved with its faults. Each was seen twice, and excuses only the same fault on the same page.

Each tree's last crawl is also remembered apart from its surroundings. A change that removes a package can
leave its base with no page at all, and that crawl then tells old faults from new ones.
"""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from witness.core.dataclass_json import DECODING_ERRORS, decode, encode
from witness.core.pages import Crawl, Crawled, FaultKind
from witness.core.text import digest
from witness.observe.browser.finding import find_browser
from witness.observe.cache.files import Store

_MAX_BYTES = 50 << 20
_MAY_PASS = (FaultKind.NO_ANSWER, FaultKind.BLANK, FaultKind.OVERLAY)
"""A busy machine may cause these, and each excuses all else on its page."""


class SavedCrawls:
    def __init__(self, root: Path, surroundings: str) -> None:
        self._store = Store(root, "crawls", _MAX_BYTES)
        self._surroundings = surroundings

    def find(self, probe: Crawl) -> Crawled | None:
        crawled = self._read(self._key(probe))
        try:
            for visit in crawled.visits if crawled else ():
                if visit.picture:
                    os.utime(visit.picture)  # This fails if it is gone, and else keeps it longer.
        except OSError:
            return None
        return crawled

    def save(self, probe: Crawl, crawled: Crawled) -> None:
        self._write(self._key(probe), crawled)

    def remembered(self, probe: Crawl) -> Crawled | None:
        return self._read(_lasting_key(probe))

    def remember(self, probe: Crawl, crawled: Crawled) -> None:
        visits = tuple(replace(visit, picture="", looks_different=False) for visit in crawled.visits)
        self._write(_lasting_key(probe), replace(crawled, visits=visits))

    def _read(self, key: str) -> Crawled | None:
        with suppress(OSError, *DECODING_ERRORS), self._store.reading(key) as file:
            if file:
                return decode(Crawled, json.load(file))
        return None

    def _write(self, key: str, crawled: Crawled) -> None:
        faults = [fault for visit in crawled.visits for fault in visit.faults]
        if shows_no_page(crawled) or any(fault.kind in _MAY_PASS for fault in faults):
            return
        visits = tuple(replace(visit, log="") for visit in crawled.visits)
        content = json.dumps(encode(replace(crawled, visits=visits))).encode()
        self._store.write(key, lambda file: file.write(content))

    def _key(self, probe: Crawl) -> str:
        browser = find_browser()
        installed = (str(browser), browser.stat().st_mtime_ns) if isinstance(browser, Path) else None
        return digest(self._surroundings, installed, _lasting_key(probe))


def shows_no_page(crawled: Crawled) -> bool:
    return all(visit.is_hidden for visit in crawled.visits)


def _lasting_key(probe: Crawl) -> str:
    return digest(probe.tree, probe.starts, probe.script)
