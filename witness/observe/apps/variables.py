"""The policy's `env`: the app's own variables, pointed at its private services."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from witness.core.claims import Service
from witness.core.paths import within
from witness.git.trees import Tree
from witness.observe.apps.addresses import HOST_VARIABLE, Address, code_with, dotenv_files
from witness.observe.apps.app import App, is_the_apps
from witness.observe.environment import dotenv_values
from witness.observe.services.servers.server import DATABASE, USER

_PLAIN_SCHEMES = ("postgres", "postgresql", "mysql")
_LOCAL = r"http://(?:localhost|127\.0\.0\.1):([0-9]{2,5})"


def for_database(tree: Tree, address: Address, service: Service) -> dict[str, str]:
    """Return the variables that lead the app from an address to the service. None can, if it is empty."""
    if not address.variable:
        return {}
    if address.scheme in _PLAIN_SCHEMES or (address.scheme and service.use == "redis"):
        return {address.variable: f"${service.prefix}_URL"}
    if address.scheme:
        server = f"{USER}:${service.prefix}_PASSWORD@127.0.0.1:${service.prefix}_PORT"
        return {address.variable: f"{address.scheme}://{server}/{DATABASE}"}
    return _parts(tree, address.variable, service)


def _parts(tree: Tree, host_variable: str, service: Service) -> dict[str, str]:
    """Return the host's variable and those of its kin that the project has, such as `POSTGRES_USER`."""
    host = HOST_VARIABLE.fullmatch(host_variable.upper())
    if not host:
        return {}
    start = host[1]
    values = {"PORT": f"${service.prefix}_PORT"}
    values |= dict.fromkeys(("PASSWORD", "PASS"), f"${service.prefix}_PASSWORD")
    if service.use == "redis":
        values |= dict.fromkeys(("USER", "USERNAME"), "default")
    else:
        values |= dict.fromkeys(("USER", "USERNAME"), USER)
        values |= dict.fromkeys(("DB", "NAME", "DATABASE"), DATABASE)
    named: set[str] = set()
    for text in code_with(tree, start, start.lower()).values():
        named.update(re.findall(r"\w+", text.upper()))
    for path in dotenv_files(tree):
        named.update(dotenv_values(tree.repo.root / path))
    # With only its host replaced, the app would go to the usual port, where the developer's server is.
    if f"{start}PORT" not in named and start != "PG":
        return {}
    variables = {host_variable: "127.0.0.1"}
    for part, value in values.items():
        if start + part in named or (start == "PG" and part in ("PORT", "USER", "PASSWORD", "DATABASE")):
            variables[start + part] = value
    return variables


def for_front_end(tree: Tree, front: App, service: Service) -> dict[str, str]:
    """Return the variables that hold the front end's own address, as for an API's list of origins."""
    variables = {}
    for name, value, _ in _local_variables(tree):
        if urlsplit(value).port == front.usual_port:
            variables[name] = re.sub(_LOCAL, f"${service.prefix}_URL", value)
    return variables


def for_api(tree: Tree, front: App, service: Service) -> dict[str, str]:
    """Return the variables from which a front end takes the address of its API."""
    variables = {}
    for name, value, path in _local_variables(tree):
        is_for_api = re.search(r"API|BACKEND|SERVER", name) and urlsplit(value).port != front.usual_port
        if is_for_api and within(path, front.folder):
            variables[name] = re.sub(_LOCAL, f"${service.prefix}_URL", value)
    return variables


def fixed_api_port(tree: Tree, front: App) -> int | None:
    """Return the port to which a front end proxies, or that its code calls."""
    texts = code_with(tree, r"http://(localhost|127\.0\.0\.1):")
    for path in sorted(texts, key=lambda path: ".config." not in path):
        if not (within(path, front.folder) and is_the_apps(path)) or "playwright" in path:
            continue
        for port in map(int, re.findall(_LOCAL, texts[path])):
            if port != front.usual_port:
                return port
    return None


def _local_variables(tree: Tree) -> Iterator[tuple[str, str, str]]:
    """Yield the name, value and file of each `.env` variable that is one address on this machine."""
    for path in dotenv_files(tree):
        for name, value in dotenv_values(tree.repo.root / path).items():
            found = re.fullmatch(rf"{_LOCAL}(/[\w/.-]*)?", value)
            if found and int(found[1]) < 65536:
                yield name, value, path
