"""The faults that are planted to see whether a claim can fail. Each gives a tree, and touches no file."""

import re
from collections.abc import Iterator, Mapping, Sequence

from witness.core.claims import Suite
from witness.core.paths import join, matches
from witness.git.editing import edited, store
from witness.git.trees import Tree
from witness.runners import RUNNERS
from witness.runners.starter import Kind, is_projects_own
from witness.source.files import TESTS_BY_NAME, USUAL_TEST_FILES, is_shell_script, is_source

_NONSENSE = b")( { a planted fault\n"
_MOST_FILES = 12
"""Of each language. A tool's settings may leave some files out, so one would not do."""
# A tool that fails on these may have read none of the project's code.
_SETTINGS = ("*.config.*", "*.conf.*", ".*", "*.d.ts", "setup.py", "manage.py", "conftest.py", "build.rs")
# A build needs its entry page, which any text would pass for, and a working `migrate`.
_SPARED_FOR_PAGES = ("*.html", "*.prisma", "*migrat*", "*seed*")
_SPARED_FOR_BUILDS = (*_SPARED_FOR_PAGES, "*.py")
_PAGES = (".vue", ".svelte", ".astro", ".html", ".ejs", ".pug", ".hbs", ".jinja")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs")
_TYPED_SCRIPTS = (".ts", ".tsx", ".mts", ".cts")

_Lines = Mapping[tuple[str, ...], str]
"""What to add to a file, by its ending."""
_LINT: _Lines = {
    (".py",): "import os, sys\nprint(planted_fault == None)",
    (*_SCRIPTS, *_TYPED_SCRIPTS): "var plantedFault = 1;\ndebugger;\nconsole.log(plantedName == null);",
    (".go",): "func init() { planted := 1; planted = planted }",
    (".rs",): "pub fn planted_fault() -> bool { let unused = 1; return 1 == 1; }",
}
_SYNTAX: _Lines = dict.fromkeys(_LINT, _NONSENSE.decode())
_TYPES: _Lines = {
    (".py",): 'planted_fault: int = "text"',
    _TYPED_SCRIPTS: 'export const plantedFault: number = "text";',
    _SCRIPTS: '/** @type {number} */\nconst plantedFault = "text";',
}
_FORMAT: _Lines = {
    (".py", *_SCRIPTS, *_TYPED_SCRIPTS): "planted   =   [ 1,2 ]",
    (".go",): "var   planted   =   1",
    (".rs",): "fn   planted( ){ }",
}
_DJANGO_MODEL = "from django.db import models\nclass PlantedFault(models.Model): pass"
_SQLALCHEMY_TABLE = """\
import sqlalchemy
for planted in list(globals().values()):
    if isinstance(planted, type):
        planted = vars(planted).get("__table__")
    if isinstance(planted, sqlalchemy.Table):
        column = sqlalchemy.Column("id", sqlalchemy.Integer)
        sqlalchemy.Table("planted_fault", planted.metadata, column, extend_existing=True)"""
_DRIZZLE_TABLE = """\
import * as planted from "drizzle-orm/{0}-core";
export const plantedFault = planted.{0}Table("planted_fault", {{ id: planted.text("id") }});"""
# What marks a file of models, its endings, and one more model.
_MODELS = (
    (r"^class .*\(.*(models\.Model|AbstractUser)", (".py",), _DJANGO_MODEL),
    (r"__tablename__|table ?= ?True|\(db\.Model|= *(\w+\.)?Table\(", (".py",), _SQLALCHEMY_TABLE),
    (r"^model ", (".prisma",), "model PlantedFault {\n  id Int @id\n}"),
    *((f"{one}Table", (".ts", ".js"), _DRIZZLE_TABLE.format(one)) for one in ("pg", "mysql", "sqlite")),
)
# For each manifest, the ways to add a dependency: a pattern, and what replaces its first match.
_DEPENDENCIES = {
    "package.json": (
        (r'"dependencies"\s*:\s*\{(?=\s*")', r'\g<0>"planted-fault": "1.0.0",'),
        (r"\s*\}\s*\Z", ', "dependencies": {"planted-fault": "1.0.0"}}'),
    ),
    "pyproject.toml": (
        (r"(?m)^\[tool\.poetry\.dependencies\]", r'\g<0>\nplanted-fault = "1.0.0"'),
        (r"(?m)^dependencies\s*=\s*\[", r'\g<0>"planted-fault",'),
        (r"(?m)^\[project\]", r'\g<0>\ndependencies = ["planted-fault"]'),
    ),
    "Cargo.toml": ((r"(?s)\[package\].*", r'\g<0>\n[dependencies.planted-fault]\nversion = "1"\n'),),
    "go.mod": ((r"\Z", "\nrequire planted.invalid/fault v1.0.0\n"),),
}
_EMPTY_LOCKS = {"package-lock.json": '{"lockfileVersion": 3, "packages": {"": {}}}'}
_AWAITED_LOCK = re.compile(r"\[ -f (\S+) \]")

NAMES = {
    Kind.LINT: "a planted lint error",
    Kind.TYPES: "a planted type error",
    Kind.FORMAT: "a badly formatted line",
    Kind.BUILD: "source that does not compile",
    Kind.TESTS: "source that does not compile",
    Kind.PAGES: "a broken page",
    Kind.LOCK: "a dependency that the lock file lacks",
    Kind.MIGRATIONS: "a model with no migration",
}


