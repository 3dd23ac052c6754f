"""A tree with its services: starting them, and reading what they log."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from witness.core.claims import Service
from witness.core.probes import Output, Problem, ProblemKind
from witness.core.services import variables_of
from witness.core.text import tail
from witness.observe.context import Context, NoContextError, mentioned
from witness.observe.services.addresses import Ports
from witness.observe.services.host import Child, Host, hosting
from witness.observe.services.servers import SERVERS
from witness.observe.services.servers.server import Instance

START_SECONDS = 60
"""For a port to accept, and as much again for the `ready` path to answer."""
ERROR_SECONDS = 8
"""How long the `ready` path may keep answering 500. A 502 or 503 may be an app that is still starting."""
_LOG_LINES = 30
_SERVER_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class App:
    """Whatever it starts ends with `closing`. If it starts nothing, it is only the tree's context."""

    def __init__(
        self, context: Context, ports: Ports, passwords: Mapping[Service, str], mask: Callable[[str], str]
    ) -> None:
        self.context = context
        """Once a service runs on a private network, commands run beside it."""
        self.closing = ExitStack()
        self.kept: dict[str, Any] = {}
        """What the probes that share this start keep for each other, such as a browser."""
        self.is_used = False
        self.is_spoilt = False
        self._ports = ports
        self._passwords = passwords
        self._mask = mask
        self._servers: dict[Service, Child] = {}
        self._apps: dict[Service, Child] = {}
        self._logged: dict[Service, int] = {}

    @property
    def url(self) -> str:
        return self.context.site.env[variables_of(list(self._apps)[-1])[0]]

    @property
    def ports(self) -> list[int]:
        return [self._ports[service] for service in self._apps]

    @property
    def logs(self) -> list[Path]:
        return [child.log_path for child in self._apps.values()]

    @property
    def private(self) -> bool:
        return self.context.sandbox.has_own_network

    @property
    def scratch(self) -> Path:
        return self.context.cell.scratch

    @property
    def root(self) -> Path:
        return self.context.site.root

    @property
    def is_sound(self) -> bool:
        """Whether another probe may use this start."""
        running = all(child.status() is None for child in (*self._servers.values(), *self._apps.values()))
        return running and not self.is_spoilt and not self.context.cut_short.is_set()

    def spoil(self) -> None:
        self.is_spoilt = True

    def shell(self, command: str, timeout: float, env: Mapping[str, str] | None = None) -> Output:
        return self.context.shell(command, timeout, env)

    def spawn(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> Child:
        """Start a program beside the app, with pipes for its standard input and output."""
        return self._host.spawn(argv, self.root, {**self.context.site.env, **(env or {})}, piped=True)

    def data_of(self, service: Service) -> Path:
        """Return the folder with the state of a `use` service. Its path is short, for a socket's sake."""
        return self.scratch / f"server-{list(self._ports).index(service)}" / "data"

    def start_server(self, service: Service) -> None:
        assert service.use
        server, data = SERVERS[service.use], self.data_of(service)
        program = server.find()
        assert program
        instance = Instance(program, data.parent, self._ports[service], self._passwords.get(service, ""))
        env = {name: value for name, value in self.context.site.env.items() if name in _SERVER_VARIABLES}
        env |= {"LC_ALL": "C", "TMPDIR": str(data.parent)}

        def spawn(argv: list[str]) -> Child:
            if server.refuses_root:
                argv = self._host.without_root(argv, data.parent)
            return self._host.spawn(argv, data.parent, env, server.ending)

        if not data.exists():
            data.mkdir(mode=0o700, parents=True)
            for argv in server.create(instance):
                self._await_success(service, spawn(argv), "could not be set up")
        child = self._servers[service] = spawn(server.start(instance))
        if not self._host.wait(child, START_SECONDS, lambda: server.ready in child.log()):
            raise self._server_error(service, child, "did not start")

    def save_servers(self) -> None:
        """End the servers so that their folders hold their state."""
        for service, child in self._servers.items():
            assert service.use
            child.send(SERVERS[service.use].saving)
            self._await_success(service, child, "did not save its data")

    def start_app(self, service: Service, env: Mapping[str, str], timeout: float) -> None:
        assert service.start
        if not (self.context.cell.snapshot / service.dir).is_dir():
            cause = f"the service `{service.name}` has no folder {service.dir}"
            raise NoContextError(Problem(cause, "fix its `dir` in the policy", ProblemKind.NO_START))
        # Python holds back what it prints to a file, and the log is read while the app runs.
        own = {"PYTHONUNBUFFERED": "1", **env, "PORT": str(self._ports[service])}
        argv, variables = self.context.command_line(service.start, own)
        child = self._apps[service] = self._host.spawn(argv, self.root / service.dir, variables)
        failure = self._why_not_ready(service, child, min(timeout, START_SECONDS))
        if failure:
            log = self.shown(child.log())
            cause = f"the service `{service.name}` {failure}"
            problem = Problem(cause, "make it start; see: witness doctor", ProblemKind.NO_START)
            raise NoContextError(problem, log, mentioned(log, self.context.site.files, service.dir))

    def begin_use(self) -> None:
        """Leave what has been logged so far out of `log`."""
        self._logged = {service: child.log_size() for service, child in self._apps.items()}

    def log(self) -> str:
        """Return the end of what the `start` services have logged during this probe."""
        parts = []
        for service, text in self._logs().items():
            parts.append(f"The log of `{service.name}`:\n{tail(text, _LOG_LINES)}")
        return "\n".join(parts)

    def with_log(self, output: Output) -> Output:
        if not self._apps:
            return output
        location = output.mentions
        for service, text in self._logs().items():
            location = location or mentioned(text, self.context.site.files, service.dir)
        return replace(output, log=self.log(), mentions=location, with_app=True)

    def shown(self, log: str) -> str:
        """Return a log with its secrets masked, and its paths from the project's root."""
        masked = self._mask(log)
        for root in (self.root, self.context.cell.work_tree):
            masked = masked.replace(f"{root.as_uri()}/", "").replace(f"{root}/", "")
        return masked

    @cached_property
    def _host(self) -> Host:
        host = self.closing.enter_context(hosting(self.context))
        if self.private:
            self.context = replace(self.context, sandbox=host.sandbox)
        return host

    def _logs(self) -> dict[Service, str]:
        logs = {}
        for service, child in self._apps.items():
            text = self.shown(child.log(self._logged.get(service, 0))).strip()
            if child.status() is not None:
                text += f"\nIt ended with exit {child.status()}."
            if text:
                logs[service] = text
        return logs

    def _why_not_ready(self, service: Service, child: Child, seconds: float) -> str | None:
        host, port = self._host, self._ports[service]
        if not host.wait(child, seconds, lambda: host.ask(port, None, 1) > 0):
            return _ending_of(child) or f"did not listen on its port within {seconds:g} s"
        if not service.ready:
            return None
        path = quote(service.ready, safe="/%?&=:@+,;")
        started = time.monotonic()
        last_other_answer = None
        while True:
            status = host.ask(port, path, max(1, started + seconds - time.monotonic()))
            if 100 <= status < 500:
                return None
            now = time.monotonic()
            if status != 500 or last_other_answer is None:
                last_other_answer = now
            if now > min(started + seconds, last_other_answer + ERROR_SECONDS):
                break
            host.wait(child, 0.5 if status == 500 else 0.05)
            if ending := _ending_of(child):
                return ending
        if status < 100:
            return f"did not answer {service.ready} within {seconds:g} s"
        return f"answers {service.ready} with status {status}"

    def _await_success(self, service: Service, child: Child, otherwise: str) -> None:
        self._host.wait(child, START_SECONDS)
        if child.status() != 0:
            raise self._server_error(service, child, otherwise)

    def _server_error(self, service: Service, child: Child, what: str) -> NoContextError:
        log = self._mask(child.log())
        cause = f"the private server `{service.name}` {what}: {tail(log, 1)}".rstrip(": ")
        return NoContextError(Problem(cause, "see: witness doctor", not_checked=True), log)


def _ending_of(child: Child) -> str | None:
    status = child.status()
    return None if status is None else f"ended with exit {status} before it was ready"
