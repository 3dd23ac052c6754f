"""The addresses of the developer's own databases, which no test may reach: its teardown may empty them."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from witness.core.claims import Policy
from witness.core.text import decode
from witness.git.trees import Tree
from witness.observe.apps import engines
from witness.observe.apps.declared import compose_variables
from witness.observe.cache.searches import search_again
from witness.observe.environment import dotenv_values
from witness.observe.links import find_links, is_small
from witness.runners.starter import is_projects_own
from witness.source.files import is_code, is_source

_HOST = r"((?:[A-Z]+_)*?(?:PG|(?:POSTGRES|POSTGRESQL|MYSQL|MARIADB|REDIS|MONGO|MONGODB|DB|DATABASE|SQL)_))"
HOST_VARIABLE = re.compile(rf"\b{_HOST}(?:HOST|HOSTNAME|SERVER)\b")
"""Its group is what the variables for the port, user and so on start with too."""

_URL_VARIABLE = re.compile(r"\b(?:[A-Z]+_)*(?:DATABASE|POSTGRES|DB)_UR[LI]\b")
_FLASK_SETTING = re.compile(r"""app\.config(\[|\.get\()["']\w+""")
_SCHEMES = r"postgres|postgresql|postgis|mysql2?|mariadb|rediss?|mongodb|mssql|sqlserver|oracle|cockroachdb"
_URL = re.compile(
    rf"""\b((?:jdbc:)?(?:{_SCHEMES})(?:\+\w+)?)://(?:[^\s"'`/]*@)?([^\s"'`/:]*)(?::(\d{{1,5}})\b)?"""
)
_ABSOLUTE_FILE = re.compile(r"sqlite(\+\w+)?:////")
_NO_REAL_HOST = re.compile(r".*[{$%<].*|host(name)?|(.*\.)?example(\.\w+)?")
_THIS_MACHINE = re.compile(r"localhost|127\.[\d.]+|0\.0\.0\.0|\[?|::1|/.*")
_EXAMPLES = (".example", ".sample", ".template", ".dist")
_SETTINGS_FILES = (".ini", ".toml", ".cfg", ".json", ".prisma", ".yaml", ".yml")
_PROJECT_FILES = ("package.json", "pytest.ini", "pyproject.toml", "setup.cfg")
_OVERRIDING = re.compile(
    r"""(?sx) (load_dotenv|read_env|\bconfig)\( .{0,150} \bover(ride|write)\s*[=:]\s*[Tt]rue
    | dotenv_values\( | dotenv\s(-o|--override) | (source|[;&"]\s*\.)\s(\./)?\.env\b"""
)
_COMMENT = re.compile(r"(?m)^[ \t]*(#|//|\*|;).*")
# What stands before an address that is only a variable's default.
_READ = re.compile(
    r"""(?x) (?: \(\s*["'] | \benv\. | \benv\[["'] ) ([A-Z][A-Z\d_]+)\b ["'\]]*
    \s* (?: , | \)?\s*(?:or|\|\||\?\?) )"""
)
_FIELD = re.compile(r"^\s+(\w+) *:[^=\n]+=")
_SERVER_SETTINGS = re.compile(
    r"""(?isx) django\.(?:contrib\.gis\.)?db\.backends\.(?:postg|mysql|oracle) | ["']dbname=
    | (?:\bconnect|Pool|Connection)\( [^()]* \b(?:database|dbname)\s*[:=]\s*["']\w+["']
    | \bhost["']?\s*[:=]\s*["'](?:localhost|127\.0\.0\.1)["'] .{0,200} \b(?:database|dbname)["']?\s*[:=]
    | \b(?:database|dbname)["']?\s*[:=] .{0,200} \bhost["']?\s*[:=]\s*["'](?:localhost|127\.0\.0\.1)["']"""
)
_PORT_SETTING = re.compile(r"""(?i)\bport["']?\s*[:=]\s*["']?(\d+)""")


@dataclass(frozen=True)
class Address:
    """Where a database is named. It holds no text of the address, which may have a password."""

    place: str
    engine: str | None
    """None for one of which witness has no private server."""
    variable: str = ""
    """Empty if setting no variable would lead the app elsewhere."""
    scheme: str = ""
    """Empty where the variable holds only a host."""
    is_live: bool = True
    """False for an example, or a variable that nothing sets. These lead nowhere."""
    ports: tuple[int, ...] = ()
    """Those to which it may lead. A file has none."""
    is_local: bool = False
    """It is known to lead to this machine."""

    @property
    def path(self) -> str:
        return self.place.partition(":")[0]

    def __str__(self) -> str:
        return f"{self.variable} in {self.place}" if self.variable else self.place


def find_addresses(tree: Tree) -> list[Address]:
    """Return the addresses in `.env` files, in exported variables that the project names, and in its code."""
    usual = engines.usual_engine(tree)
    addresses = []
    is_set: set[str] = set()
    for path in dotenv_files(tree):
        is_set.update(dotenv_values(tree.repo.root / path))
        addresses += _in_dotenv(tree, path, usual)
    for address in in_variables(os.environ, "your shell", usual):
        if code_with(tree, address.variable, address.variable.lower()):
            addresses.append(address)
    if not (engines.drivers(tree) or usual):
        return list(dict.fromkeys(addresses))
    addresses += _in_code(tree, usual)
    for path, variables in compose_variables(tree):
        for address in in_variables(variables, path, usual):
            if address.engine and re.fullmatch(r"[A-Za-z_]\w*", address.variable):
                addresses.append(replace(address, is_live=False))  # Only Docker sets it.
    known = is_set.union(address.variable for address in addresses if address.is_live)
    found = {address.engine for address in addresses}
    for address in _only_named(tree, usual):
        if address.variable not in known and (address.is_live or address.engine not in found):
            addresses.append(address)
    return list(dict.fromkeys(addresses))


def is_left(address: Address, policy: Policy) -> bool:
    """Return whether an address leads somewhere, and the policy neither replaces nor allows it."""
    is_allowed = not ports_in_reach(policy).isdisjoint(address.ports)
    return address.is_live and address.variable not in policy.env and not is_allowed


def ports_in_reach(policy: Policy) -> set[int]:
    """Return the ports of the developer's servers that the policy names, in `reach` or in its `env`."""
    ports = set(policy.reach)
    if not any(service.use for service in policy.services):  # Else `env` has the private ones' addresses.
        for address in in_variables(policy.env, "", None):
            ports.update(address.ports)
    return ports


def is_given(address: Address, tree: Tree, policy: Policy) -> bool:
    """Return whether a snapshot has the file or variable that holds an address."""
    path = address.path
    return (
        path in tree.entries or path in find_links(tree, policy.links) or address.variable in policy.pass_env
    )


def may_lend(tree: Tree, policy: Policy, path: str = "", variable: str = "") -> bool:
    """Return whether an ignored path or a variable can go to a snapshot without leading it to a database."""
    if variable:
        is_libpq = variable.startswith("PG")
        return not is_libpq and not in_variables({variable: os.environ[variable]}, "", None)
    root = tree.repo.root
    if dotenv_values(root / path):
        return all(address.variable in policy.env for address in _in_dotenv(tree, path, None))
    return not any(map(_names_a_server, _small_files(root / path)))


def dotenv_files(tree: Tree) -> list[str]:
    """Return the `.env` files of the work tree, tracked or ignored."""
    paths = []
    for path in (*tree.entries, *tree.repo.ignored()):
        if (
            "env" in path  # Which is quicker to ask of every file.
            and "env" in posixpath.basename(path)
            and is_projects_own(path)
            and dotenv_values(tree.repo.root / path)
        ):
            paths.append(path)
    return paths


def in_variables(variables: Mapping[str, str], place: str, usual: str | None) -> list[Address]:
    addresses = []
    for name, value in variables.items():
        url = _URL.search(value)
        host = HOST_VARIABLE.fullmatch(name.upper())
        if url:
            addresses.append(_of_url(url, place, name))
        elif _ABSOLUTE_FILE.match(value):
            addresses.append(Address(place, None, name))
        elif value and host:
            engine = engines.of_variable(name, usual)
            ports = _ports(variables.get(f"{host[1]}PORT"), engine)
            is_local = bool(_THIS_MACHINE.fullmatch(value))
            addresses.append(Address(place, engine, name, ports=ports, is_local=is_local))
    return addresses


def code_with(tree: Tree, *patterns: str, having: str = "") -> dict[str, str]:
    """Return the text, less its comment lines, of the source and settings that match one of git's patterns.

    That text must also match `having`, which is Python's. Only files that changed are searched again.
    """

    def find(files: Tree) -> Iterator[str]:
        for path in filter(_is_read_by_programs, files.search(patterns)):
            if re.search(having, _COMMENT.sub("", files.text(path))):
                yield path

    paths = search_again(tree, repr([patterns, having]), find)
    return {path: _COMMENT.sub("", tree.text(path)) for path in paths}


def _of_url(url: re.Match[str], place: str, variable: str) -> Address:
    scheme, host, port = url.groups()
    address = Address(place, engines.named_by(scheme), variable, scheme, ports=_ports(port, scheme))
    return replace(address, is_local=bool(_THIS_MACHINE.fullmatch(host)))


def _ports(named: str | None, kind: str | None) -> tuple[int, ...]:
    if named and re.fullmatch(r"[0-9]{1,5}", named) and int(named) < 1 << 16:
        return (int(named),)
    return engines.ports_of(kind)


def _is_read_by_programs(path: str) -> bool:
    # A hidden folder has a tool's own settings, such as those of a CI system.
    if path.startswith(".") or not (is_code(path) and is_projects_own(path)):
        return False
    if is_source(path) or posixpath.basename(path) in _PROJECT_FILES:
        return True
    return path.endswith(_SETTINGS_FILES) and bool(re.search(r"(?i)config|database|alembic|prisma", path))


def _in_dotenv(tree: Tree, path: str, usual: str | None) -> list[Address]:
    addresses = in_variables(dotenv_values(tree.repo.root / path), path, usual)
    if path.endswith(_EXAMPLES):
        return [replace(address, is_live=False) for address in addresses]
    # In a borrowed file, a snapshot has the values of the private services. A tracked one stays as it is.
    if addresses and path in tree.entries and _file_beats_variables(tree):
        return [replace(address, variable="") for address in addresses]
    return addresses


def _file_beats_variables(tree: Tree) -> bool:
    """Return whether the project loads `.env` over the variables that are already set."""
    texts = code_with(tree, r"dotenv|read_env|\.env").values()
    return any(map(_OVERRIDING.search, texts))


def _in_code(tree: Tree, usual: str | None) -> Iterator[Address]:
    for path, text in code_with(tree, rf"({_SCHEMES})(\+[a-z0-9_]+)?://").items():
        if path.endswith("alembic.ini") and code_with(tree, r"set_main_option|\[.sqlalchemy\.url.\] *="):
            continue  # Its `env.py` takes the address from elsewhere.
        for url in _URL.finditer(text):
            is_whole = url[2] or text.startswith("/", url.end())
            if is_whole and not _NO_REAL_HOST.fullmatch(url[2]):
                yield _of_url(url, _place(path, text, url.start()), _variable_before(text, url.start()))
    with_settings = code_with(tree, r"db\.backends\.|dbname|database", having=_SERVER_SETTINGS.pattern)
    for path, text in with_settings.items():
        settings = _SERVER_SETTINGS.search(text)
        if settings and not (HOST_VARIABLE.search(text) or _URL_VARIABLE.search(text)):
            port = _PORT_SETTING.search(text, max(0, settings.start() - 200), settings.end() + 200)
            yield Address(_place(path, text, settings.start()), usual, ports=_ports(port and port[1], usual))


def _only_named(tree: Tree, usual: str | None) -> Iterator[Address]:
    """Yield the variables from which the code takes an address."""
    drivers = engines.drivers(tree)
    variable = f"{HOST_VARIABLE.pattern}|{_URL_VARIABLE.pattern}"
    for path, text in code_with(tree, r"_(HOST|HOSTNAME|SERVER|UR[LI])|PGHOST", having=variable).items():
        for host in HOST_VARIABLE.finditer(text):
            engine = engines.of_variable(host[0], usual)
            if engine in drivers.values():  # Without a value, a driver tries this machine.
                yield Address(path, engine, host[0], ports=engines.ports_of(engine))
        if usual and "sqlite" not in text:
            for name in _URL_VARIABLE.findall(_FLASK_SETTING.sub("", text)):
                yield Address(path, usual, name, engines.scheme_for(usual, tree), is_live=False)


def _variable_before(text: str, position: int) -> str:
    """Return the variable for which the address at this position is only the default, if there is one."""
    *earlier, line = text[:position].split("\n")
    continues = earlier and re.fullmatch(r"""\s*(default=|\|\| *|\?\? *)?["'`]""", line)
    if continues:
        line = "\n".join([*earlier[-2:], line])
    names = _READ.findall(line)
    if names:
        return str(names[-1])
    if "dj_database_url.config(" in line:
        return "DATABASE_URL"
    field = _FIELD.match(line)
    if field and "BaseSettings" in text and "env_prefix" not in text:
        return field[1].upper()
    return ""


def _place(path: str, text: str, position: int) -> str:
    line = text.count("\n", 0, position) + 1
    return f"{path}:{line}"


def _small_files(path: Path) -> list[Path]:
    if not is_small(path):
        return []
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def _names_a_server(file: Path) -> bool:
    text = decode(file.read_bytes())
    return bool(_URL.search(text) or _SERVER_SETTINGS.search(text))
