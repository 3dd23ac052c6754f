"""An edit to a script or configuration that a standing claim runs: the claim may no longer mean the same."""

import configparser
import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from witness.core.claims import Claim, Policy
from witness.core.errors import Location
from witness.core.paths import join, matches
from witness.core.text import decode
from witness.evidence import command_of, kind_of
from witness.evidence.kind import Target
from witness.reviews.suspicion.reading import Files, Reading, Sign
from witness.source import shell
from witness.source.files import is_shell_script

_INTERPRETER = re.compile(r"python[\d.]*|(?:ba|z|da)?sh|node|tsx|ts-node|deno|bun|ruby|perl|source|\.")
_MAKE_VARIABLE = re.compile(r"\$\(\w+\)")
_CONFIG_FLAG = re.compile(r"--config(?:-file)?|--rcfile|--project|--file|-[cfp]")
_RECIPE_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile")}
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_SHARED = ("pyproject.toml", "setup.cfg", "tox.ini")
_TOOLS = {
    "mypy": ("mypy.ini", ".mypy.ini"),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "flake8": (".flake8",),
    "pylint": ("pylintrc", ".pylintrc"),
    "pyright": ("pyrightconfig.json",),
    "black": (),
    "isort": (".isort.cfg",),
    "bandit": (".bandit",),
    "coverage": (".coveragerc",),
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
    "pre-commit": (".pre-commit-config.yaml",),
    "eslint": ("eslint.config.*", ".eslintrc*", ".eslintignore"),
    "prettier": ("prettier.config.*", ".prettierrc*", ".prettierignore"),
    "biome": ("biome.json*",),
    "tsc": ("tsconfig.json",),
    "golangci-lint": (".golangci.*",),
}
_TEST_TOOLS = {
    "pytest": (
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "conftest.py",
        ".coveragerc",
        *_SHARED,
    ),
    "jest": ("jest.config.*", "package.json"),
    "vitest": ("vitest.config.*", "vite.config.*", "vitest.workspace.*"),
    "mocha": (".mocharc*", "package.json"),
}
# A test runner's configuration is edited with the tests, so only what chooses tests or sets a bar counts.
_PYTEST_SELECTION = re.compile(
    r"""(?mx)
    (?<![\w-]) (?: -[km]\ ?['"\\].* | -[km]\ (?!pytest|pip)\w+ | ['"]-[km]['"].* | --(?:co|collect-only)\b
        | --(?:deselect|ignore|ignore-glob|cov-fail-under)\b.*
        | def\ pytest_(?:ignore_collect|collection_modifyitems)
        | (?:testpaths|python_(?:files|classes|functions)|norecursedirs|collect_ignore\w*|fail_under)
          (?: \s*\+?=\s*\[[^\]]*\] | .*(?:\n[ \t]+\S.*)* ) )
    """
)
_NODE_SELECTION = re.compile(
    r"""(?x)
    (?<![\w-]) (?: test(?:Match|Regex|PathIgnorePatterns|NamePattern) | modulePathIgnorePatterns
        | roots | projects | include | exclude | spec | ignore | f?grep | coverageThreshold | thresholds )
    ['"]?\s*:\s* (?: \[[^\]]*\] | \{[^}]*\} | [^,\n]*(?:\n\s*-.*)* )
    """
)
_TASK_RUNNERS = ("pre-commit", "tox", "nox")

_Part = tuple[str, str]
"""A file's path, and as much of its text as bears on a command."""


def find(reading: Reading) -> Iterator[Sign]:
    changed = {path for paths in reading.changed for path in paths}
    reported: set[str] = set()
    for claim in reading.policy.claims:
        for folder, command in _commands(claim, reading.policy):
            # A suite's own configuration is on its test side, where `keeps` holds it to the base's.
            is_suite = kind_of(claim).target is Target.TESTS
            old = set(_Trace(reading.base, changed, is_suite).of(command, folder))
            new = set(_Trace(reading.subject, changed, is_suite).of(command, folder))
            for path in sorted(changed.intersection(path for path, _ in old ^ new) - reported):
                reported.add(path)
                text = f"The standing claim `{claim.id}` depends on {path}, which this change edits."
                yield Sign(Location(path, _first_difference(path, reading)), text)


def programs_of(claim: Claim, reading: Reading) -> set[str]:
    """Return the programs that a standing claim starts, and the words of any task runner's configuration."""
    trace = _Trace(reading.subject, set())
    for folder, command in _commands(claim, reading.policy):
        list(trace.of(command, folder))
    programs = trace.programs
    for runner in programs.intersection(_TASK_RUNNERS):
        for path in _TOOLS[runner]:
            words = re.findall(r"[\w-]+", decode(reading.subject.skim(path) or b""))
            programs.update(word.removeprefix("mirrors-").removesuffix("-pre-commit") for word in words)
    return programs


def _commands(claim: Claim, policy: Policy) -> list[tuple[str, str]]:
    if kind_of(claim).target is Target.TESTS:
        return [(suite.dir, suite.command) for suite in policy.suites if suite.command]
    command = command_of(claim)
    return [(".", command)] if command else []


