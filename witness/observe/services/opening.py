"""A tree in its sandbox, with the addresses of its services, before any of them starts."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from witness.core.claims import Service, Suite
from witness.core.paths import join
from witness.core.probes import Problem
from witness.core.services import settings_made_from, variables_of
from witness.git.trees import Tree
from witness.observe.apps import declared
from witness.observe.context import Context, Contexts, NoContextError
from witness.observe.environment import is_dotenv, override_dotenv
from witness.observe.links import source_of
from witness.observe.redirect import moved
from witness.observe.runtime import Runtime
from witness.observe.sandboxes.bubblewrap import private_copy
from witness.observe.sandboxes.sandbox import Sandbox
from witness.observe.sandboxes.toolchains import own_python
from witness.observe.services import addresses
from witness.observe.services.app import App
from witness.observe.services.servers import SERVERS
from witness.system.ports import is_taken

_PLAYWRIGHTS_BROWSERS = Path("~/.cache/ms-playwright")
_TRACKED_DOTENV = (".env", ".env.local", ".env.test", ".env.testing", ".env.development", ".flaskenv")


@dataclass(frozen=True)
class Need:
    """What one probe needs around it."""

    tree: str
    with_app: bool = False
    by_model: bool = False
    unsealed: bool = False
    """What a model wrote may run where nothing can seal."""
    suite: Suite | None = None
    """For a test run."""
    project: str = "."
    """The folder whose environment it gets."""
    built: bool = True
    readable: tuple[Path, ...] = ()


class Opener:
    def __init__(
        self,
        root: Path,
        tree: Callable[[str], Tree],
        contexts: Contexts,
        runtime: Runtime,
        mask: Callable[[str], str],
    ) -> None:
        self.tree = tree
        self.contexts = contexts
        self.policy = contexts.policy
        self._root = root
        self._runtime = runtime
        self._mask = mask
        uses = [service.use for service in self.policy.services if service.use]
        self.programs = {use: SERVERS[use].find() for use in uses}
        self.password = addresses.users_password(root) if uses else ""
        asking = [it for it in self.policy.services if addresses.asks_for_password(it, self.policy)]
        self._passwords = dict.fromkeys(asking, self.password)

    def sandbox_for(self, need: Need) -> Sandbox:
        if need.by_model:
            sandbox = self._runtime.seal(need.unsealed)
        elif need.with_app or any(map(is_taken, self._suites_ports(need).values())):
            sandbox = self._runtime.sandbox_for_apps
        else:
            sandbox = self._runtime.sandbox
        if isinstance(sandbox, Problem):
            raise NoContextError(sandbox)
        return sandbox

    def require_programs(self) -> None:
        for use, program in self.programs.items():
            if not program and (problem := SERVERS[use].missing()):
                raise NoContextError(problem)

    @cached_property
    def fixed_ports(self) -> addresses.Ports:
        """The ports that an app must have: its `port`, or the one that `build` may write into the code."""
        ports = {}
        for service, port in addresses.private_ports(self.policy.services).items():
            is_built_in = self.policy.build and settings_made_from(self.policy, variables_of(service))
            if service.port or (service.start and is_built_in):
                ports[service] = port
        return ports

    @contextmanager
    def open(self, need: Need, sandbox: Sandbox) -> Iterator[App]:
        tree = self.tree(need.tree)
        folder = need.suite.dir if need.suite else "."
        contexts = replace(self.contexts, for_build=addresses.variables(self.fixed_ports, self.password))
        if need.by_model:
            contexts = replace(contexts, history=None)
        # `build` and `setup` are the policy's own commands, and may need the network.
        usual = self._runtime.sandbox
        outer = usual if isinstance(usual, Sandbox) and usual.mounts == sandbox.mounts else sandbox
        with self._ports(need, sandbox) as ports:
            env = self._runtime.variables(need.project, need.by_model)
            env = {**env, **addresses.variables(ports, self.password), **self._without_proxy(env)}
            with contexts.open(tree, outer, env, folder, need.suite, need.built) as context:
                readable = (*need.readable, *self._needed_folders)
                if self._suites_ports(need) and _PLAYWRIGHTS_BROWSERS.expanduser().is_dir():
                    readable += (_PLAYWRIGHTS_BROWSERS.expanduser(),)
                cell = replace(context.cell, readable=readable, ports=tuple(ports.values()))
                app = App(replace(context, sandbox=sandbox, cell=cell), ports, self._passwords, self._mask)
                self._point_dotenv_files(context, tree)
                with app.closing:
                    yield app

    def own_variables(self, service: Service, need: Need, context: Context) -> dict[str, str]:
        """Return what activates the environment of the service's own folder."""
        usual = self._runtime.variables(need.project, need.by_model)
        own = {}
        for name, value in self._runtime.variables(service.dir, need.by_model).items():
            if value != usual.get(name) and name not in self.policy.env:
                own[name] = value if context.sandbox.mounts else moved(context.cell, value)
        return own

    def _ports(self, need: Need, sandbox: Sandbox) -> AbstractContextManager[addresses.Ports]:
        if sandbox.has_own_network:
            return nullcontext(addresses.private_ports(self.policy.services))
        # Where the app is not to run, its fixed port would lead to the developer's own.
        fixed = self.fixed_ports if need.with_app else self._suites_ports(need)
        return addresses.free_ports(self.policy.services, fixed, self._root, self.contexts.cancel)

    def _suites_ports(self, need: Need) -> addresses.Ports:
        """Return the ports of a Playwright suite's servers. It would test whatever already listens there."""
        if not (need.suite and "playwright" in (need.suite.command or "")):
            return {}
        ports = {app.port for app in declared.playwright(self.tree(need.tree)) if app.port}
        return {Service("webServer", port=port): port for port in ports}

    def _point_dotenv_files(self, context: Context, tree: Tree) -> None:
        """An app may let its `.env` file win over its variables, and that file names the real servers."""
        if not self.policy.services:
            return
        cell = context.cell
        names = [name for service in self.policy.services for name in variables_of(service)]
        names += settings_made_from(self.policy, names)
        folders = {".", *(it.dir for it in self.policy.suites), *(it.dir for it in self.policy.services)}
        paths = [join(folder, name) for folder in folders for name in _TRACKED_DOTENV]
        files = [cell.snapshot / path for path in paths if path in tree.entries]
        for link in cell.links:
            source = source_of(cell.work_tree, link)
            if is_dotenv(source):
                files.append(private_copy(cell, source) if context.sandbox.mounts else cell.snapshot / link)
        for file in files:
            if file.is_file() and file.resolve() == file:  # Never through a link.
                override_dotenv(file, {name: context.site.env[name] for name in names})

    def _without_proxy(self, env: Mapping[str, str]) -> dict[str, str]:
        """A proxy's `localhost` is not the app's."""
        if not (self.policy.services and any(name.lower().endswith("_proxy") for name in env)):
            return {}
        hosts = filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "localhost,127.0.0.1,::1"])
        return dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(hosts))

    @cached_property
    def _needed_folders(self) -> tuple[Path, ...]:
        if not self.policy.services:
            return ()
        installations = [program.parent.parent for program in self.programs.values() if program]
        return (*own_python(), *installations)
