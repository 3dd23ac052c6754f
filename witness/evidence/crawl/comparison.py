"""Which of a page's faults the change is to blame for."""

from collections import Counter

from witness.core.pages import Crawled, Fault, FaultKind, Visit

_OF_A_LAYOUT = (FaultKind.EXCEPTION, FaultKind.REQUEST, FaultKind.REFUSED)
_ABSENT = (404, 410)
_PROTECTED = (401, 403)


class Before:
    """What the base's crawl excuses."""

    def __init__(self, crawled: Crawled, logs_in: bool) -> None:
        self.visits = {visit.path: visit for visit in crawled.visits}
        self.has_working_page = any(map(works, crawled.visits))
        self._logs_in = logs_in
        shown = [visit for visit in crawled.visits if not is_absent(visit) and not _is_down(visit)]
        pages = Counter(fault.key for one in shown for fault in one.faults if fault.kind in _OF_A_LAYOUT)
        self._shared = {key for key, number in pages.items() if number >= min(2, len(shown))}
        """The faults of a layout, which a new page gets through no fault of its own."""

    def new_faults(self, visit: Visit) -> list[Fault]:
        old = self.visits.get(visit.path)
        if old and _is_down(old):
            return []
        if old and is_absent(old) and is_absent(visit):
            return []
        if old and not is_absent(old):
            excused = {fault.key for fault in old.faults}
        else:
            excused = self._excused_on_new(visit)
        return [fault for fault in visit.faults if fault.key not in excused and self._counts(fault, old)]

    def is_new(self, visit: Visit) -> bool:
        """Say whether the base has no such page, whatever its id."""
        return not any(old.route == visit.route and not is_absent(old) for old in self.visits.values())

    def _excused_on_new(self, visit: Visit) -> set[str]:
        excused = set(self._shared)
        of_its_route = [old for old in self.visits.values() if old.route == visit.route]
        if of_its_route:  # Ids may be random, so this may be an old page at a new address.
            excused |= set.intersection(*({fault.key for fault in old.faults} for old in of_its_route))
        if is_shut(visit) and not self._logs_in:
            excused.update(fault.key for fault in visit.faults)
        return excused

    def _counts(self, fault: Fault, old: Visit | None) -> bool:
        """A visitor who has not logged in may be refused, unless the base answered the same request."""
        if fault.kind is not FaultKind.REFUSED or self._logs_in:
            return True
        return old is not None and fault.key in old.answered


def is_absent(visit: Visit) -> bool:
    return visit.status in _ABSENT or any(fault.kind is FaultKind.NOT_FOUND for fault in visit.faults)


def is_shut(visit: Visit) -> bool:
    """Say whether the page is only for those who log in, so that the crawl has not seen it."""
    return visit.status in _PROTECTED or any(fault.kind is FaultKind.LOG_IN for fault in visit.faults)


def works(visit: Visit) -> bool:
    """Say whether a page shows itself, so that a crawl can see it break."""
    return 0 < visit.status < 400 and not is_absent(visit) and not _is_down(visit)


def _is_down(visit: Visit) -> bool:
    """Such a page can get no worse, and it may have had any fault unseen."""
    return visit.is_hidden and not is_absent(visit)
