from functools import partial

import click

from witness.cli.common import base_option, repository, say
from witness.core.agents import find_run_context
from witness.gate import is_overturned
from witness.git.changes import find_change
from witness.ledger.reuse import standing_run
from witness.ledger.runs import Ledger
from witness.report.wording import tally
from witness.reviews.inputs import read_inputs


@click.command()
@base_option
def status(base: str | None) -> int:
    """Say whether the staged state is approved.

    Runs nothing. Exits 0 only if the latest full run on it passed, and nothing has failed on it since.
    """
    repo = repository()
    change = find_change(repo, "staged", base)
    inputs = read_inputs(repo, Ledger(repo.common_dir), change, find_run_context())
    overturned = partial(is_overturned, inputs)
    found = standing_run(inputs.ledger, inputs.state, overturned)
    if not found:
        say(f"not checked: no full run has judged the staged tree {inputs.change.tree[:7]}", "bold yellow")
        say("next  witness check --staged")
        return 1
    run, _ = found
    say(
        f"{run.result}: {tally(run)} (run {run.id}, tree {run.tree[:7]})",
        "bold green" if run.passed else "bold red",
    )
    if not run.passed:
        say(f"next  witness show {run.id}")
    return 0 if run.passed else 1
