"""Spotting a shell command that commits or merges without the git hook. A guard rail: CI is the wall."""

import posixpath
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

REFUSAL = (
    "This would commit without witness. Run `witness check`, fix what it reports, and commit with the hook. "
    "If you can't, leave the work uncommitted and tell the user that it is unfinished."
)

_CALLS_HOOKS = ("commit", "merge", "pull")
_SIGNS = (*_CALLS_HOOKS, "HUSKY", "LEFTHOOK", "SKIP", "--no-verify")
_GIT_TAKES_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_COMMIT_TAKES_VALUE = re.compile(
    r"--(message|file|author|date|template|trailer|fixup|squash|cleanup|(reuse|reedit)-message)"
    r"|-[^-mFCctSu]*[mFCct]"
)
_COMMIT_NO_VERIFY = re.compile(r"--no-veri(f|fy)?|-[^-mFCctSu]*n.*", re.DOTALL)
_MERGE_TAKES_VALUE = re.compile("-m|-F|--message|--file")
_MERGE_NO_VERIFY = re.compile("--no-verify")  # Here `-n` only leaves out the statistics.
_SWITCHES_OFF = re.compile(
    r"""(?x)
      (SKIP|PREK_SKIP|LEFTHOOK_EXCLUDE) = (.*,)? \s* witness(-status)? \s* (,.*)?
    | (LEFTHOOK|HUSKY) = (0|false)
    | HUSKY_SKIP_HOOKS = (1|true)
    | LEFTHOOK_BIN = (.*/)?true
    | GIT_CONFIG_(KEY_\d+|PARAMETERS) = .* (?i:core\.hookspath) .*
    | (--config-env=)? (?i:core\.hookspath) = .*
    """
)
"""A variable or a setting under which git, or a hook manager, does not run witness."""
_COMMITS_BY_NAME = re.compile(
    r"(?!pre-commit)(\w.*[:_.-])?(commit|cz|commitizen|release|version)([:_.-].*)?|aicommits|opencommit|gitmoji"
)
"""A script or a tool that commits for its caller."""
_RUN_SCRIPTS = (
    "npm",
    "npx",
    "pnpm",
    "yarn",
    "bun",
    "bunx",
    "make",
    "just",
    "task",
    "sh",
    "bash",
    "node",
    "python",
)
_SETS_VARIABLES = ("", "export", "declare", "typeset", "readonly")
_HOOKS_PATH = "core.hookspath"


class _GitCall(NamedTuple):
    before: Sequence[str]
    """Variables, wrappers, and git with its own flags."""
    verb: str
    arguments: Sequence[str]


def skips_hook(script: str, hooks_are_off: bool = False) -> bool:
    """Return whether a script would commit or merge without running the hook."""
    if not (hooks_are_off or any(word in script for word in _SIGNS)):
        return False
    from witness.source import shell  # This hook runs before every command, and the parser is slow to load.

    for words, _ in shell.commands_in(script):
        program, _ = shell.program_of(words)
        off_here = hooks_are_off or any(map(_SWITCHES_OFF.fullmatch, words))
        if program in _SETS_VARIABLES:
            hooks_are_off = off_here
        for inner in shell.inner_scripts(shell.without_wrappers(words)):
            if skips_hook(inner, off_here):
                return True
        if (off_here or "--no-verify" in words) and _commits_by_name(shell.without_wrappers(words)):
            return True
        call = _git_call(words) if program in ("git", *shell.WRAPPERS) else None
        if not call:
            continue
        if call.verb in _CALLS_HOOKS and (hooks_are_off or _call_skips(call)):
            return True
        if _moves_hooks(call):
            hooks_are_off = True
    return False


def _commits_by_name(words: Sequence[str]) -> bool:
    names = [posixpath.basename(word) for word in words if not word.startswith("-")]
    if not names or names[0] not in _RUN_SCRIPTS:
        return any(map(_COMMITS_BY_NAME.fullmatch, names[:1]))
    if "run" in names:
        return any(map(_COMMITS_BY_NAME.fullmatch, names[names.index("run") + 1 :][:1]))
    return any(map(_COMMITS_BY_NAME.fullmatch, names[1:2]))


def _git_call(words: Sequence[str]) -> _GitCall | None:
    names = [posixpath.basename(word) for word in words]
    if "git" not in names:
        return None
    position = names.index("git") + 1
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in _GIT_TAKES_VALUE else 1
    return _GitCall(words[:position], words[position], words[position + 1 :]) if words[position:] else None


def _moves_hooks(call: _GitCall) -> bool:
    """Return whether a call sets or unsets `core.hooksPath`. Reading it is harmless."""
    words = [word.lower() for word in call.arguments]
    if call.verb != "config" or _HOOKS_PATH not in words:
        return False
    verbs = {word.removeprefix("--").partition("-")[0] for word in words[: words.index(_HOOKS_PATH)]}
    return "unset" in verbs or ("get" not in verbs and words[-1] != _HOOKS_PATH)


def _call_skips(call: _GitCall) -> bool:
    if any(map(_SWITCHES_OFF.fullmatch, call.before)):
        return True
    no_verify, takes_value = _MERGE_NO_VERIFY, _MERGE_TAKES_VALUE
    if call.verb == "commit":
        no_verify, takes_value = _COMMIT_NO_VERIFY, _COMMIT_TAKES_VALUE
    flags = takewhile(lambda word: word != "--", call.arguments)
    for flag in flags:
        if no_verify.fullmatch(flag):
            return True
        if takes_value.fullmatch(flag):
            next(flags, None)
    return False
