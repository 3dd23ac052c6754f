"""Working out which claims and rules apply to a change."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace

from witness.core.change import FULL_RUN, Selection, is_merge
from witness.core.claims import ROW_IDS, Claim, Condition, Rule, Task
from witness.core.errors import Location, WitnessError
from witness.core.paths import POLICY, POLICY_NAMES, matches, only_set_up, task_name
from witness.core.text import closest, some
from witness.core.verdicts import Row
from witness.evidence import kind_of, needs_model, on_tests
from witness.evidence.judging import JudgeInput
from witness.gate.builtin import rules
from witness.gate.builtin.contract import contract_row
from witness.gate.builtin.scope import scope_row
from witness.git.changes import without_tasks
from witness.manifest.exempt import is_exempt
from witness.reviews.inputs import Inputs
from witness.reviews.plan import Plan
from witness.reviews.request import selected_rows
from witness.reviews.table import REVIEWS
from witness.runners.detect import has_tests

_ALWAYS_REFUTE = Rule(Condition(), None, ("refuter",), Location(POLICY))


def make_plan(inputs: Inputs, selection: Selection = FULL_RUN) -> Plan:
    """Return what the change has to show."""
    tasks = _selected_tasks(inputs, selection)
    other_tasks = tasks != inputs.tasks.in_play
    exempt = not tasks and _is_exempt(inputs)

    stated = [claim for task in tasks for claim in task.claims]
    if not other_tasks:
        stated += [claim for claim in inputs.ticks.claims if claim not in stated]
    known_ids = [*(claim.id for claim in (*stated, *inputs.policy.claims)), *ROW_IDS]
    if inputs.request:
        known_ids += selected_rows(selection)
    for id in selection.claims:
        _require_known("claim", id, known_ids)
    standing = [claim for claim in inputs.policy.claims if _is_due(claim, inputs, selection, tasks, exempt)]
    claims = [claim for claim in (*stated, *standing) if selection.chooses(claim.id)]
    if selection.quick:
        claims = [claim for claim in claims if not needs_model(claim)]

    facts = _facts(inputs)
    matching = rules.matching(inputs.policy.rules, facts)
    if exempt:
        matching = _for_an_exempt_change(matching, inputs)
    applied = _rules_to_apply(matching, inputs, selection)
    required = {need: rule.location for rule in reversed(applied) for need in rule.require}

    return Plan(
        selection=selection,
        partial=bool(selection.claims) or selection.quick or other_tasks,
        exempt=exempt,
        sets_up=_sets_witness_up(inputs),
        tasks=tuple(tasks),
        claims=tuple(claims),
        required=required,
        standing=tuple(standing),
        builtin_rows=tuple(row for row in _builtin_rows(inputs, applied, facts) if selection.chooses(row.id)),
        notes=(*inputs.policy_notes, *rules.revert_notes(inputs.run_context), *inputs.ticks.notes),
        judge_input=_judge_input(inputs, tasks, claims, [*stated, *standing]),
    )


def _selected_tasks(inputs: Inputs, selection: Selection) -> list[Task]:
    """Return the named tasks in the order of their files, or else those in play."""
    if not selection.tasks:
        return inputs.tasks.in_play
    names = [task_name(name) or name for name in selection.tasks]
    for name in names:
        _require_known("task", name, inputs.tasks.paths)
    return [inputs.tasks.get(name) for name in inputs.tasks.paths if name in names]


def _require_known(noun: str, name: str, known: Iterable[str]) -> None:
    known = list(known)
    if name in known:
        return
    likely = closest(name, known)
    next_step = f"did you mean `{likely}`?" if likely else f"the {noun}s are: {some(known, 20) or 'none'}"
    raise WitnessError(f"the version being checked has no {noun} `{name}`", next_step)


def _is_exempt(inputs: Inputs) -> bool:
    paths = inputs.change.paths
    if not paths or inputs.ticks.claims or any(path in POLICY_NAMES for path in paths):
        return False
    return is_exempt(inputs.policy, inputs.subject, [path for path in paths if not task_name(path)])


def _sets_witness_up(inputs: Inputs) -> bool:
    if any(path in inputs.base.entries for path in POLICY_NAMES):
        return False
    return only_set_up(inputs.change.paths)


def _is_due(claim: Claim, inputs: Inputs, selection: Selection, tasks: Sequence[Task], exempt: bool) -> bool:
    """Say whether a standing claim runs."""
    if claim.id in selection.claims:
        return True
    if exempt:
        return False
    if claim.paths and not any(matches(claim.paths, path) for path in inputs.change.paths):
        return False
    if claim.when == "ci":
        return inputs.run_context.ci
    if claim.when == "tests":
        return has_tests(inputs.base, inputs.policy.suites)
    if claim.when == "task":
        return (bool(tasks) or inputs.run_context.ci) and not selection.quick
    return True


def _facts(inputs: Inputs) -> rules.Facts:
    return rules.Facts(
        inputs.run_context,
        inputs.change.paths,
        inputs.size.lines,
        inputs.tasks.in_play,
        merge=is_merge(inputs.change, inputs.run_context),
        approvers=inputs.policy.approvers,
    )


def _for_an_exempt_change(matching: Sequence[Rule], inputs: Inputs) -> list[Rule]:
    """Return what is left of the rules: while a request is open, any change is held to it."""
    if not inputs.run_context.request:
        return []
    return [replace(rule, require=("request",)) for rule in matching if "request" in rule.require]


def _rules_to_apply(matching: list[Rule], inputs: Inputs, selection: Selection) -> list[Rule]:
    """Return the matching rules, less the reviews that this change was not sampled for."""
    if selection.every_review:
        has_a_model = inputs.policy.witness or inputs.policy.refuters
        return [*matching, _ALWAYS_REFUTE] if has_a_model else matching
    if not any(rule.sample for rule in matching):
        return matching
    from witness.reviews.sampling import Candidate, after_sampling
    from witness.reviews.sampling.key import sample_key

    candidate = Candidate(
        sample_key=sample_key(inputs.change, inputs.base, inputs.subject, inputs.policy.exempt),
        author=inputs.run_context.author,
        areas=inputs.size.areas,
        tasks=[task.name for task in inputs.tasks.in_play],
        ci=inputs.run_context.ci,
    )
    reviews = [name for name, review in REVIEWS.items() if review.is_asked_for]
    return after_sampling(matching, reviews, candidate, inputs.repo, inputs.ledger)


def _builtin_rows(inputs: Inputs, applied: Sequence[Rule], facts: rules.Facts) -> list[Row]:
    tasks = inputs.tasks
    drafts = tasks.contracts
    still_there = [tasks.get(draft.name) for draft in drafts if draft.name in tasks.paths]
    only_drafts = bool(applied) and not tasks.in_play and bool(tasks.drafts)
    changed = () if inputs.run_context.reverts else inputs.change.paths
    rows = [
        scope_row(tasks.in_play, inputs.change.paths, {draft.name for draft in drafts}),
        contract_row(drafts, [*tasks.edited, *still_there], changed),
        rules.rules_row(applied, facts, only_drafts),
    ]
    return [row for row in rows if row]


def _judge_input(
    inputs: Inputs, tasks: Sequence[Task], chosen: Sequence[Claim], due: Sequence[Claim]
) -> JudgeInput:
    retires = [waiver for task in inputs.tasks.in_play for waiver in task.retires]
    finished = [task.name for task in tasks if inputs.tasks.state(task.name) == "finished"]
    return JudgeInput(
        subject=without_tasks(inputs.subject),
        base=without_tasks(inputs.base),
        changed=tuple(path for path in inputs.change.paths if not task_name(path)),
        policy=inputs.policy,
        retires=(*retires, *rules.revert_waivers(inputs.run_context)),
        finished=frozenset(finished),
        staged=inputs.change.kind == "staged",
        check_command=_check_command(inputs, tasks),
        claims=on_tests(chosen),
        full_claims=on_tests(due) if on_tests(due) != on_tests(chosen) else (),
        drafted=_drafted_tests(inputs),
        rewords=inputs.run_context.committing and not (inputs.run_context.ci or inputs.change.paths),
    )


def _drafted_tests(inputs: Inputs) -> tuple[str, ...]:
    """Return the tests that drafts promise to make pass. CI excuses none of them."""
    if inputs.run_context.ci:
        return ()
    claims = on_tests(claim for draft in inputs.tasks.drafts for claim in draft.claims)
    return tuple(id for claim in claims if not kind_of(claim).runs_base_tests for id in claim.target)


def _check_command(inputs: Inputs, tasks: Sequence[Task]) -> str:
    """Return the command that judges the same subject, against the same base, by the same tasks."""
    change = inputs.change
    words = ["witness", "check"]
    if inputs.run_context.ci:  # The author will run it in their own clone.
        return shlex.join(words)
    if change.kind == "worktree":
        words.append("--worktree")
    if change.kind == "commit" and change.branch:
        words += ["--head", change.branch]
    if change.named_base:
        words += ["--base", change.named_base]
    if tasks != inputs.tasks.in_play:
        for task in tasks:
            words += ["--task", task.name]
    return shlex.join(words)
