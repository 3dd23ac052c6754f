"""Telling the person when evidence failed because it was kept from a database of theirs."""

import re
from collections.abc import Iterable
from dataclasses import replace

from witness.core.paths import POLICY
from witness.core.text import some
from witness.core.verdicts import Finding, Verdict
from witness.models.withheld import NO_CONNECTION
from witness.observe.apps import engines
from witness.observe.fence import Fence

_DENIED = re.compile(
    r"(?is)(connect|dial).{0,200}(permission denied(?! for| to)|EACCES)|AggregateError.{0,20}EACCES"
    r"|\[Errno 13\] Permission denied(?!:)"
)
_IS_AWAY = re.compile(r"(?i)connect|un(available|reachable)|not (available|reachable|running)")


def explained(
    finding: Finding, complaints: Iterable[str], fence: Fence, skips: bool = False
) -> Finding | None:
    """Return the finding as not checked, if a failure's or a skip's words show that it met the fence."""
    for complaint in complaints:
        ports = _ports_named(complaint, fence)
        if not (_is_stopped(complaint, fence) or (skips and ports and _IS_AWAY.search(complaint))):
            continue
        ports = ports or list(fence.ports)
        which = f"port {some(list(map(str, ports)))}"
        if fence.sealed_for:
            which = f"named by {some(fence.sealed_for, 3)}"
        advice = (
            f"in {POLICY}, give the tests a private one under `services` (see docs/how-to/web-app.md), or "
            f"let them use and perhaps empty yours with `reach: {ports}`; commit that by itself"
        )
        return replace(
            finding,
            verdict=Verdict.UNVERIFIED,
            observed=f"evidence was kept from a database that may be yours ({which}): {complaint}",
            next=advice,
            not_checked=True,
        )
    return None


def _is_stopped(complaint: str, fence: Fence) -> bool:
    if fence.sealed_for:
        return bool(NO_CONNECTION.search(complaint))
    if any(socket.name in complaint for socket in fence.sockets):
        return True
    return bool(fence.ports and _DENIED.search(complaint))


def _ports_named(complaint: str, fence: Fence) -> list[int]:
    """Return the closed ports that a text names: by their numbers, or else by their servers."""
    words = set(re.findall(r"[a-z]+|\d+", complaint.lower()))
    by_number = [port for port in fence.ports if str(port) in words]
    usual = {engines.PORTS.get(engines.named_by(word) or word) for word in words}
    return by_number or [port for port in fence.ports if port in usual]
