"""The fresh context: a snapshot, its environment and its sandbox, set up for one probe and then dropped."""

import os
import re
import shlex
import threading
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from witness.core.claims import Policy, Suite
from witness.core.errors import Location
from witness.core.probes import Cost, Output, Problem, ProblemKind
from witness.core.services import settings_made_from
from witness.core.text import decode, tail, without_colour
from witness.git.history import History
from witness.git.trees import Tree
from witness.observe import process, redirect
from witness.observe.cache import bytecode
from witness.observe.environment import users_shell, with_settings
from witness.observe.links import fitting
from witness.observe.preparing import Place, Preparer
from witness.observe.sandboxes.sandbox import Cell, Sandbox
from witness.observe.scratch import MARKER, scratch_for
from witness.observe.snapshots import lease
from witness.runners.protocol import Site
from witness.source.locations import mentions_in
from witness.system.processes import kill_marked

_SHELL_NAME = "witness-shell"
# The shell's own complaint counts whatever the exit status: `missing | wc -l` prints 0 and succeeds.
_NOT_FOUND = re.compile(
    rf"^{_SHELL_NAME}: (?:line )?(?:\d+: )?(.*: (?:command )?not found)$"
    r"|^\S*python[\d.]*: (No module named .*)$",
    re.MULTILINE,
)
_PYTHON_WARNING = re.compile(r": \w+Warning: ")


class NoContextError(Exception):
    def __init__(self, problem: Problem, output: str = "", location: Location | None = None) -> None:
        self.problem, self.output, self.location = problem, output, location

    def as_output(self) -> Output:
        log = self.output if self.problem.kind is ProblemKind.NO_START else ""
        return Output(problem=self.problem, stderr=self.output, log=log, mentions=self.location)


class BuildError(NoContextError):
    """The policy's `build` ran to its end, and failed."""


@dataclass(frozen=True)
class Context:
    site: Site
    cell: Cell
    sandbox: Sandbox
    cancel: threading.Event | None
    cut_short: threading.Event = field(default_factory=threading.Event)
    """Is set once a command has been killed."""

    def command_line(self, command: str, env: Mapping[str, str] | None) -> tuple[list[str], dict[str, str]]:
        """Return the arguments and variables that run a shell command, once inside the sandbox."""
        cell, variables = self.cell, {**self.site.env, **(env or {})}
        if not self.sandbox.mounts:
            command = redirect.moved(cell, command)
        if any(self.site.library.iterdir()):
            library = str(self.site.library)
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [library, variables.get("PYTHONPATH")]))
            command = re.sub(r"(?<![^\s;&|(])PYTHONPATH=", lambda found: f"{found[0]}{library}:", command)
        return [users_shell(cell.work_tree), "-c", command, _SHELL_NAME], variables

    def shell(
        self, command: str, timeout: float, env: Mapping[str, str] | None = None, bound: Cost | None = None
    ) -> Output:
        cell = self.cell
        argv, variables = self.command_line(command, env)
        argv = [*self.sandbox.prefix(cell), *argv]
        cwd = cell.snapshot / cell.folder
        output = process.run(argv, cwd, variables, timeout, self.cancel, cell.daemons, bound=bound)
        if not output.ran_to_its_end:
            self.cut_short.set()
        # Evidence may use bubblewrap too, but if ours failed then no command got to print.
        if output.exit == 1 and not output.stdout and output.stderr.startswith("bwrap: "):
            return replace(output, problem=Problem(tail(output.stderr, 1), "see: witness doctor"))
        stdout = output.stdout.replace(str(cell.snapshot), str(cell.work_tree))
        stderr = output.stderr.replace(str(cell.snapshot), str(cell.work_tree))
        missing = _NOT_FOUND.search(without_colour(stderr))
        missing_tool = missing and (missing[1] or missing[2])
        stderr = stderr.replace(f"{_SHELL_NAME}: ", "")
        return replace(output, stdout=stdout, stderr=stderr, missing_tool=missing_tool)


