"""Which database server a project uses, by the names that `use` takes in a policy."""

import posixpath
import re
from functools import lru_cache

from witness.git.trees import Tree
from witness.observe.apps.declared import compose_services
from witness.runners.starter import is_projects_own

PORTS = {"postgres": 5432, "mysql": 3306, "redis": 6379, "mongodb": 27017}
PORTS |= {"mssql": 1433, "sqlserver": 1433, "oracle": 1521, "cockroachdb": 26257}
USUAL_PORTS = (*PORTS.values(), 3307, 5433, 6380, 6432, 54322)
"""With those of a second server, of PgBouncer and of Supabase's local one."""

_NAMES = {"postgres": r"postg|pg", "mysql": r"mysql|mariadb", "redis": r"redis|valkey"}
_DRIVERS = {
    "postgres": ("psycopg2", "psycopg2-binary", "psycopg", "asyncpg", "pg", "postgres", "pg-promise"),
    "mysql": ("mysqlclient", "pymysql", "aiomysql", "mysql-connector-python", "mysql", "mysql2", "mariadb"),
    "redis": ("redis", "ioredis", "django-redis"),
    "mongodb": ("pymongo", "motor", "mongoengine", "mongodb", "mongoose"),
}
_PACKAGE_LISTS = re.compile(r"package\.json|pyproject\.toml|Pipfile|setup\.(py|cfg)|.*requirements.*\.txt")
_PACKAGE_LIST_ENDINGS = ("package.json", "pyproject.toml", "Pipfile", "setup.py", "setup.cfg", ".txt")
_DEFAULT_DRIVERS = ("psycopg2", "psycopg2-binary", "mysqlclient")


def named_by(word: str) -> str | None:
    """Return the engine that a scheme or an image's name starts with."""
    for engine, pattern in _NAMES.items():
        if re.match(pattern, word.lower()):
            return engine
    return None


def ports_of(word: str | None) -> tuple[int, ...]:
    """Return where a scheme or an engine is served if no port is named: any usual port, if it is unknown."""
    name = (word or "").removeprefix("jdbc:").partition("+")[0]
    port = PORTS.get(named_by(name) or name)
    return (port,) if port else USUAL_PORTS


def of_variable(name: str, usual: str | None) -> str | None:
    """Return the engine that a variable's name has in it. One such as `DB_HOST` means the usual one."""
    for word in name.split("_"):
        if engine := named_by(word):
            return engine
    return None if "MONGO" in name.upper() else usual


@lru_cache(2)
def drivers(tree: Tree) -> dict[str, str]:
    """Return the database drivers that the project asks for, each with its engine."""
    words: set[str] = set()
    for path in tree.under(".", *_PACKAGE_LIST_ENDINGS):
        is_list = _PACKAGE_LISTS.fullmatch(posixpath.basename(path)) or "requirements/" in path
        if is_list and is_projects_own(path):
            words.update(
                re.findall(r"""(?m)(?:^\s*|["'])([\w-]+)(?=["'\[=<>~; ]|$)""", tree.text(path).lower())
            )
    found = {}
    for engine, names in _DRIVERS.items():
        for name in words.intersection(names):
            found[name] = engine
    return found


def usual_engine(tree: Tree) -> str | None:
    """Return the project's SQL server, by Prisma's schema, its drivers or its Compose file."""
    for path in tree.under(".", ".prisma"):
        provider = re.search(r'datasource[^}]*provider\s*=\s*"(\w+)"', tree.text(path))
        if provider:
            return named_by(provider[1])
    candidates: list[str | None] = list(drivers(tree).values())
    for _, service in compose_services(tree):
        candidates.append(named_by(posixpath.basename(str(service.get("image", "")))))
    for engine in candidates:
        if engine in ("postgres", "mysql"):
            return engine
    return None


@lru_cache(4)
def scheme_for(engine: str, tree: Tree) -> str:
    """Return the scheme that the project's driver needs. SQLAlchemy must be told any but its default."""
    plain = "postgresql" if engine == "postgres" else engine
    own = [name for name, its_engine in drivers(tree).items() if its_engine == engine]
    if not tree.search([r"^(from|import) (flask_)?sql(alchemy|model)"]):
        return plain
    if "asyncpg" in own and tree.search([r"create_async_engine"]):
        return f"{plain}+asyncpg"
    for name in ("psycopg", "pymysql", "aiomysql"):
        if name in own and not set(own).intersection(_DEFAULT_DRIVERS):
            return f"{plain}+{name}"
    return plain