def planted(tree: Tree, kind: Kind, folder: str, command: str) -> Iterator[str]:
    """Yield trees with a fault of this kind in the folder, the most telling first."""
    sources = _sources(tree, folder, command)
    match kind:
        case Kind.LINT:
            yield _with_lines(tree, sources, _LINT)
            yield _with_lines(tree, sources, _SYNTAX)
        case Kind.TYPES:
            yield _with_lines(tree, sources, _TYPES)
        case Kind.FORMAT:
            yield _with_lines(tree, sources, _FORMAT)
        case Kind.LOCK:
            yield _with_dependency(tree, folder, command)
        case Kind.MIGRATIONS:
            yield _with_model(tree, sources)
        case Kind.TESTS:  # They may be in any language.
            yield _broken(tree, sources)
            yield _broken(
                tree, [path for path in tree.under(folder) if is_source(path) or is_shell_script(path)]
            )
        case Kind.BUILD:
            yield _broken(tree, [path for path in sources if not matches(_SPARED_FOR_BUILDS, path)])
        case Kind.PAGES:
            pages = tree.under(folder, *_PAGES, ".jsx", ".tsx")
            yield edited(tree, dict.fromkeys(pages, store(tree.repo, b"")))
            # Any text would pass for a page, and that page would load none of the broken scripts.
            yield _broken(tree, [path for path in sources if not matches(_SPARED_FOR_PAGES, path)])


def planted_for_suite(tree: Tree, suite: Suite) -> tuple[str, str]:
    """Return a tree in which the code under test is broken, and one in which the tests are."""
    is_test = RUNNERS[suite.runner].layout(suite, tree, tree).is_test
    sources = _sources(tree, ".", suite.command or "")
    code = [path for path in sources if not (is_test(path) or matches(USUAL_TEST_FILES, path))]
    tests = [path for path in tree.under(suite.dir) if is_test(path) or matches(USUAL_TEST_FILES, path)]
    return _broken(tree, code), _broken(tree, tests)


def _broken(tree: Tree, paths: Sequence[str]) -> str:
    return edited(tree, dict.fromkeys(paths, store(tree.repo, _NONSENSE)))


def _sources(tree: Tree, folder: str, command: str) -> list[str]:
    """Return the product's own code: no test, no tool's settings, and no script that the command starts."""
    started = re.findall(r"\b(?:python[\d.]*|node|ruby|php) (\S+)", command)
    sources = []
    for path in tree.under(folder):
        if not (is_source(path) or path.endswith((*_PAGES, ".prisma"))) or not tree.entries[path].is_file:
            continue
        if is_projects_own(path) and not matches((*_SETTINGS, *TESTS_BY_NAME, *started), path):
            sources.append(path)
    return sources


def _with_lines(tree: Tree, sources: Sequence[str], lines: _Lines) -> str:
    texts = {}
    for endings, addition in lines.items():
        for ending in endings:
            for path in _spread([path for path in sources if path.endswith(ending)]):
                texts[path] = f"{tree.text(path)}\n{addition}\n"
    return _with_texts(tree, texts)


def _with_model(tree: Tree, sources: Sequence[str]) -> str:
    texts = {}
    for mark, endings, model in _MODELS:
        marked = set(tree.search([mark])).intersection(sources)
        for path in _spread(sorted(path for path in marked if path.endswith(endings))):
            texts[path] = f"{tree.text(path)}\n{model}\n"
    if not texts:  # A new Django project has apps, and no model yet.
        for package in _spread(tree.under(".", "/migrations/__init__.py")):
            path = package.replace("/migrations/__init__.py", "/models.py")
            texts[path] = f"{tree.text(path)}\n{_DJANGO_MODEL}\n"
    return _with_texts(tree, texts)


def _with_dependency(tree: Tree, folder: str, command: str) -> str:
    texts = {}
    for manifest, ways in _DEPENDENCIES.items():
        paths = [path for path in tree.under(folder, manifest) if is_projects_own(path)]
        for path in sorted(paths, key=len)[:_MOST_FILES]:
            texts[path] = _first_edit(tree.text(path), ways)
    for path in tree.under(folder, ".go")[:_MOST_FILES]:
        texts[path] = re.sub(r"(?m)^package \w+", r'\g<0>; import _ "planted.invalid/fault"', tree.text(path))
    for name in _AWAITED_LOCK.findall(command):
        if join(folder, name) not in tree.entries:
            texts[join(folder, name)] = _EMPTY_LOCKS.get(name, "")
    return _with_texts(tree, texts)


def _first_edit(text: str, ways: Sequence[tuple[str, str]]) -> str:
    for pattern, replacement in ways:
        if re.search(pattern, text):
            return re.sub(pattern, replacement, text, count=1)
    return text


def _spread(paths: list[str]) -> list[str]:
    return paths[:: len(paths) // _MOST_FILES + 1]


def _with_texts(tree: Tree, texts: Mapping[str, str]) -> str:
    return edited(
        tree, {path: store(tree.repo, text.encode(errors="replace")) for path, text in texts.items()}
    )