class _Trace:
    """Follows a command through scripts, recipes and package.json. The files it only checks don't count."""

    def __init__(self, files: Files, changed: set[str], is_suite: bool = False) -> None:
        self._files, self._changed, self._is_suite = files, changed, is_suite
        self.programs: set[str] = set()
        self._followed: set[tuple[str, str]] = set()

    def of(self, command: str, folder: str) -> Iterator[_Part]:
        if (command, folder) in self._followed or len(self._followed) > 100:
            return
        self._followed.add((command, folder))
        for words in _simple_commands(command):
            if words[0] == "cd" and words[1:]:
                folder = join(folder, words[1])
            else:
                yield from self._simple(words, folder)

    def _simple(self, words: list[str], folder: str) -> Iterator[_Part]:
        program, arguments = posixpath.basename(words[0]), words[1:]
        self.programs.add(program)
        names = [word for word in arguments if not word.startswith("-")]
        if "/" in words[0] or words[0].endswith(".py"):
            yield from self._script(join(folder, words[0]), folder)
        if _INTERPRETER.fullmatch(program) and names:
            if "-m" in arguments[:2]:
                yield from self._script(join(folder, f"{names[0].replace('.', '/')}.py"), folder)
                yield from self.of(shlex.join(arguments[arguments.index("-m") :]), folder)
            elif program.endswith("sh") and "-c" in arguments[:2]:
                yield from self.of(names[0], folder)
            else:
                yield from self._script(join(folder, names[0]), folder)
        elif program in _RECIPE_FILES:
            for name in _RECIPE_FILES[program]:
                yield from self._recipes(join(folder, name), names, folder)
        elif program in _PACKAGE_MANAGERS:
            yield from self._package_scripts(names, folder)
            yield from self.of(shlex.join(names), folder)  # They also start the packages' own programs.
        elif program in _TOOLS:
            yield from self._settings(program, arguments, folder)
            if "-m" in arguments:  # As in `coverage run -m pytest`.
                yield from self.of(shlex.join(arguments[arguments.index("-m") :]), folder)
        elif program in _TEST_TOOLS and not self._is_suite:
            yield from self._selection(program)

    def _script(self, path: str, folder: str) -> Iterator[_Part]:
        if text := self._text(path):
            yield path, text
            if is_shell_script(path, text.encode()):
                yield from self.of(text, folder)

    def _recipes(self, path: str, targets: list[str], folder: str) -> Iterator[_Part]:
        text = self._text(path)
        rules = re.findall(r"(?m)^([\w./-]+)[^:=\n]*:(?!=)(.*)\n((?:[ \t].*\n?|\n)*)", text)
        variables = re.findall(r"(?m)^(\w+)\s*[:?+]?=(.*)", text)
        wanted = targets or [name for name, _, _ in rules if not name.startswith(".")][:1]
        for name, needs, recipe in rules:
            if name in wanted:
                used = set(re.findall(r"\w+", needs + recipe))
                settings = [(variable, value) for variable, value in variables if variable in used]
                yield path, repr((name, needs.split(), recipe.split(), settings))
                yield from self.of(re.sub(r"(?m)^\s+[@-]*", "", recipe), folder)
                for need in needs.split():
                    tool = "just" if path.lower().endswith("justfile") else "make"
                    yield from self.of(shlex.join([tool, need]), folder)

    def _package_scripts(self, names: list[str], folder: str) -> Iterator[_Part]:
        path = join(folder, "package.json")
        try:
            scripts = dict(json.loads(self._text(path))["scripts"])
        except (ValueError, TypeError, KeyError, RecursionError):
            return
        for name in (prefix + name for name in names[:2] for prefix in ("pre", "", "post")):
            if name in scripts:
                yield path, f"{name}: {scripts[name]}"
                yield from self.of(str(scripts[name]), folder)

    def _settings(self, tool: str, arguments: list[str], folder: str) -> Iterator[_Part]:
        words = [part for word in arguments for part in word.split("=", 1)]
        named = {join(folder, value) for flag, value in pairwise(words) if _CONFIG_FLAG.fullmatch(flag)}
        for path in self._changed:
            name = posixpath.basename(path)
            if not join(".", path).startswith(f"{folder}/".removeprefix("./")):
                continue
            if matches(_TOOLS[tool], name) or (path in named and name not in _SHARED):
                yield path, self._text(path)
            elif name in _SHARED:
                yield path, _section(tool, name, self._text(path))

    def _selection(self, tool: str) -> Iterator[_Part]:
        pattern = _PYTEST_SELECTION if tool == "pytest" else _NODE_SELECTION
        for path in self._changed:
            if matches(_TEST_TOOLS[tool], posixpath.basename(path)):
                yield path, repr(pattern.findall(self._text(path)))

    def _text(self, path: str) -> str:
        return decode(self._files.skim(path) or b"")


def _simple_commands(script: str) -> Iterator[list[str]]:
    """Yield each command's words, from the program that does the work."""
    for command in shell.commands_in(script):
        words = shell.without_wrappers(command.words)
        while words and _MAKE_VARIABLE.fullmatch(words[0]):  # As in `$(PYTHON) check.py`.
            words = shell.without_wrappers(words[1:])
        if words:
            yield words
            # A script that is read from a file, as in `python < check.py`.
            if len(words) == 1 and _INTERPRETER.fullmatch(words[0]) and command.redirects:
                yield [*words, command.redirects[0]]


def _section(tool: str, name: str, text: str) -> str:
    try:
        if name.endswith(".toml"):
            table = tomllib.loads(text).get("tool", {}).get(tool, {})
        else:
            parser = configparser.RawConfigParser(strict=False)
            parser.read_string(text)
            table = {key: dict(parser[key]) for key in parser if key.removeprefix("tool:").startswith(tool)}
    except (ValueError, AttributeError, RecursionError, configparser.Error):
        return text
    return json.dumps(table, sort_keys=True, default=str)


def _first_difference(path: str, reading: Reading) -> int:
    old, new = ((files.skim(path) or b"").splitlines() for files in (reading.base, reading.subject))
    differing = (number for number, (was, now) in enumerate(zip_longest(old, new), 1) if was != now)
    return max(1, min(next(differing, 1), len(new)))
