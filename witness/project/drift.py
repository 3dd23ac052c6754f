"""Checks of what drifts apart: a lock file and its manifest, and models and their migrations.

Each is the project's own tool, offline, in a form that writes to no installed package and no database.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from witness.core.claims import Policy
from witness.core.paths import join, upwards, within
from witness.git.trees import Tree
from witness.runners import python, unittest_projects
from witness.runners.javascript import package
from witness.runners.javascript.checks import NPX, is_workspace
from witness.runners.starter import Check, Kind, is_configured, placed, projects


@dataclass(frozen=True)
class _Lock:
    tool: str
    file: str
    manifest: str
    command: str


# `npm ci`, even as a dry run, has been known to empty node_modules.
_NPM = _Lock("npm", "package-lock.json", "package.json", "npm ls --package-lock-only")
# With a modules folder of its own, pnpm has no reason to purge the real one.
_PNPM = "pnpm install --frozen-lockfile --lockfile-only --offline --ignore-scripts --modules-dir .lock-check"
# With an empty cache and no network, only the lock file can resolve a package.
_YARN = 'yarn list --depth=0 --offline --frozen-lockfile --cache-folder "$(mktemp -d)"'
_NEWER_YARN = "YARN_ENABLE_NETWORK=0 yarn install --mode=update-lockfile && git diff --exit-code yarn.lock"
_LOCKS = (
    _NPM,
    _Lock("pnpm", "pnpm-lock.yaml", "package.json", _PNPM),
    _Lock("yarn", "yarn.lock", "package.json", _YARN),
    _Lock("uv", "uv.lock", "pyproject.toml", "uv lock --check --offline"),
    _Lock("poetry", "poetry.lock", "pyproject.toml", "poetry check --lock"),
    _Lock("cargo", "Cargo.lock", "Cargo.toml", "cargo update --workspace --locked --offline"),
    _Lock("go", "go.sum", "go.mod", "GOPROXY=off go list -deps -test ./... >/dev/null"),
)
_MIGRATIONS = ("migrations", "No migration is missing")
_OWN_SQLITE = re.compile(r"(?m)^sqlalchemy\.url *= *sqlite:///(%\(here\)s/)?\w[\w.-]*\s*$")
_SETS_ADDRESS = re.compile(r"set_(main|section)_option|create_(async_)?engine|environ|getenv|url['\"]\]")


def lock_checks(tree: Tree) -> Iterator[Check]:
    """Yield a check for each lock file, and for each that a project will have once it is installed."""
    for lock in _LOCKS:
        for folder in projects(tree, lock.manifest):
            path = join(folder, lock.file)
            command = lock.command
            if lock.tool == "yarn" and _has_newer_yarn(tree, folder):
                command = _NEWER_YARN
            if path not in tree.entries:
                if not _is_to_come(lock, tree, folder) or tree.repo.ignores(path):
                    continue
                if lock.tool != "go":  # Go itself knows whether a module needs a go.sum.
                    command = f"if [ -f {lock.file} ]; then {command}; fi"
            says = f"The lock file {lock.file} matches {lock.manifest}"
            paths = (f"/**/{lock.manifest}", f"/{lock.file}")
            yield placed(Check(f"{lock.tool}-lock", says, command, Kind.LOCK, paths=paths), folder)


def _has_newer_yarn(tree: Tree, folder: str) -> bool:
    is_configured_so = join(folder, ".yarnrc.yml") in tree.entries
    return is_configured_so or "\n__metadata:" in tree.text(join(folder, "yarn.lock"))


def _is_to_come(lock: _Lock, tree: Tree, folder: str) -> bool:
    """Return whether this is the lock file that installing the folder's project would write."""
    outer = [level for level in upwards(folder) if level != folder]
    if lock.tool != "go" and any(join(level, lock.manifest) in tree.entries for level in outer):
        return False
    if lock.manifest == "pyproject.toml":
        return f"[tool.{lock.tool}" in tree.text(join(folder, lock.manifest))
    if lock.manifest != "package.json":
        return True
    named = str(package.at(folder, tree.read).get("packageManager", "")).partition("@")[0]
    if is_configured(tree, folder, "bun.lock") or any(is_workspace(tree, level) for level in outer):
        return False
    return lock.tool == (named or package.manager(folder, tree.entries))


def migration_checks(tree: Tree, policy: Policy) -> Iterator[Check]:
    """Yield a check for each set of migrations. One that reads a database needs the policy's `migrate`."""
    for folder in projects(tree, "manage.py"):
        if unittest_projects.is_django(tree, folder):
            command = (
                f"{python.interpreter(tree.repo.root, folder)} manage.py makemigrations --check --dry-run"
            )
            yield _migrations(python.activation(tree.repo.root, folder) + command, folder, "*.py")
    for folder in projects(tree, "alembic.ini"):
        yield from _alembic(tree, folder, policy)
    for folder, paths in projects(tree, "package.json").items():
        yield from _prisma(tree, folder, paths, policy)
        has_journal = any(path.endswith("/meta/_journal.json") for path in paths)
        if has_journal and is_configured(tree, folder, "drizzle.config"):
            # It exits with 0 even where it fails, or wants to ask about a rename.
            command = f"{NPX}drizzle-kit generate </dev/null | tee /dev/stderr | grep 'No schema changes'"
            yield _migrations(command, folder, "*.ts", "*.js", "_journal.json")


def _alembic(tree: Tree, folder: str, policy: Policy) -> Iterator[Check]:
    scripts = "\n".join(tree.text(path) for path in tree.under(folder, "/env.py"))
    prefix = python.tool_prefix(tree.repo.root, folder)
    if "flask" in scripts and join(folder, "env.py") in tree.entries:  # As Flask-Migrate lays it out.
        project = posixpath.dirname(folder) or "."
        if policy.migrate:
            yield _migrations(python.tool_prefix(tree.repo.root, project) + "flask db check", project, "*.py")
    elif policy.migrate:
        yield _migrations(f"{prefix}alembic check", folder, "*.py")
    elif _OWN_SQLITE.search(tree.text(join(folder, "alembic.ini"))) and not _SETS_ADDRESS.search(scripts):
        yield _migrations(f"{prefix}alembic upgrade head && {prefix}alembic check", folder, "*.py")


def _prisma(tree: Tree, folder: str, paths: list[str], policy: Policy) -> Iterator[Check]:
    schema, history = "prisma/schema.prisma", "prisma/migrations"
    if join(folder, schema) not in paths or not any(within(path, join(folder, history)) for path in paths):
        return
    # Prisma wipes the shadow database in which it replays migrations, so none of the project's is named.
    options = []
    if policy.migrate:
        options.append(f"--from-schema-datasource {schema} --to-schema-datamodel {schema}")
        options.append(f"--from-config-datasource --to-schema {schema}")  # Since Prisma 7.
    elif '"sqlite"' in tree.text(join(folder, schema)):
        shadow = '--shadow-database-url "file:$(mktemp -d)/shadow.db"'
        options.append(f"--from-migrations {history} --to-schema-datamodel {schema} {shadow}")
    commands = [f"{NPX}prisma migrate diff {one} --exit-code" for one in options]
    checks = [_migrations(command, folder, "prisma/") for command in commands]
    if checks:
        yield replace(checks[0], fallbacks=tuple(checks[1:]))


def _migrations(command: str, folder: str, *names: str) -> Check:
    paths = tuple(f"/**/{name}" for name in names)
    return placed(Check(*_MIGRATIONS, command, Kind.MIGRATIONS, paths=paths), folder)
