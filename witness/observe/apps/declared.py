"""Finding apps in the files that say how to start them."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

import yaml

from witness.core.paths import join
from witness.core.text import as_table, decode, json_object
from witness.git.trees import Tree
from witness.observe.apps.app import App, Migrations, folders_with
from witness.source import shell

_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_PLAYWRIGHT_FILES = tuple(f"playwright.config.{ending}" for ending in ("ts", "js", "mjs", "cjs"))
_LAUNCH = ".claude/launch.json"
_NUMBER_CONSTANT = re.compile(r"\bconst (\w+) = [^;\n]*?\b(\d{4,5})\b")
_INSTALLS = re.compile(r"\b(p?npm|yarn|bun|pip3?|poetry|uv) +(ci|i|install|sync)\b")


def procfile(tree: Tree) -> Iterator[App]:
    for folder in folders_with(tree, "Procfile"):
        found = re.search(r"^web:(.+)", tree.text(join(folder, "Procfile")), re.MULTILINE)
        if found:
            yield from _app(tree, "Procfile", folder, found[1], None)


def procfile_release(tree: Tree) -> Iterator[Migrations]:
    for folder in folders_with(tree, "Procfile"):
        found = re.search(r"^release:(.+)", tree.text(join(folder, "Procfile")), re.MULTILINE)
        if found and _is_harmless(found[1]):
            yield Migrations("The Procfile", folder, (found[1].strip(),))


def claude_launch(tree: Tree) -> Iterator[App]:
    file = tree.repo.root / _LAUNCH  # It is often ignored.
    if not file.is_file():
        return
    for entry in _as_list(json_object(decode(file.read_bytes())).get("configurations")):
        entry = as_table(entry)
        words = [entry.get("runtimeExecutable"), *_as_list(entry.get("runtimeArgs"))]
        if entry.get("program"):
            words = [words[0] or "node", *words[1:], entry["program"], *_as_list(entry.get("args"))]
        if words[0]:
            folder = str(entry.get("cwd", ".")).replace("${workspaceFolder}", ".")
            yield from _app(tree, _LAUNCH, folder, shlex.join(map(str, words)), entry.get("port"))


def playwright(tree: Tree) -> Iterator[App]:
    for folder in folders_with(tree, *_PLAYWRIGHT_FILES):
        text = "\n".join(tree.text(join(folder, name)) for name in _PLAYWRIGHT_FILES)
        text = re.sub(r"(?m)^\s*//.*", "", text)  # The template has its `webServer` in a comment.
        for name, number in _NUMBER_CONSTANT.findall(text):
            text = re.sub(rf"\$\{{{name}\}}|(?<=port: ){name}\b", number, text)
        for server in re.findall(r"\{[^{}]*\bcommand:[^{}]*", text.partition("webServer")[2]):
            command = re.search(r"""command:\s*(?:process\.env\.CI\s*\?.+?\s:\s*)?(["'`])(.+?)\1""", server)
            port = re.search(r"(?:port:\s*|//[\w.]+:)(\d+)", server)
            place = re.search(r"""cwd:\s*["'](.+)["']""", server)
            if command:
                start_in = join(folder, place[1]) if place else folder
                yield from _app(tree, "Playwright's webServer", start_in, command[2], port and port[1])


def compose(tree: Tree) -> Iterator[App]:
    """Yield the services that are built from the repository. Their commands run here, without Docker."""
    for path, service in compose_services(tree):
        build, command = service.get("build"), service.get("command")
        ports = _as_list(service.get("ports"))
        if not (build and command and ports):
            continue
        if isinstance(command, list):
            command = shlex.join(map(str, command))
        context = as_table(build).get("context", ".") if isinstance(build, dict) else build
        port = as_table(ports[0]).get("target") or str(ports[0]).rpartition(":")[2].partition("/")[0]
        folder = join(posixpath.dirname(path), str(context))
        yield from _app(tree, path, folder, str(command).replace("$$", "$"), port)


def compose_services(tree: Tree) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each service of the Compose files, with its file's path."""
    for folder in folders_with(tree, *_COMPOSE_FILES):
        for name in _COMPOSE_FILES:
            path = join(folder, name)
            try:
                document = as_table(yaml.safe_load(tree.text(path)))
            except (yaml.YAMLError, ValueError, RecursionError):
                continue
            for service in as_table(document.get("services")).values():
                yield path, as_table(service)


def compose_variables(tree: Tree) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the variables of each service that is built from the repository, with its file's path."""
    for path, service in compose_services(tree):
        given = service.get("environment")
        variables = {str(name): str(value) for name, value in as_table(given).items()}
        for entry in _as_list(given):
            name, _, value = str(entry).partition("=")
            variables[name] = value
        if service.get("build"):
            yield path, variables


def _app(tree: Tree, kind: str, folder: str, command: str, port: object) -> Iterator[App]:
    """Yield the app, unless it would start outside the snapshot or rewrite the borrowed packages."""
    folder, command = posixpath.normpath(folder), command.strip()
    if not (command and tree.under(folder) and _is_harmless(command)):
        return
    is_fixed = re.fullmatch(r"[0-9]{2,5}", str(port)) and "PORT" not in command
    yield App(kind, folder, (command,), int(str(port)) if is_fixed else None)


def _is_harmless(command: str) -> bool:
    return not (shell.starts(command, ("docker", "docker-compose", "podman")) or _INSTALLS.search(command))


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
