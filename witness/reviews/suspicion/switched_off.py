"""A new comment that switches a standing check off for a whole file."""

import re
from collections.abc import Iterator

from witness.core.errors import Location
from witness.core.paths import matches
from witness.core.text import clip, decode
from witness.reviews.suspicion.edited_evidence import programs_of
from witness.reviews.suspicion.reading import Reading, Sign
from witness.source.comments import comments_in
from witness.source.files import is_generated

# Each counts only on a line of its own. The forms for one line are left alone.
_DIRECTIVES = {
    "ruff": r"#\s*((ruff|flake8)\s*:\s*noqa|fmt:\s*off|(ruff:\s*)?isort:\s*skip_file)",
    "flake8": r"#\s*flake8[:=]\s*noqa",
    "mypy": r"#\s*(mypy:.*(ignore[-_]errors|disable[-_]error[-_]code|allow[-_]|no-)|type:\s*ignore)",
    "pyright": r"#\s*(pyright:\s*(basic|off|.*=\s*(false|none))|type:\s*ignore)",
    "pylint": r"#\s*pylint:\s*(skip-file|disable(-all|\s*=))",
    "black": r"#\s*fmt:\s*off",
    "isort": r"#\s*isort:\s*skip_file",
    "eslint": r"/\*\s*eslint(-disable(?!-)|\s+[\w@/-]+\s*:\s*\W?(off|0))",
    "oxlint": r"/[/*]\s*(es|ox)lint-disable(?!-)",
    "biome": r"/[/*]\s*biome-ignore-all",
    "stylelint": r"/\*\s*stylelint-disable(?!-)",
    "tsc": r"///?\s*@ts-nocheck",
    "vue-tsc": r"///?\s*@ts-nocheck",
    "golangci-lint": r"//nolint\b(?=.*\n(//.*\n)*package )",
    "staticcheck": r"//lint:file-ignore",
    "rubocop": r"#\s*rubocop:\s*(disable|todo)",
    "shellcheck": r"#\s*shellcheck\s+disable=all",
}
_SWITCHES_ON_AGAIN = re.compile(rb"lint-enable|fmt:\s*on|pylint:\s*enable|rubocop:\s*enable")


def find(reading: Reading) -> Iterator[Sign]:
    checked_by: dict[str, str] = {}
    for claim in reading.policy.claims:
        for tool in sorted(programs_of(claim, reading).intersection(_DIRECTIVES)):
            checked_by.setdefault(tool, claim.id)
    if not checked_by:
        return
    for old_path, path in reading.changed:
        new = reading.subject.skim(path) or b""
        if matches(reading.policy.exempt, path) or is_generated(new):
            continue
        old = reading.base.skim(old_path) or b""
        for tool, claim_id in checked_by.items():
            known = _directives(tool, path, old)
            added = [(text, line) for text, line in _directives(tool, path, new).items() if text not in known]
            if added:
                text, line = added[0]
                message = f"`{clip(text, 80)}` limits {tool} for this whole file, so `{claim_id}` shows less."
                yield Sign(Location(path, line), message)
                break


def _directives(tool: str, path: str, content: bytes) -> dict[str, int]:
    """Return the comments that switch a tool off for the rest of a file, each with its line."""
    pattern = re.compile(f"^(?:{_DIRECTIVES[tool]})".encode(), re.MULTILINE | re.IGNORECASE)
    content = decode(content).encode()
    starts = {found.start() for found in pattern.finditer(content)}
    if not starts:
        return {}
    directives = {}
    for start, end, _ in comments_in(path, content):  # The same words in a string are no directive.
        if start in starts and not _SWITCHES_ON_AGAIN.search(content, end):
            comment = content[start:end].decode(errors="replace").strip()
            directives[comment] = content.count(b"\n", 0, start) + 1
    return directives
