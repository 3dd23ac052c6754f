"""Keeping evidence from the developer's own database servers, whose tables a teardown may empty.

It goes by port and socket, so it holds however the code comes by its address. The rest of the network stays
in reach. No server is asked anything.
"""

import glob
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from witness import injected
from witness.core.change import HiddenPaths
from witness.core.claims import Policy
from witness.core.probes import Problem
from witness.git.trees import Tree
from witness.injected import witness_fence
from witness.observe.apps import engines
from witness.observe.apps.addresses import find_addresses, is_given, is_left, ports_in_reach
from witness.observe.sandboxes.hiding import with_hidden_paths
from witness.observe.sandboxes.sandbox import Cell, Sandbox
from witness.system.ports import is_taken

_SOCKETS = {
    "postgres": ("/run/postgresql/.s.PGSQL.*[0-9]", "/tmp/.s.PGSQL.*[0-9]"),
    "mysql": ("/run/mysqld/*.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"),
    "redis": ("/run/redis/*.sock",),
    "mongodb": ("/tmp/mongodb-*.sock",),
}
_SYSTEM_PORTS = range(1024)
"""An address with one of these is more likely a test's data, and closing 443 would close the web."""


@dataclass(frozen=True)
class Fence:
    ports: tuple[int, ...] = ()
    sockets: tuple[Path, ...] = ()
    sealed_for: tuple[str, ...] = ()
    """The places of the addresses from which only a seal can keep evidence, on this machine."""

    def around(self, sandbox: Sandbox | Problem) -> Sandbox | Problem:
        hiding = with_hidden_paths(sandbox, HiddenPaths(self.sockets, ())) if self.sockets else sandbox
        if isinstance(hiding, Problem) or hiding.profile == "sealed":
            return hiding
        if not (self.ports and witness_fence.is_supported()):
            return hiding

        def prefix(cell: Cell) -> list[str]:
            script = cell.scratch / "witness_fence.py"  # The snapshot may cover the place of the original.
            if not script.exists():
                shutil.copy(witness_fence.__file__, script)
            return [*hiding.prefix(cell), *injected.PYTHON, str(script), ",".join(map(str, self.ports))]

        return replace(hiding, prefix=prefix)


def find_fence(trees: Sequence[Tree], policy: Policy) -> Fence:
    """Return what the trees' evidence must not reach."""
    uses = {service.use for service in policy.services if service.use}
    if policy.sandbox == "sealed" or (policy.setup and not uses):
        return Fence()
    addresses = [(address, tree) for tree in trees for address in find_addresses(tree) if address.is_live]
    sockets = _sockets()
    local = {*engines.USUAL_PORTS, *sockets.values()}
    ports = set(sockets.values())
    replaced = {engines.PORTS[use] for use in uses}
    ports.update(replaced)
    for address, _ in addresses:
        (local if address.is_local else ports).update(address.ports)
        if address.engine in uses:
            replaced.update(address.ports)
    # On a port that is free, the tests may start a server of their own.
    ports.update(filter(is_taken, local - ports - set(_SYSTEM_PORTS)))
    ports -= {*_SYSTEM_PORTS, *ports_in_reach(policy)}
    if policy.setup:  # It may start any other server for the tests.
        ports &= replaced

    unstopped = []
    for address, tree in addresses:
        needs_seal = not address.ports or (ports & set(address.ports) and not witness_fence.is_supported())
        if needs_seal and is_left(address, policy) and is_given(address, tree, policy):
            unstopped.append(str(address))
    return Fence(
        ports=tuple(sorted(ports)),
        sockets=tuple(path for path, port in sockets.items() if port in ports),
        sealed_for=tuple(dict.fromkeys(unstopped)) if policy.sandbox == "auto" else (),
    )


def _sockets() -> dict[Path, int]:
    """Return the sockets in the servers' usual places, each with the port that it stands for."""
    sockets = {}
    for engine, patterns in _SOCKETS.items():
        for pattern in patterns:
            for path in sorted(glob.glob(pattern)):
                number = re.search(r"\d{4}\d?", os.path.basename(path))
                sockets[Path(path)] = int(number[0]) if number else engines.PORTS[engine]
    return sockets
