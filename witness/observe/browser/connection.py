"""Starting the driver beside an app, and talking to it."""

import json
import os
import select
import shutil
import sys
import time
from pathlib import Path

from witness.core.dataclass_json import DECODING_ERRORS, decode
from witness.core.probes import SEE_DOCTOR, Output, Problem, ProblemKind
from witness.core.text import tail
from witness.observe.browser.finding import package_paths
from witness.observe.browser.jobs import Answer, Job, Log, Settings, line_of
from witness.observe.context import NoContextError
from witness.observe.services import App
from witness.system.processes import CancelledError

_START = """\
import sys
sys.path += sys.argv[1:]
from witness.observe.browser.driver.serving import serve
serve()
"""
_LAUNCHER = Path(__file__).parent / "driver" / "launch.sh"
_POLL_MILLISECONDS = 50
_MAX_ANSWER_BYTES = 64 << 20


class Connection:
    """One driver with one browser. It ends with the app."""

    def __init__(self, app: App, browser: Path) -> None:
        self._app = app
        self._has_answered = False
        self.pictures = app.scratch / "pictures"
        home = app.scratch / "browser"
        home.mkdir(exist_ok=True)
        launcher = shutil.copyfile(_LAUNCHER, home / _LAUNCHER.name)
        launcher.chmod(0o755)
        folders = dict.fromkeys(str(path.parent) for path in package_paths())
        # The app's own variables, such as a `--require` for Node.js, are not for Playwright.
        env = {"NODE_OPTIONS": "", "XDG_CONFIG_HOME": str(home), "XDG_CACHE_HOME": str(home)}
        env["WITNESS_BROWSER"] = str(browser)
        self._driver = app.spawn([sys.executable, "-I", "-B", "-c", _START, *folders], env)
        app.closing.callback(self._driver.stop)
        os.set_blocking(self._driver.stdin.fileno(), False)
        settings = Settings(str(launcher), app.url, tuple(app.ports), app.private, str(self.pictures))
        self._unsent = line_of(settings)

    def ask(self, job: Job, timeout: float) -> Answer:
        """Raises `NoContextError` if the driver ends or takes too long. The app is then not to be shared."""
        deadline = time.monotonic() + timeout
        self._unsent += line_of(job)
        while True:
            line = self._exchange(deadline)
            if line is None:
                cause = f"the browser timed out after {timeout:g} s"
                raise NoContextError(
                    Problem(cause, "mend the script, or raise `timeout`", ProblemKind.TIMEOUT)
                )
            try:
                answer = decode(Answer, json.loads(line))
            except DECODING_ERRORS:
                raise self._ended() from None
            self._has_answered = True
            if answer.page or answer.crawl:
                return answer
            logged = self._app.with_log(Output())
            self._app.begin_use()
            self._unsent += line_of(Log(logged.log, logged.mentions))

    def _exchange(self, deadline: float) -> bytes | None:
        """Send what waits, and return the driver's next line, or None when the time is up."""
        cancel = self._app.context.cancel
        line = bytearray()
        while not line.endswith(b"\n"):
            if cancel and cancel.is_set():
                raise CancelledError
            if time.monotonic() > deadline:
                return None
            waiting = select.poll()
            waiting.register(self._driver.stdout, select.POLLIN)
            if self._unsent:
                waiting.register(self._driver.stdin, select.POLLOUT)
            for descriptor, _ in waiting.poll(_POLL_MILLISECONDS):
                if descriptor == self._driver.stdin.fileno():
                    self._write_some()
                    continue
                chunk = os.read(descriptor, 1 << 16)
                if not chunk or len(line) > _MAX_ANSWER_BYTES:
                    raise self._ended()
                line += chunk
        return bytes(line)

    def _write_some(self) -> None:
        try:
            written = os.write(self._driver.stdin.fileno(), self._unsent)
        except BrokenPipeError:
            raise self._ended() from None
        self._unsent = self._unsent[written:]

    def _ended(self) -> NoContextError:
        log = self._driver.log()
        errors = [line for line in log.splitlines() if "Error" in line and not line.startswith(" ")]
        why = tail(errors[-1] if errors else log, 1) or "it gave no reason"
        if self._has_answered:
            return NoContextError(Problem(f"the browser ended early: {why}", "try again" + SEE_DOCTOR), log)
        remedy = "name another with WITNESS_BROWSER" + SEE_DOCTOR
        return NoContextError(Problem(f"the browser did not start: {why}", remedy, not_checked=True), log)
