"""Finding Django, FastAPI and Flask apps, and their migrations."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from witness.core.paths import is_venv, join, upwards
from witness.git.trees import Tree
from witness.observe.apps.app import App, Migrations, folders_with, is_the_apps
from witness.runners.python import interpreter
from witness.runners.starter import from_root
from witness.runners.unittest_projects import is_django

_PROJECT_FILES = ("pyproject.toml", "requirements.txt", "setup.py", "Pipfile")
_MOST_TARGETS = 3
_INIT_DB = r"\.command\(.((init|create)[_-]?db)"


def django(tree: Tree) -> Iterator[App]:
    for folder in _django_folders(tree):
        start = f"{_python(tree, folder)} manage.py runserver --noreload 127.0.0.1:$PORT"
        yield App("Django", folder, (start,))


def fastapi(tree: Tree) -> Iterator[App]:
    for folder, targets in _targets(tree, "FastAPI").items():
        starts = []
        for target in targets:
            if target.endswith("()"):
                target = f"--factory {target.removesuffix('()')}"
            starts.append(f"{_python(tree, folder)} -m uvicorn {target} --port $PORT")
        yield App("FastAPI", folder, tuple(starts))


def flask(tree: Tree) -> Iterator[App]:
    for folder, targets in _targets(tree, "Flask").items():
        starts = [f"{_flask(tree, folder, target)} run --no-reload --port $PORT" for target in targets]
        yield App("Flask", folder, tuple(starts))


def django_migrations(tree: Tree) -> Iterator[Migrations]:
    for folder in _django_folders(tree):
        yield Migrations("Django", folder, (f"{_python(tree, folder)} manage.py migrate --noinput",))


def django_builds(tree: Tree) -> Iterator[str]:
    """Yield `collectstatic` where files are served by a manifest. Without one, no test can render a page."""
    for folder in _django_folders(tree):
        if set(tree.search(["ManifestStaticFilesStorage"])).intersection(tree.under(folder, ".py")):
            yield from_root(f"{_python(tree, folder)} manage.py collectstatic --noinput", folder)


def alembic(tree: Tree) -> Iterator[Migrations]:
    flask_apps = _targets(tree, "Flask")
    for folder in folders_with(tree, "alembic.ini"):
        above = posixpath.dirname(folder) or "."
        # Flask-Migrate keeps the file beside the migrations, and only the app knows the database.
        if above in flask_apps and "current_app" in tree.text(join(folder, "env.py")):
            commands = [f"{_flask(tree, above, target)} db upgrade" for target in flask_apps[above]]
            yield Migrations("Flask-Migrate", above, tuple(commands))
        else:
            yield Migrations("Alembic", folder, (f"{_python(tree, folder)} -m alembic upgrade head",))


def flask_init_db(tree: Tree) -> Iterator[Migrations]:
    """Yield an app's own command for making its tables, as Flask's tutorial has one."""
    for folder, targets in _targets(tree, "Flask").items():
        declaring = set(tree.search([_INIT_DB])).intersection(tree.under(folder, ".py"))
        for path in sorted(filter(is_the_apps, declaring))[:1]:
            names = [found[1] for found in re.finditer(_INIT_DB, tree.text(path))]
            commands = [f"{_flask(tree, folder, target)} {name}" for target in targets for name in names]
            yield Migrations("Flask", folder, tuple(commands))


def _django_folders(tree: Tree) -> list[str]:
    return [folder for folder in folders_with(tree, "manage.py") if is_django(tree, folder)]


def _python(tree: Tree, folder: str) -> str:
    """Return the command for a folder's Python. `migrate` starts at the root, which has another's active."""
    root = tree.repo.root
    for level in upwards(folder):
        for name in (".venv", "venv"):
            if level != "." and is_venv(root / level / name):
                return shlex.quote(posixpath.relpath(f"/{level}/{name}/bin/python", f"/{folder}"))
    return interpreter(root, folder)


def _flask(tree: Tree, folder: str, target: str) -> str:
    return f"{_python(tree, folder)} -m flask --app {target.removesuffix('()')}"


def _targets(tree: Tree, framework: str) -> dict[str, list[str]]:
    """Return, for each project, the objects that may be its app: `module:name`, or `module:factory()`."""
    made = rf"^(\w+)(?:: *[\w.]+)? *= *(?:\w+\.)?(?:{framework}|create_app|get_application)\("
    paths = []
    for path in tree.search([rf"{framework}\(", r"^app(lication)? *= *create_app\("]):
        if path.endswith(".py") and is_the_apps(path):
            paths.append(path)
    builders = {_project_of(tree, path) for path in paths if f"{framework}(" in tree.text(path)}
    targets: dict[str, list[str]] = {}
    for path in sorted(paths, key=lambda path: path.count("/")):
        folder = _project_of(tree, path)
        text = tree.text(path)
        module = posixpath.relpath(f"/{path}", f"/{folder}").removesuffix(".py").removesuffix("/__init__")
        module = module.replace("/", ".")
        names = re.findall(made, text, re.MULTILINE)
        if not names and re.search(r"^def create_app\(", text, re.MULTILINE):
            names = ["create_app()"]
        if names and folder in builders and re.fullmatch(r"[\w.-]+", module):
            targets.setdefault(folder, []).append(f"{module}:{names[0]}")
    return {folder: found[:_MOST_TARGETS] for folder, found in targets.items()}


def _project_of(tree: Tree, path: str) -> str:
    for folder in upwards(posixpath.dirname(path) or "."):
        if any(join(folder, name) in tree.entries for name in _PROJECT_FILES):
            return folder
    return "."
