"""The first policy: as data that the survey starts and the trials amend, and as the YAML that is written."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from witness.core.claims import Policy, Suite
from witness.core.paths import POLICY, POLICY_NAMES
from witness.git.repository import Repository
from witness.manifest.policy import read_policy
from witness.manifest.quoting import setting
from witness.runners.starter import Check

_HEAD = (
    "# How witness checks changes here. A change is held to this file as it was before the change.",
    "version: 1",
)
_COMMENTS = {
    "links": "Ignored paths that the tests need. This replaces the usual list.",
    "pass_env": "Your variables that the tests need.",
    "services": "Each tree gets its own, on a private network.",
    "sandbox": "No network, so that no test reaches a database of yours.",
    "jobs": "Runs at once. Tests must be able to run beside themselves.",
    "exempt": "These need no evidence, unless code reads them.",
}
_KEEPS = (
    "- id: suite",
    "  says: What worked still works",
    "  keeps: all  # No test that passed may break.",
)
_RULES = (
    "rules:",
    "  - when: {author: agent}  # Agents must show that their work does something; people need not.",
    "    require: [evidence]",
)


@dataclass
class Draft:
    suites: list[Suite] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """The ids of the claims that are written as comments, and why."""
    remarks: dict[str, str] = field(default_factory=dict)
    """A comment for each of these claims, which stand all the same."""
    caches: list[str] = field(default_factory=list)
    """Those of the suites. Each check brings its own."""
    settings: dict[str, object] = field(default_factory=dict)
    """The other keys of the policy, such as `build` and `links`."""
    environment: str | None = None
    """The tool or folder that holds the project's packages. It is only shown."""
    crawl: list[str] = field(default_factory=list)
    """Where the standing crawl starts. Empty: there is none."""
    awaits_tests: bool = False
    """The project has no test yet."""
    unsafe: str = ""
    """Why the tests must not be run: they would reach a database of the developer's."""

    def policy(self) -> Policy:
        """Return the policy as a check will read it."""
        return read_policy(policy_text(self).encode(), POLICY)


def existing_policy(repo: Repository) -> str | None:
    for path in POLICY_NAMES:
        if os.path.lexists(repo.root / path):
            return path
    return None


def policy_text(draft: Draft, model_lines: Sequence[str] = ()) -> str:
    """Return the policy's YAML. `model_lines` name a model, or offer one."""
    lines = [*_HEAD, *_suites(draft.suites), *_settings(draft), *_claims(draft), *_RULES, *model_lines]
    return "\n".join(lines) + "\n"


def _suites(suites: Sequence[Suite]) -> Iterator[str]:
    if suites:
        yield "tests:"
    first, rest = ("  - ", "    ") if len(suites) > 1 else ("  ", "  ")
    for suite in suites:
        yield first + setting("runner", suite.runner)
        yield rest + setting("command", suite.command or "")
        if suite.dir != ".":
            yield rest + setting("dir", suite.dir)


def _settings(draft: Draft) -> Iterator[str]:
    caches = list(draft.caches)
    for check in draft.checks:
        if check.id not in draft.left_out:
            caches += check.caches
    settings = {**draft.settings, "cache": list(dict.fromkeys(caches))}
    for key, value in settings.items():
        if not value:
            continue
        comment = f"  # {_COMMENTS[key]}" if key in _COMMENTS else ""
        if key == "services" and isinstance(value, dict):
            yield f"services:{comment}"
            yield from (f"  {setting(name, keys)}" for name, keys in value.items())
        else:
            yield setting(key, value) + comment


def _claims(draft: Draft) -> Iterator[str]:
    yield "claims:  # What must be true of every change."
    off_because = draft.unsafe or draft.left_out.get("suite")
    if draft.awaits_tests:
        yield from _entry([*_KEEPS, "  when: tests  # There is none yet. This starts with the first."], None)
    else:
        yield from _entry(_KEEPS, off_because if draft.suites else "No tests that witness can run.")
    for check in draft.checks:
        lines = [
            "- " + setting("id", check.id),
            "  " + setting("says", check.says),
            "  " + setting("run", check.command),
        ]
        if check.only_new:
            lines.append("  only_new: true")
        if check.paths:
            lines.append("  " + setting("paths", list(check.paths)))
        yield from _entry(lines, draft.left_out.get(check.id), draft.remarks.get(check.id))
    if draft.crawl:
        starts = draft.crawl[0] if len(draft.crawl) == 1 else draft.crawl
        lines = ["- id: pages", "  says: Pages that worked still work", "  " + setting("crawl", starts)]
        yield from _entry(lines, draft.left_out.get("pages"), draft.remarks.get("pages"))


def _entry(lines: Sequence[str], off_because: str | None, remark: str | None = None) -> list[str]:
    if off_because:
        return [f"  # {line}" for line in (off_because, *lines)]
    if remark:
        lines = [f"# {remark}", *lines]
    return [f"  {line}" for line in lines]
