"""The commands: one module each, imported only when it is wanted, and one error handler."""

import ast
import atexit
import gc
import importlib
import io
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import click

from witness import __version__
from witness.core.errors import WitnessError
from witness.report.inert import guard_output

GROUPS = {
    "Every day": ("check", "task", "status", "show", "doctor"),
    "Setting up": ("demo", "init", "install", "uninstall", "clean"),
    "CI and agents": ("ci", "loop", "hook"),
    "Looking closer": ("log", "audit", "keep", "stats", "plan", "calibrate"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)
_MAX_SUMMARY = 80


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"witness.cli.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands under their groups' titles. Only a command's line is indented by two."""
        width = max(map(len, COMMANDS))
        formatter.write("\nCommands:\n")
        for title, names in GROUPS.items():
            formatter.write(f"\n {title}\n")
            with formatter.indentation():
                formatter.write_dl([(name.ljust(width), _summary_of(name)) for name in names])


def _summary_of(name: str) -> str:
    """Read a command's summary from its source. To import all the commands would take half a second."""
    module = ast.parse(Path(__file__).with_name(f"{name}.py").read_bytes())
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    return click.Command(name, help=ast.get_docstring(functions[name])).get_short_help_str(_MAX_SUMMARY)


@click.group("witness", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="witness")
def cli() -> None:
    """Check a change's claims by running them, and block the commit unless all are confirmed.

    New here? Run `witness demo`, then `witness init` in your repository.
    """


def run() -> NoReturn:
    # Nearly all that a run makes lives to its end, so frequent collections and the last one find nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Python has None for a stream that was closed before it started.
    sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO())
    sys.stderr = sys.stderr or io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    guard_output()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(cli.main(prog_name="witness", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", "", 130)
    except WitnessError as error:
        _fail(str(error), error.next)
    except Exception as error:
        if os.environ.get("WITNESS_DEBUG"):
            raise
        from witness.core.crash_log import explained

        failure = explained(error)
        _fail(failure.problem, failure.next)


def _fail(problem: str, next: str, status: int = 2) -> NoReturn:
    from witness.report.terminal import Line, write
    from witness.report.wording import one_line

    lines: list[Line] = [[("error", "bold red"), (f"  {one_line(problem)}", "")]]
    if next:
        lines.append([("next ", "dim"), (f"  {one_line(next)}", "")])
    write(lines, sys.stderr)
    sys.exit(status)
