"""Reading the findings that a linter, type checker or formatter prints."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from witness.core.text import without_colour
from witness.source.locations import mentions_in

# Lines that show source, echo a command or belong to the tool's own crash.
_NO_FINDING = re.compile(r'\s*(>?\s*\d*\s*[|│]|[>$] |at |File ")')
_ARROW = re.compile(r"\s*(-->|[┌╭,][─-]+)")
_UNDER_A_HEADING = re.compile(r"\s*(\d+):\d+\s+(.+)")
_FILE = re.compile(r"[^\s:'\"`]+\.\w+$")
_COLUMN = re.compile(r"^[:,]?\d*[)\]]?[\s:-]*")
# Python's own warnings, such as a `UserWarning`, fail no command.
_ASIDE = re.compile(r"(?i)(note|help|hint|info|information|\w+Warning)\b:?\s")
_WARNING = re.compile(r"(?i)warning\b")
_RUSTFMT_HUNK = re.compile(r"(?m)^Diff in (?P<path>.+?)(:| at line )(?P<line>\d+):\n(?P<body>([-+ ].*\n)+)")
_ALEMBIC_DIFFERENCE = re.compile(r"(?m)\[alembic\.autogenerate[\w.]*\] (Detected .+)")
# Django's differences for one app, or Prisma's for one table.
_DIFFERENCES = re.compile(r"(?m)^(?P<heading>Migrations for '.+'|\[[-+*]\] .+?):?$(?P<body>(\n +.+)*)")
_DIFFERENCE = re.compile(r"(?m)^ +\[?[-+~*?]\]? (.+)")
_MOST_WORDS_AROUND_A_FILE = 4


class Diagnostic(NamedTuple):
    path: str
    """As the tool printed it. Empty for a missing migration, which is in no file."""
    line: int | None
    """None where the tool names only the file, as formatters do."""
    message: str

    @property
    def is_warning(self) -> bool:
        return bool(_WARNING.match(self.message))


def diagnostics_in(output: str) -> list[Diagnostic]:
    """Return the findings in the order printed, without the notes that only explain another."""
    text = without_colour(output)
    findings = list(_read(_RUSTFMT_HUNK.sub("", text)))
    for hunk in _RUSTFMT_HUNK.finditer(text):
        findings += _misformatted(hunk["path"], int(hunk["line"]), hunk["body"])
    findings += [Diagnostic("", None, difference) for difference in _schema_differences(text)]
    return [found for found in findings if not _ASIDE.match(found.message)]


def _schema_differences(text: str) -> Iterator[str]:
    """Yield what the models have and the migrations lack."""
    yield from _ALEMBIC_DIFFERENCE.findall(text)
    for block in _DIFFERENCES.finditer(text):
        differences = _DIFFERENCE.findall(block["body"])
        if not differences:
            yield block["heading"]
        for difference in differences:
            yield f"{block['heading']}: {difference}"


def _misformatted(path: str, number: int, hunk: str) -> Iterator[Diagnostic]:
    """Yield each line that rustfmt would change, since one hunk may hold an old slip and a new one."""
    marks = [line[0] for line in hunk.splitlines()]
    for before, mark in pairwise([" ", *marks]):
        if mark == "-" or (before, mark) == (" ", "+"):
            yield Diagnostic(path, number, "rustfmt would change this line")
        if mark != "+":
            number += 1


def _is_a_file(path: str, line: str) -> bool:
    """A name with no extension, such as a script's, has to start its line."""
    return bool(_FILE.search(path)) or (line.startswith(path) and not path.isdigit())


def _read(output: str) -> Iterator[Diagnostic]:
    lines = [line.rstrip() for line in output.splitlines() if line.strip()]
    heading = ""
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if _NO_FINDING.match(line):
            continue
        listed = _UNDER_A_HEADING.fullmatch(line)
        places = [place for place in mentions_in(line) if _is_a_file(place.path, line)]
        if listed and heading:
            yield Diagnostic(heading, int(listed[1]), listed[2])
        elif places and _ARROW.match(line):
            yield Diagnostic(places[0].path, places[0].line, before.strip())
        elif places:
            message = _COLUMN.sub("", line[places[0].end :]).rstrip("━ ")
            yield Diagnostic(places[0].path, places[0].line, message)
        elif file := _FILE.search(line):
            if _UNDER_A_HEADING.fullmatch(after):
                heading = line.strip()
            elif file[0] not in after and len(line.split()) <= _MOST_WORDS_AROUND_A_FILE:
                yield Diagnostic(file[0], None, " ".join(line.split()[:-1]))
        elif line.endswith("━") and _FILE.search(line.split()[0]):
            path, _, message = line.partition(" ")
            yield Diagnostic(path, None, message.rstrip("━ "))
