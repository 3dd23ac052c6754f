"""The coding agents that witness can recognise, by their shells and by the marks on their work."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from witness.core.change import RunContext


class Agent(NamedTuple):
    """How to recognise an agent. Patterns are regular expressions, matched without regard to case."""

    name: str
    variable: str | None = None
    """Set in the shells that it starts."""
    is_backend: bool = False
    """Whether its CLI is also a model back end of the same name."""
    branch_prefix: str | None = None
    """Its branches start with this and a slash."""
    identities: tuple[str, ...] = ()
    """Patterns for its `Name <address>` on a commit.

    They go by address or by the product's full name, as people are called Claude, Devin and Jules too.
    """
    signature: str | None = None
    """What follows "Generated with" in its commit messages."""


AGENTS = (
    Agent(
        "claude",
        variable="CLAUDECODE",
        is_backend=True,
        branch_prefix="claude",
        identities=(r"<noreply@anthropic\.com>", r"^claude (code|opus|sonnet|haiku)"),
        signature="claude code",
    ),
    Agent(
        "codex",
        variable="CODEX_THREAD_ID",
        is_backend=True,
        branch_prefix="codex",
        identities=(
            r"<(noreply|codex)@openai\.com>",
            r"<codex@users\.noreply\.github\.com>",
            r"^(openai )?codex(?![\w-])",
        ),
        signature="codex",
    ),
    Agent(
        "gemini",
        variable="GEMINI_CLI",
        is_backend=True,
        branch_prefix="gemini",
        identities=(r"^gemini[ -](cli|code|\d)",),
        signature="gemini",
    ),
    Agent(
        "cursor",
        variable="CURSOR_AGENT",
        branch_prefix="cursor",
        identities=(r"<cursoragent@cursor\.com>", r"^cursor agent"),
        signature="cursor",
    ),
    Agent(
        "copilot",
        variable="COPILOT_CLI",
        branch_prefix="copilot",
        identities=(
            r"\+copilot@users\.noreply\.github\.com",
            r"<copilot@github\.com>",
            r"^(github )?copilot(?![\w-])",
        ),
    ),
    Agent(
        "opencode",
        variable="OPENCODE",
        branch_prefix="opencode",
        identities=(r"<\w+@opencode\.ai>",),
        signature="opencode",
    ),
    Agent("aider", identities=(r"\(aider\b", r"<\w+@aider\.chat>")),
    Agent("amp", identities=(r"<\w+@ampcode\.com>",)),
    Agent("devin", branch_prefix="devin", identities=(r"^devin ai",), signature="devin"),
    Agent("jules", branch_prefix="jules"),
    Agent("openhands", branch_prefix="openhands", identities=(r"<openhands@all-hands\.dev>",)),
    Agent("any other", variable="AI_AGENT", branch_prefix="agent", identities=(r"\[bot\]",)),
)
AGENT_CLIS = {agent.name: agent.variable for agent in AGENTS if agent.is_backend}
"""The agents that are also back ends, each with the variable that it sets."""
AGENT_VARIABLES = [agent.variable for agent in AGENTS if agent.variable]


def find_run_context(environ: Mapping[str, str] = os.environ) -> RunContext:
    """Work out from the shell's variables whether an agent, a person or CI asks for the verdict."""
    agent = any(environ.get(name) for name in AGENT_VARIABLES)
    # Some agents set CI in their shells, only to keep tools from prompting.
    ci = not agent and environ.get("CI", "").lower() not in ("", "0", "false", "no")
    return RunContext("agent" if agent else "person", ci, committing="GIT_INDEX_FILE" in environ)