@dataclass(frozen=True)
class Contexts:
    """What all the contexts of a run have in common."""

    policy: Policy
    links: tuple[str, ...]
    history: History | None
    """None for what a model wrote."""
    preparer: Preparer
    cancel: threading.Event = field(default_factory=threading.Event)
    data_folders: tuple[str, ...] = ()
    """The folders in which the work tree has a database that is not borrowed."""
    for_build: Mapping[str, str] = field(default_factory=dict)
    """Variables that `build` gets in place of a probe's own, as its output serves every probe."""

    @contextmanager
    def open(
        self,
        tree: Tree,
        sandbox: Sandbox,
        env: Mapping[str, str],
        folder: str = ".",
        suite: Suite | None = None,
        built: bool = True,
    ) -> Iterator[Context]:
        with lease(tree) as snapshot, scratch_for(tree.repo.root, snapshot.path) as scratch:
            if not (snapshot.path / folder).is_dir():
                raise NoContextError(
                    Problem(f"the tree has no folder {folder}", "fix `tests.dir` in the policy")
                )
            links = tuple(fitting(self.links, tree.entries, snapshot.path))
            own = {"TMPDIR": str(scratch.path / "tmp"), MARKER: scratch.marker}
            before_settings = {**env, **own}
            env = with_settings(before_settings, self.policy.env)
            env |= bytecode.own_prefix(env, scratch.path)
            if not sandbox.mounts:
                bytecode.drop_outside(tree, snapshot.path, env)
            objects = tree.repo.objects if self.history else None
            cell = Cell(snapshot.path, tree.repo.root, links, scratch.path, objects, env, folder)
            if self.history:
                seen_at = cell.objects_mount if sandbox.mounts else tree.repo.objects
                self.history.lend(tree.oid, snapshot.path, snapshot.index, seen_at, links)
            context = Context(_site(cell, sandbox, tree), cell, sandbox, self.cancel)
            settings = suite and (suite.command, dict(self.policy.env))
            compiled = (
                bytecode.carried(tree, snapshot, context.site.root, settings) if suite else nullcontext()
            )
            tmpdir = scratch.path / "tmp"
            trusted = self.history is not None
            place = Place(tree, snapshot, context.site.root, tmpdir, links, suite, trusted, context.cut_short)
            build = partial(self._build, context, before_settings) if self.policy.build and built else None
            try:
                with self.preparer.prepared(place, build), compiled, self._set_up(context):
                    yield context
            finally:
                if self.policy.setup or self.policy.teardown or not sandbox.mounts:
                    kill_marked(MARKER, scratch.marker)

    def _build(self, context: Context, before_settings: Mapping[str, str]) -> None:
        settled = with_settings({**before_settings, **self.for_build}, self.policy.env)
        names = [*self.for_build, *settings_made_from(self.policy, self.for_build)]
        env = {**context.site.env, **{name: settled[name] for name in names}}
        context = replace(context, site=replace(context.site, env=env))
        try:
            self._step(replace(context, cell=replace(context.cell, folder=".")), "build", self.policy.build)
        except NoContextError as error:
            if context.cut_short.is_set():
                raise
            advice = "make the project build; if it does in the work tree, see: witness doctor"
            location = mentioned(error.output.replace(f"{context.site.root}/", ""), context.site.files)
            raise BuildError(replace(error.problem, next=advice, location=location), error.output) from None

    @contextmanager
    def _set_up(self, context: Context) -> Iterator[None]:
        if not context.site.files:  # An empty directory has nothing to set up.
            yield
            return
        # `setup` may start a server for `teardown` to stop.
        outer = replace(context, cell=replace(context.cell, folder=".", daemons=True))
        try:
            self._step(outer, "setup", self.policy.setup)
            yield
        except BaseException:
            self._step(replace(outer, cancel=None), "teardown", self.policy.teardown, check=False)
            raise
        self._step(outer, "teardown", self.policy.teardown)

    def _step(self, context: Context, name: str, command: str | None, check: bool = True) -> None:
        if not command:
            return
        log = context.cell.scratch / f"{name}.log"  # Not a pipe, whose closing would kill a server.
        output = context.shell(f"exec >>{shlex.quote(str(log))} 2>&1\n{command}", self.policy.timeout)
        if check and (output.problem or output.exit):
            why = output.problem or Problem(f"exit {output.exit}", "")
            advice = f"fix `{name}`, or what it runs"
            problem = Problem(f"the policy's `{name}` failed: {why.cause}", advice, why.kind)
            raise NoContextError(problem, _end_of(log) or output.stderr)


def mentioned(text: str, files: Container[str], folder: str = ".") -> Location | None:
    """Return the first `file:line` that a tool prints, or the innermost frame of a Python traceback."""
    first = innermost = None
    for mention in mentions_in(text):
        path = os.path.normpath(os.path.join(folder, mention.path))
        if path not in files:
            path = os.path.normpath(mention.path)
        if path not in files or _PYTHON_WARNING.match(text, mention.end):
            continue
        location = Location(path, mention.line)
        first = first or location
        if mention.is_python_frame:
            innermost = location
    return innermost or first


def _site(cell: Cell, sandbox: Sandbox, tree: Tree) -> Site:
    library = cell.scratch / "lib"
    for folder in (library, cell.scratch / "tmp"):
        folder.mkdir()
    root = cell.work_tree if sandbox.mounts else cell.snapshot
    env = cell.env if sandbox.mounts else redirect.redirect(cell)
    env = {**env, **redirect.redirect_imports(cell, library, tree.repo.work_trees, root)}
    return Site(root, cell.work_tree, cell.scratch, library, env, tree.entries, cell.snapshot)


def _end_of(log: Path) -> str:
    if not log.is_file():
        return ""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8192))
        return decode(file.read())
