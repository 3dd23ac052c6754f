import os
import shutil

import click

from witness.agents.clients import CLIENTS
from witness.cli.common import repository, say
from witness.cli.install import install_hooks
from witness.core.agents import AGENT_CLIS
from witness.core.errors import WitnessError
from witness.core.paths import HOME, POLICY, TABLE
from witness.git.changes import find_change
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.manifest.quoting import setting
from witness.observe.links import unignored_packages
from witness.project import agent_setup, hook, trials
from witness.project.draft import Draft, existing_policy, policy_text
from witness.project.launcher import witness_command
from witness.project.origin import origin
from witness.project.survey import survey
from witness.project.trials.bench import Outcome
from witness.report.wording import one_line


@click.command()
@click.option(
    "--agent",
    "agents",
    type=click.Choice(list(CLIENTS)),
    multiple=True,
    help="Also install the git hook and this agent's hooks, and have a model check its work.",
)
@click.option(
    "--no-model", is_flag=True, help="With --agent: name no model, so that nothing is sent or paid."
)
def init(agents: tuple[str, ...], no_model: bool) -> None:
    """Write a policy that fits this repository.

    Also has git ignore WITNESS.md and installed packages. Never changes a policy that exists.
    With --agent, this is the whole set-up.
    """
    repo = repository()
    wants_model = bool(agents) and not no_model
    has_model = wants_model and agent_setup.can_reach_a_model(agents)
    existing = existing_policy(repo)
    if existing:
        say(f"Kept {existing}, which already exists.")
    else:
        for folder in unignored_packages(repo):
            _ignore(repo, f"/{folder}/")
        _write_policy(repo, has_model)
    if not repo.ignores(TABLE) and TABLE not in repo.tracked():
        _ignore(repo, f"/{TABLE}")
    if wants_model:
        _say_about_model(repo, existing, has_model)
    if agents:
        install_hooks(repo, agents)
    else:
        _say_how_to_install(repo)


def _say_about_model(repo: Repository, policy_path: str | None, has_model: bool) -> None:
    if policy_path:
        lines = agent_setup.what_to_add(repo, policy_path)
    else:
        lines = agent_setup.about_new_policy(has_model)
    for line in ("", *lines, ""):
        say(line)


def _say_how_to_install(repo: Repository) -> None:
    source, revision = origin()
    say()
    say(f"next  gate every commit with: {witness_command()} install", "bold")
    say(f"      or, if you use pre-commit, add this under `repos` in {hook.PRE_COMMIT_CONFIG}:")
    say(f"\n  - repo: {source}\n    rev: {revision}\n    hooks:\n      - id: witness\n", "cyan")
    written = (repo.root / name for name in (HOME, ".gitignore"))
    paths = " ".join(os.path.relpath(path) for path in written if path.exists())
    say(f"then  git add {paths} && git commit", "bold")


def _write_policy(repo: Repository, has_model: bool) -> None:
    if os.path.lexists(repo.root / HOME) and not (repo.root / HOME).is_dir():
        raise WitnessError(f"{HOME} is not a folder", "move it aside, then: witness init")
    change = find_change(repo, "worktree")
    tree = Tree(repo, change.tree)
    draft = survey(tree)
    _say_what_was_found(draft)
    if draft.suites or draft.checks:
        say(f"Trying that in snapshots. A run is stopped after {trials.SECONDS} s.")
    for outcome in trials.run_trials(draft, tree, change.base):
        _say_outcome(outcome)
    agents = list(filter(shutil.which, AGENT_CLIS))
    model = agent_setup.MODEL_LINES if has_model else list(agent_setup.model_offer(agents))
    (repo.root / HOME).mkdir(exist_ok=True)
    with (repo.root / POLICY).open("x", encoding="utf-8") as file:
        file.write(policy_text(draft, model))
    say(f"Wrote {POLICY}")
    if repo.ignores(POLICY):
        say(f"git ignores {POLICY}, so it would gate nothing. Add `!/{HOME}/` to .gitignore.", "yellow")
    if agents and not has_model:
        say(f"Found {', '.join(agents)}: to let a model check claims, uncomment `witness:` in the policy")
    if draft.awaits_tests:
        say("There is no test yet. Tests are guarded from the first one on.")
    in_force = [claim for claim in draft.policy().claims if claim.when != "tests"]
    if not (in_force or draft.unsafe):
        advice = "Until it has one, an agent's change needs a test or a task."
        say(f"Nothing was found that can fail, so the policy has no claims in force. {advice}", "yellow")


def _say_what_was_found(draft: Draft) -> None:
    for suite in draft.suites:
        place = "" if suite.dir == "." else f" in {suite.dir}"
        say(f"Found {suite.runner} tests: {suite.command}{place}")
    if draft.environment:
        say(f"Found the project's environment: {draft.environment}")
    if build := draft.settings["build"]:
        say(f"Found the build that the tests need: {build}")
    if draft.checks:
        say(f"Found checks to try: {', '.join(check.id for check in draft.checks)}")


def _say_outcome(outcome: Outcome) -> None:
    say(f"  {one_line(outcome.text)}", "green" if outcome.is_fine else "yellow")
    if outcome.remedy:
        say(f"    remedy: {one_line(outcome.remedy)}")
    for key, value in outcome.settings.items():
        say(f"    so the policy has {one_line(setting(key, value))}", "cyan")


def _ignore(repo: Repository, pattern: str) -> None:
    path = repo.root / ".gitignore"
    content = path.read_bytes() if path.exists() else b""
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    with path.open("ab") as file:
        if content and not content.endswith(b"\n"):
            file.write(newline)
        file.write(os.fsencode(pattern) + newline)
    say(f"Added {one_line(pattern)} to .gitignore")
