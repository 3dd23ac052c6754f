"""The observer that executes probes on this machine."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, cast

from witness.core.change import HiddenPaths
from witness.core.claims import Policy, Suite
from witness.core.pages import Crawl, OpenPage
from witness.core.paths import within
from witness.core.probes import (
    SEE_DOCTOR,
    Cost,
    FileContent,
    Migrate,
    Output,
    Probe,
    Problem,
    ProblemKind,
    ReadFile,
    ReadSources,
    RunCommand,
    RunScript,
    RunTests,
    ScriptRun,
    Seen,
    SplitSides,
    StartApp,
    TestResult,
    TestRun,
)
from witness.core.services import has_app, needs_app
from witness.core.text import decode, tail
from witness.core.traces import Watch
from witness.git.changes import tree_of, without_tasks
from witness.git.history import History
from witness.git.search import occurs_in
from witness.git.trees import Tree, empty_tree
from witness.observe import scripts, secrets, sides
from witness.observe.browser.observing import Browsing
from witness.observe.cache.probe_bytecode import ProbeBytecode
from witness.observe.context import BuildError, Context, Contexts, NoContextError, mentioned
from witness.observe.links import find_links
from witness.observe.masking import ObservationMasker
from witness.observe.preparing import Preparer
from witness.observe.repeats import tests_alone
from witness.observe.runtime import Runtime
from witness.observe.sandboxes.sandbox import Sandbox
from witness.observe.services import Need, Services
from witness.observe.services.state import without_databases
from witness.observe.snapshots import lease
from witness.observe.tracing import Tracing
from witness.runners import RUNNERS
from witness.runners.imports import import_roots
from witness.runners.protocol import Invocation
from witness.system.processes import MAX_OUTPUT, CancelledError
from witness.system.threads import Once
from witness.system.turns import Turns, cores


class Executor:
    """Executes each probe in a fresh context, and equal probes once. Safe to share between threads.

    With `fresh`, no build output or build cache comes from an earlier run.
    """

    def __init__(
        self,
        subject: Tree,
        base: str | None,
        policy: Policy,
        profile: str,
        hidden_paths: HiddenPaths | None = None,
        fresh: bool = False,
    ) -> None:
        self._repo, self._policy = subject.repo, policy
        self._subject = subject
        self._tree: Callable[[str], Tree] = lru_cache(8)(lambda oid: Tree(self._repo, oid))
        links = find_links(subject, policy.links)
        preparer = Preparer(policy, lambda: self.runtime.surroundings(), fresh)
        self._contexts = Contexts(policy, links, History(self._repo, base), preparer)
        if policy.migrate or policy.seed:
            kept, folders = without_databases(links, self._repo.root)
            self._contexts = replace(self._contexts, links=tuple(kept), data_folders=tuple(folders))
        trees = [subject, self._tree(tree_of(self._repo, base))]
        self.runtime: Runtime = Runtime(trees, self._contexts, profile, hidden_paths)
        self._base = base
        self.watch: Watch | None = None
        """The changed functions that the runs of the subject look out for."""
        known = secrets.known(self._repo.root, policy.pass_env, links, subject.entries)
        self.masker = ObservationMasker(known, self._is_in_repository)
        self.services = Services(
            subject, base, self._tree, self._contexts, self.runtime, self.masker.text, fresh
        )
        self._execute_once = Once(self._execute)
        self._bytecode: dict[str, ProbeBytecode] = defaultdict(ProbeBytecode)
        self._turns = Turns(self._contexts.cancel)

    def observe(self, probe: Probe[Seen]) -> Seen:
        if self._contexts.cancel.is_set():
            raise CancelledError
        return cast(Seen, self._execute_once(probe))

    def close(self) -> None:
        """End the services that are kept running between probes."""
        self.services.close()

    def _is_subject(self, tree: str | None) -> bool:
        return tree in (self._subject.oid, self._subject_without_tasks)

    @cached_property
    def _subject_without_tasks(self) -> str:
        return without_tasks(self._subject)

    def _is_in_repository(self, text: str) -> bool:
        trees = [self._subject, self._tree(self._base)] if self._base else [self._subject]
        return occurs_in(trees, text)

    def _execute(self, probe: Probe[Any]) -> object:
        match probe:
            case RunCommand():
                return self.masker.output(self._command_in_turn(probe))
            case OpenPage() | Crawl() | RunScript(interpreter="browser"):
                return self._browse(probe)
            case RunScript():
                return self.masker.script(self._script_in_turn(probe))
            case RunTests():
                return self.masker.tests(self._tests_in_turn(self.masker.with_real_ids(probe)))
            case StartApp() | Migrate():
                with self._turns.take(self._policy.jobs):
                    return self.masker.output(self.services.attempt(probe))
            case ReadFile():
                return self._read_file(probe)
            case ReadSources(tree, paths, skim):
                read = self._tree(tree).skim if skim else self._tree(tree).read
                found = ((path, read(path)) for path in paths)
                return {path: decode(content) for path, content in found if content is not None}
            case SplitSides(suite, base, subject):
                split = sides.split(suite, self._tree(base), self._tree(subject))
                self.services.databases.has_code_of(split.old_code, self._tree(base))
                self.services.databases.has_code_of(split.old_tests, self._tree(subject))
                return split
        raise NotImplementedError(probe)

    def _browse(self, probe: OpenPage | Crawl | RunScript) -> object:
        browsing = Browsing(self.services, has_app(self._policy), self.masker, self._repo.common_dir)
        with self._turns.take(self._policy.jobs):
            return browsing.observe(probe)

    def _command_in_turn(self, probe: RunCommand) -> Output:
        with self._turns.take(1 if probe.alone else self._policy.jobs) as turn:
            output = self._run_command(probe)
        if not turn.had_company or (output.exit == 0 and not output.problem):
            return output
        with self._repeating(probe.tree):
            return self._run_command(probe)

    def _tests_in_turn(self, probe: RunTests) -> TestRun:
        with self._turns.take(1 if probe.alone else self._policy.jobs) as turn:
            run = self._run_tests(probe)
        if not turn.had_company or not (run.failed or run.exit or run.problem):
            return run
        with self._repeating(probe.tree):
            return tests_alone(probe, run, self._run_tests)

    def _script_in_turn(self, probe: RunScript) -> ScriptRun:
        """Sealed scripts share only the processors and the memory, so company can at worst stop one."""
        has_services = self._policy.setup or self._policy.teardown
        apart = not has_services and isinstance(self.runtime.seal(or_unsealed=False), Sandbox)
        at_once = max(cores(), self._policy.jobs) if apart else self._policy.jobs
        with self._turns.take(at_once) as turn:
            run = self._run_script(probe)
        is_sure = run.output.ran_to_its_end and (apart or run.output.exit == 0)
        if not turn.had_company or is_sure:
            return run
        with self._repeating(probe.tree):
            return self._run_script(probe)

    @contextmanager
    def _repeating(self, tree: str | None) -> Iterator[None]:
        with self._turns.take(1):
            self._contexts.preparer.retry_failed_build(tree)
            yield

    def _run_command(self, probe: RunCommand, built: bool = True) -> Output:
        need = Need(
            probe.tree or empty_tree(self._repo), self.services.is_app_named_by(probe.command), built=built
        )
        try:
            with self.services.open(need) as app:
                site = app.context.site
                # The app runs the code for such a command, and is not traced.
                tracing = Tracing(None if need.with_app else self.watch, probe, site, self._policy)
                output = app.context.shell(probe.command, probe.timeout, tracing.prepare({}), probe.bound)
                printed = tail(output.stdout + output.stderr, 200).replace(f"{self._repo.root}/", "")
                output = replace(output, trace=tracing.read(), mentions=mentioned(printed, site.files))
                return app.with_log(output)
        except NoContextError as error:
            if isinstance(error, BuildError) and not self._is_subject(probe.tree):
                # A control must fail by itself: the command may have no need of the build.
                return self._run_command(probe, built=False)
            return error.as_output()

    def _run_script(self, probe: RunScript) -> ScriptRun:
        holders = [suite for suite in self._policy.suites if within(probe.near, suite.dir)]
        suite = max(holders, key=lambda suite: suite.depth, default=Suite())
        env = self.runtime.variables(suite.dir, sealed=True)
        tree = self._tree(probe.tree or empty_tree(self._repo))
        roots = [root for root in import_roots(suite, self._subject) if root != "."]
        command = scripts.command_for(probe.interpreter, probe.script, roots, env)
        with_app = needs_app(self._policy, probe.script)
        need = Need(tree.oid, with_app, by_model=True, unsealed=probe.unsealed, project=suite.dir)
        opened = self.services.shared if with_app and probe.shares_app else self.services.open
        try:
            with opened(need) as app:
                used_app = app.is_used
                bytecode = self._bytecode[suite.dir].lent(tree, app.context, probe.timeout)
                with nullcontext() if with_app else bytecode:
                    output = app.with_log(app.shell(command, probe.timeout))
        except NoContextError as error:
            return ScriptRun(command, replace(error.as_output(), problem=None), problem=error.problem)
        if output.problem and output.exit is not None:
            return ScriptRun(command, problem=output.problem)
        crash = scripts.crash_of(output, str(self._repo.root), tree.entries)
        return ScriptRun(command, output, crash, used_app=used_app)

    def _run_tests(self, probe: RunTests) -> TestRun:
        runner, folder = RUNNERS[probe.suite.runner], probe.suite.dir
        with_app = self.services.is_app_named_by(probe.suite.command or "", folder)
        try:
            with self.services.open(Need(probe.tree, with_app, suite=probe.suite, project=folder)) as app:
                context = app.context
                command = probe.suite.command or runner.default_command(probe.suite, context.site)
                invocation = runner.invocation(probe, context.site, command)
                tracing = Tracing(self.watch, probe, context.site, self._policy)
                invocation = replace(
                    invocation, env=tracing.prepare({**dict(probe.variables), **invocation.env})
                )
                output = _invoke(invocation, context, probe)
                run = runner.read_results(probe, context.site, output)
                run = replace(run, trace=None if with_app else tracing.read(), cost=output.cost)
                return self._with_remedy(run, probe.suite)
        except NoContextError as error:
            printed = tail(self.masker.text(error.output))
            if isinstance(error, BuildError) and not self._is_subject(probe.tree):
                # As with tests that do not compile, the suite's folder stands for them all.
                observed = f"{error.problem.cause}\n{printed}"
                return TestRun({folder: TestResult(folder, "failed", loading=True, observed=observed)})
            return TestRun(problem=error.problem, output=printed)

    def _with_remedy(self, run: TestRun, suite: Suite) -> TestRun:
        """Return the run with its runner's advice, if the runner was out of reach or lacked a package."""
        if not run.problem or run.problem.kind is not ProblemKind.ENVIRONMENT:
            return run
        advice = RUNNERS[suite.runner].environment_remedy(suite, self._subject)
        return replace(run, problem=replace(run.problem, next=advice + SEE_DOCTOR)) if advice else run

    def _read_file(self, probe: ReadFile) -> FileContent:
        with lease(self._tree(probe.tree)) as snapshot:
            path = os.path.realpath(snapshot.path / probe.path)
            if os.path.commonpath([path, snapshot.path]) != str(snapshot.path):
                return FileContent(
                    problem=Problem(f"{probe.path} is a link out of the tree", "name a file inside it")
                )
            if not os.path.isfile(path):
                return FileContent(exists=os.path.lexists(snapshot.path / probe.path))
            with open(path, "rb") as file:
                content = file.read(MAX_OUTPUT + 1)
        return FileContent(True, None if len(content) > MAX_OUTPUT else decode(content))


def _invoke(invocation: Invocation, context: Context, probe: RunTests) -> Output:
    """Run the test command as often as its runner asks. Return the last output, with the cost of all."""
    seconds = 0.0
    memory = 0
    while True:
        output = context.shell(invocation.command, probe.timeout, invocation.env, probe.bound)
        seconds += output.cost.seconds
        memory = max(memory, output.cost.memory)
        if output.problem or not invocation.again(output):
            return replace(output, cost=Cost(seconds, memory))
