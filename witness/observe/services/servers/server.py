"""What witness has to know of a kind of server."""

import glob
import os
import re
import shutil
import signal
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from witness.core.probes import Problem

USER = "witness"
DATABASE = "witness_test"


@dataclass(frozen=True)
class Instance:
    """One private server."""

    program: Path
    folder: Path
    """It may write anywhere here. What is in `data` is its state."""
    port: int
    password: str

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def file(self, name: str, text: str) -> Path:
        """Write a file for the server to read. Other users could see a password among its arguments."""
        path = self.folder / name
        path.write_text(text)
        return path


@dataclass(frozen=True, kw_only=True)
class Server:
    title: str
    programs: tuple[str, ...]
    folders: tuple[str, ...]
    """Patterns for where installers put the programs, off PATH."""
    debian: str
    homebrew: str
    url: str
    """With `{port}`, and `{password}` if it asks for one."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """The variables that its clients go by where they are told no address, in the same form."""
    create: Callable[[Instance], list[list[str]]]
    """Returns the commands that make the state of an empty server."""
    start: Callable[[Instance], list[str]]
    ready: str
    """What its log says once it takes connections."""
    saving: signal.Signals
    """Makes it write its state and end."""
    ending: signal.Signals = signal.SIGKILL
    """Ends it at once, leaving nothing outside its folder."""
    refuses_root: bool = False
    may_lack_password: bool = False
    """It asks for none if the policy gives the app its port, and no way to learn the password."""

    def find(self) -> Path | None:
        """Return the server's program: the one on PATH, or else the newest that is installed."""
        folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
        for pattern in self.folders:
            folders += sorted(glob.glob(pattern), key=_numbers_in, reverse=True)
        for name in self.programs:
            found = shutil.which(name, path=os.pathsep.join(folders))
            if found:
                # Its other programs are beside the real file. Debian's Redis goes by the name of its link.
                real = Path(found).resolve()
                return real if real.name in self.programs else Path(found)
        return None

    def missing(self) -> Problem | None:
        if self.find():
            return None
        line = f"brew install {self.homebrew}" if sys.platform == "darwin" else f"apt install {self.debian}"
        return Problem(f"{self.title} is not installed", f"install it: {line}", not_checked=True)


def _numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]
