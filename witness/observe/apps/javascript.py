"""Finding Vite, Next.js and Express apps, and Prisma's and Drizzle's migrations."""

import posixpath
import re
from collections.abc import Iterator

from witness.core.paths import join
from witness.git.trees import Tree
from witness.observe.apps.app import App, Migrations, folders_with, is_the_apps
from witness.runners.javascript import package
from witness.runners.starter import from_root, is_configured
from witness.source import shell

_SOURCE = (".js", ".mjs", ".cjs", ".ts", ".mts")
_PRISMA_OUTPUT = re.compile(r'(?m)^\s*output\s*=\s*"([^"]+)"')
_FIXED_PORT = re.compile(r"(?i)(?:\.listen\(|\bport\s*=)\s*(\d{4,5})\b")


def vite(tree: Tree) -> Iterator[App]:
    for folder in _packages_with(tree, "vite"):
        flags = "--host 127.0.0.1 --port $PORT"
        starts = _dev_script(tree, folder, r"vite( dev| serve)?( -.*)?", flags)
        if join(folder, "index.html") in tree.entries:
            starts.append(f"npx --no -- vite {flags}")
        if starts:
            yield App("Vite", folder, tuple(starts), usual_port=5173)


def next_js(tree: Tree) -> Iterator[App]:
    for folder in _packages_with(tree, "next"):
        if not any(tree.under(join(folder, name)) for name in ("app", "pages", "src/app", "src/pages")):
            continue
        starts = _dev_script(tree, folder, r"next( dev)?( -.*)?", "--port $PORT")
        # Turbopack refuses a `node_modules` that is a link, as it is where nothing can be mounted.
        starts += ["npx --no -- next dev --port $PORT", "npx --no -- next dev --webpack --port $PORT"]
        yield App("Next.js", folder, tuple(starts), usual_port=3000)


def express(tree: Tree) -> Iterator[App]:
    for folder in _packages_with(tree, "express", groups=("dependencies",)):
        parsed = package.at(folder, tree.read)
        manager = package.manager(folder, tree.entries)
        starts = []
        for script in ("server", "start", "dev"):
            if script in package.table(parsed, "scripts"):
                starts.append(f"{manager} run {script}")
        for name in ("server.js", "app.js", "index.js"):
            if ".listen(" in tree.text(join(folder, name)):
                starts.append(f"node {name}")
        if starts:
            yield App("Express", folder, tuple(starts), _fixed_port(tree, folder))


def prisma(tree: Tree) -> Iterator[Migrations]:
    for folder in _packages_with(tree, "prisma"):
        if tree.under(folder, "/migration.sql"):
            yield Migrations("Prisma", folder, ("npx --no -- prisma migrate deploy",))
        elif tree.under(folder, ".prisma"):
            push = "npx --no -- prisma db push"
            # Before version 7 it would also write its client into the borrowed packages.
            yield Migrations("Prisma", folder, (f"{push} --skip-generate", push))


def prisma_builds(tree: Tree) -> Iterator[str]:
    """Yield `prisma generate` where the client goes to an ignored folder, which a snapshot lacks."""
    for folder in _packages_with(tree, "prisma"):
        outputs = []
        for path in tree.under(folder, ".prisma"):
            for output in _PRISMA_OUTPUT.findall(tree.text(path)):
                outputs.append(join(posixpath.dirname(path) or ".", output))
        # What goes to `node_modules` is borrowed with it.
        if outputs and not any("node_modules" in output or tree.under(output) for output in outputs):
            yield from_root("npx --no -- prisma generate", folder)


def drizzle(tree: Tree) -> Iterator[Migrations]:
    for folder in _packages_with(tree, "drizzle-kit"):
        if is_configured(tree, folder, "drizzle.config"):
            has_history = tree.under(folder, "/_journal.json", "/migration.sql")
            action = "migrate" if has_history else "push"
            yield Migrations("Drizzle", folder, (f"npx --no -- drizzle-kit {action}",))


def _packages_with(
    tree: Tree, name: str, groups: tuple[str, ...] = ("dependencies", "devDependencies")
) -> Iterator[str]:
    for folder in folders_with(tree, "package.json"):
        parsed = package.at(folder, tree.read)
        if any(name in package.table(parsed, group) for group in groups):
            yield folder


def _dev_script(tree: Tree, folder: str, last_step: str, flags: str) -> list[str]:
    """Return the package's `dev` script with more flags, if they would go to the server."""
    script = package.table(package.at(folder, tree.read), "scripts").get("dev", "")
    if not re.fullmatch(last_step, shell.steps_of(script)[-1]):
        return []
    manager = package.manager(folder, tree.entries)
    if manager == "npm":
        return [f"npm run dev -- {flags}"]
    return [f"{manager} run dev {flags}"]


def _fixed_port(tree: Tree, folder: str) -> int | None:
    """Return the port that the code listens on, unless it takes one from the environment."""
    own = set(filter(is_the_apps, tree.under(folder)))
    if own.intersection(tree.search([r"env(\.|\[.)PORT([^_A-Z]|$)"])):
        return None
    for path in tree.search([r"\.listen\("]):
        found = _FIXED_PORT.search(tree.text(path))
        if found and path in own and path.endswith(_SOURCE):
            return int(found[1])
    return None
