"""Which links a crawl follows, and in what order."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

_MOST_OF_A_ROUTE = 3
_ID = re.compile(r"(?i)(?<![^/])(\d[\d-]*|[\da-f-]{16,}|(?=[a-z]*\d)[a-z\d]{20,})(?![^/?#.])")
_QUERY = re.compile(r"\?[^#]*")
_VALUE = re.compile(r"=[^&#]*")
_BUILD_HASH = re.compile(r"[.-](?=[a-z_-]*[A-Z\d])[\w-]{8,}(?=\.\w+$)")
_LOGOUT = re.compile(
    r"""(?ix) log(out|off) | sign(out|off) | (?<![a-z]) (log|sign) (\W|_|%20|\ me\ ) (out|off) (?![a-z])
    | end.?session | abmelden | d[eé]connexion | cerrar.sesi[oó]n"""
)
_LOG_IN = re.compile(r"(?i)(?<![a-z])(log|sign)[_-]?(in|on)(?![a-z])")
_DESTROYS = re.compile(r"(?i)(?<![a-z])(delete|destroy|remove)(?![a-z])")


def route_of(path: str) -> str:
    """Return a path without its ids and the values of its query."""
    return _VALUE.sub("=", _ID.sub("*", path))


def request_key(method: str, path: str) -> str:
    """Return a name that a request keeps from one build to the next."""
    return f"{method} {_BUILD_HASH.sub('', route_of(path))}"


def is_safe(path: str, label: str = "") -> bool:
    """Say whether a link leaves the log-in and the data as they are, which the other pages need."""
    return not (_LOGOUT.search(f"{path} {label}") or _DESTROYS.search(path))


def is_sent_to_log_in(asked: str, ended_at: str, asks_for_password: bool) -> bool:
    """Say whether a visit to one page has ended at another, which is for logging in."""
    asked, ended_at = (_QUERY.sub("", path).rstrip("/") for path in (asked, ended_at))
    if asked == ended_at or _LOG_IN.search(asked):
        return False
    # A form for one's own password may be where `/account` leads, below it.
    is_below = bool(asked) and ended_at.startswith(f"{asked}/")
    return bool(_LOG_IN.search(ended_at)) or (asks_for_password and not is_below)


def most_varied(paths: Iterable[str], visited: Iterable[str], most: int) -> list[str]:
    """Choose paths that are least like those visited: of another route first, and then of another folder."""
    routes = Counter(map(route_of, visited))
    folders = Counter(_folder(route) for route in routes.elements())
    waiting = {path: route_of(path) for path in paths}

    def likeness(path: str) -> int:
        route = waiting[path]
        folder = _folder(route)
        return 10 * routes[route] + (folders[folder] if folder else 0)

    chosen: list[str] = []
    while waiting and len(chosen) < most:
        path = min(waiting, key=likeness)
        route = waiting.pop(path)
        if routes[route] < _MOST_OF_A_ROUTE:
            chosen.append(path)
            routes[route] += 1
            folders[_folder(route)] += 1
    return chosen


def _folder(route: str) -> str:
    """Return what pages such as `/blog/SLUG` have in common. Those at the top have nothing."""
    path = route.partition("?")[0].replace("#!", "").replace("#", "")
    return posixpath.dirname(path.strip("/"))
