"""The ports of a tree's services, and the variables that lead to them."""

import secrets
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from witness.core.claims import Policy, Service
from witness.core.probes import Problem
from witness.core.services import settings_made_from, variables_of
from witness.observe.cache.files import Store
from witness.observe.context import NoContextError
from witness.observe.services.servers import SERVERS
from witness.observe.snapshots import SAVED, snapshots_home
from witness.system.locks import try_lock
from witness.system.ports import is_taken
from witness.system.processes import POLL_SECONDS, CancelledError

_FIRST_PRIVATE_PORT = 21000

Ports = Mapping[Service, int]


def variables(ports: Ports, password: str) -> dict[str, str]:
    env: dict[str, str] = {}
    for service, port in ports.items():
        url = SERVERS[service.use].url if service.use else "http://localhost:{port}"
        url_name, port_name = variables_of(service)
        env[url_name] = url.format(port=port, password=password)
        env[port_name] = str(port)
        if service.use:
            env[f"{service.prefix}_PASSWORD"] = password
            for name, form in SERVERS[service.use].defaults.items():
                env.setdefault(name, form.format(port=port, password=password))
    return env


def asks_for_password(service: Service, policy: Policy) -> bool:
    if not (service.use and SERVERS[service.use].may_lack_password):
        return True
    has_port = settings_made_from(policy, [f"{service.prefix}_PORT"])
    return not has_port or bool(settings_made_from(policy, [f"{service.prefix}_PASSWORD"]))


def users_password(root: Path) -> str:
    """Return the password of this user's private databases, which keeps the machine's other users out."""
    store = Store(root, "passwords", 1 << 10)
    with store.reading("databases") as file:
        if file:
            return file.read().decode()
    password = secrets.token_hex(16)
    store.write("databases", lambda file: file.write(password.encode()))
    return password


def private_ports(services: Sequence[Service]) -> Ports:
    """On a private network, ports are the same each time, so that what two trees print can be compared."""
    fixed = {service.port for service in services}
    numbers = range(_FIRST_PRIVATE_PORT, _FIRST_PRIVATE_PORT + 2 * len(services))
    spare = [port for port in numbers if port not in fixed]
    return {service: service.port or spare[place] for place, service in enumerate(services)}


@contextmanager
def free_ports(
    services: Sequence[Service], fixed: Ports, root: Path, cancel: threading.Event
) -> Iterator[Ports]:
    """Choose ports on the machine's own network."""
    with ExitStack() as turns:
        for service in sorted(fixed, key=fixed.__getitem__):
            turns.enter_context(_turn_at(fixed[service], root, cancel))
            if is_taken(fixed[service]):
                cause = f"port {fixed[service]} of the service `{service.name}` is taken"
                advice = "stop what listens there, or change the service's `port`"
                raise NoContextError(Problem(cause, advice, not_checked=True))
        with ExitStack() as held:
            ports = {service: fixed.get(service) or _free_port(held) for service in services}
        yield ports


def _free_port(held: ExitStack) -> int:
    while True:
        holder = held.enter_context(socket.socket())
        holder.bind(("127.0.0.1", 0))
        port: int = holder.getsockname()[1]
        if not is_taken(port, ["::1"]):  # `localhost` may lead to ::1 first.
            return port


@contextmanager
def _turn_at(port: int, root: Path, cancel: threading.Event) -> Iterator[None]:
    """Wait until no other probe of this user, in any check, has an app on the port."""
    folder = snapshots_home(root) / SAVED / "ports"
    folder.mkdir(parents=True, exist_ok=True)
    while not (lock := try_lock(folder / str(port))):
        if cancel.wait(POLL_SECONDS):
            raise CancelledError
    try:
        yield
    finally:
        lock.release()
