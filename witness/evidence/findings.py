"""What a command's output says is wrong, at the tree's own files and lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from witness.core.claims import Claim
from witness.core.errors import Location
from witness.core.paths import join, matches
from witness.core.probes import Output, ReadSources
from witness.core.verdicts import Failure, Finding
from witness.evidence.judging import JudgeInput, Judging, observe
from witness.source import shell
from witness.source.diagnostics import diagnostics_in

_NUMBER = re.compile(r"\b\d+\b")
_MAX_SHOWN = 20


@dataclass(frozen=True)
class Found:
    location: Location
    message: str
    source: str
    """The line that it points to, without its indent."""
    is_warning: bool
    is_in_tree: bool

    @property
    def wording(self) -> str:
        """The message without its spacing and its numbers, which may be those of lines."""
        return " ".join(_NUMBER.sub("0", self.message).split())


def with_place(claim: Claim, inputs: JudgeInput, output: Output, refuted: Finding) -> Judging[Finding]:
    """Return the finding for a command that failed, pointing to where the fault is."""
    if output.mentions and not claim.only_new:
        return refuted
    findings = yield from findings_in(claim, inputs.subject, output)
    # A formatter names a file with no line, but a build also names so the files that are fine.
    own = [found for found in findings if found.is_in_tree and found.location.line]
    own += [found for found in findings if not found.location.line and found.location.file in inputs.changed]
    errors = [found for found in own if not found.is_warning]
    if errors:
        return naming(errors, refuted)
    if own and claim.only_new:  # A linter may be set to fail at a warning.
        return naming(own, refuted)
    # A check of a lock file or of migrations names no line.
    read = [path for path in inputs.changed if matches(claim.paths, path)]
    if len(read) == 1 and not output.mentions:
        refuted = replace(refuted, location=Location(read[0]))
    differences = [found for found in findings if not found.location.file]
    return naming(differences, refuted) if differences else refuted


def naming(findings: Sequence[Found], refuted: Finding) -> Finding:
    placed = [found for found in findings if found.location.file]
    if not placed:
        return replace(refuted, observed="; ".join(one.message for one in findings[:_MAX_SHOWN]), more=())
    first, *others = placed
    message = " ".join(first.message.split()) if first.location.line else ""
    return replace(
        refuted,
        observed=message or f"it names {first.location.file}",
        location=first.location,
        more=tuple(Failure(one.location.file, one.message, one.location) for one in others[:_MAX_SHOWN]),
    )


def findings_in(claim: Claim, tree: str, output: Output) -> Judging[list[Found]]:
    diagnostics = list(dict.fromkeys(diagnostics_in(f"{output.stdout}\n{output.stderr}")))
    words = [word for command in shell.commands_in(claim.target[0]) for word in command.words]
    candidates = {one.path: list(_possible_paths(one.path, words)) for one in diagnostics}
    wanted = sorted({path for paths in candidates.values() for path in paths})
    sources = yield from observe(ReadSources(tree, tuple(wanted)))
    lines = {path: text.split("\n") for path, text in sources.items()}
    findings = []
    for one in diagnostics:
        known = [path for path in candidates[one.path] if path in sources]
        if known or not one.path or (one.line and "." in one.path):
            location = Location(known[0] if known else one.path, one.line)
            source = _line_at(location, lines)
            findings.append(Found(location, one.message, source, one.is_warning, bool(known)))
    return findings


def _possible_paths(printed: str, words: Sequence[str]) -> Iterator[str]:
    """Yield what a path may be from the root: the tool may have run in a folder, or print it in full."""
    if not printed:
        return
    for word in words:
        yield join(word, printed)
    parts = printed.split("/")
    for start in range(len(parts)):
        yield join(".", "/".join(parts[start:]))


def _line_at(location: Location, lines: Mapping[str, Sequence[str]]) -> str:
    number = location.line or 0
    return "".join(lines.get(location.file, ())[number - 1 : number]).strip()
