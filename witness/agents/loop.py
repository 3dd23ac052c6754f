"""Act, witness, reflect, again: the stop hook's rules, for an agent that has no hooks."""

import os
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from witness.agents import attempt, given_tests, remarks
from witness.agents.attempt import AGENT, LOOP_VARIABLE, Attempt, failure
from witness.agents.feedback import feedback, summary
from witness.agents.install import skill_body
from witness.agents.pinned import PinnedTasks, blobs_of, still_a_draft
from witness.agents.session.state import Mark
from witness.agents.session.untracked import actors_part
from witness.core.change import Selection
from witness.core.claims import Task
from witness.core.errors import Location, WitnessError
from witness.core.paths import POLICY_NAMES, TASKS
from witness.core.probes import Output
from witness.core.request import Request
from witness.core.text import some, tail
from witness.core.verdicts import Note, Row
from witness.evidence.judging import drive
from witness.evidence.progress import Progress
from witness.gate.builtin.scope import scope_row
from witness.gate.observers import observer_for
from witness.gate.options import Options
from witness.gate.planning import make_plan
from witness.git.changes import find_change, on_base
from witness.git.repository import Repository
from witness.ledger.attempts import Reflections
from witness.ledger.runs import Ledger
from witness.observe import process
from witness.report.table_file import TableFile
from witness.reviews.inputs import Inputs, read_inputs
from witness.reviews.plan import Plan
from witness.system.processes import kill_marked


@dataclass(frozen=True)
class Actor:
    command: str
    timeout: float

    def act(self, prompt: str, root: Path) -> Output:
        marker = secrets.token_hex(8)
        env = {"AI_AGENT": "witness-loop", **os.environ, LOOP_VARIABLE: marker}
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", errors="replace", prefix="witness-") as file:
            file.write(prompt)
            file.flush()
            try:
                argv = ["/bin/sh", "-c", self.command]
                return process.run(argv, root, env, self.timeout, stdin=Path(file.name))
            finally:  # Nothing of the actor's may go on editing while its work is judged.
                kill_marked(LOOP_VARIABLE, marker)


class Loop:
    def __init__(self, repo: Repository, goal: str, tasks: Sequence[str], base: str | None) -> None:
        self._repo = repo
        self._goal = goal
        self._request = Request(goal, "the goal of witness loop") if goal.strip() else None
        self._ledger = Ledger(repo.common_dir)
        change = find_change(repo, "worktree", base)
        self._mark = Mark(change.tree, repo.commit("HEAD"))
        self._start = read_inputs(repo, self._ledger, actors_part(repo, change, self._mark, goal), AGENT)
        self._start_plan = make_plan(self._start, Selection(tuple(tasks)))
        self.tasks = self._choose_tasks()
        self._blobs = blobs_of(self._start, self.tasks)
        self.attempts = self._start.policy.agents.attempts
        self._signatures: list[str] = []
        self._feedback = ""
        self._done_before: set[str] = set()

    def set_aside_earlier_work(self, progress: Progress) -> None:
        """Note the claims that hold before the actor starts. They say nothing of a new goal."""
        tasks = self._start.tasks.in_play
        if not self._goal or not tasks or any(task.draft for task in self.tasks):
            return
        if _check(self._start, self._start_plan.selection, progress).passed:
            self._done_before = _fingerprints(tasks)
            self.tasks = []

    @property
    def prompt(self) -> str:
        """The actor's next prompt. It is whole each time, as a headless agent remembers nothing."""
        return "\n\n".join(filter(None, [self._goal, *self._briefing(), self._feedback])) + "\n"

    def witness(self, output: Output, progress: Progress) -> Attempt:
        """Judge the actor's work. One that crashed or hung may still have done it."""
        try:
            judged = self._judge(progress)
        except WitnessError as error:
            judged = attempt.without_verdict(error)
        reflection = remarks.reflection(output.stdout)
        if not judged.run:
            TableFile(self._repo).withdraw(f"The latest attempt failed: {summary(judged)}")
        elif reflection:
            Reflections(self._ledger).keep(judged.run.tree, reflection)
        unfinished = remarks.unfinished(output.stdout)
        if unfinished and not judged.failures:
            return judged.also(failure("unfinished", "The actor has finished", unfinished, "do the rest"))
        return judged

    def reflect(self, failed: Attempt, output: Output) -> str | None:
        """Prepare the next prompt, and return why there should be none, if there is a reason."""
        self._signatures.append(failed.signature)
        how = mishap(output)
        aside = f"Your last run {how}." if how else ""
        number = len(self._signatures)
        self._feedback = feedback(self._repo, self._ledger, failed, number, self.attempts, aside)
        return attempt.reason_to_give_up(self._signatures, self.attempts)

    def _choose_tasks(self) -> list[Task]:
        tasks = self._start.tasks
        finished = [task.name for task in self._start_plan.tasks if tasks.state(task.name) == "finished"]
        if finished:
            raise WitnessError(f"{some(finished)} was finished on the base", "new work needs a new task")
        chosen = list(self._start_plan.tasks) or [task for task in tasks.edited if task.draft]
        if chosen or self._goal:
            return chosen
        if len(tasks.drafts) == 1:
            return tasks.drafts
        if tasks.drafts:
            names = some([task.name for task in tasks.drafts])
            raise WitnessError(f"there are several drafts: {names}", "choose with --task NAME")
        raise WitnessError("there is no task to work on", "write one (witness task new NAME), or give a GOAL")

    def _briefing(self) -> Iterator[str]:
        for task in self.tasks:
            claims = "".join(f"\n- {claim.says} ({claim.evidence})" for claim in task.claims)
            yield f"Change this repository so that the claims in {task.path} are true. {task.title}{claims}"
        if self.tasks:
            yield "You are held to these claims and their tests: change or drop none, and add no `retires`."
        yield "Leave your work uncommitted."
        yield skill_body()

    def _judge(self, progress: Progress) -> Attempt:
        change = on_base(self._repo, find_change(self._repo, "worktree"), self._start.change.base)
        change = actors_part(self._repo, change, self._mark, self._goal)
        inputs = read_inputs(self._repo, self._ledger, change, attempt.context_for(self._request))
        plan = make_plan(inputs)
        held = PinnedTasks(inputs, self._blobs)
        losses = [*held.losses(), *self._loosened(inputs)]
        if losses:
            return Attempt((held.row(losses, "you are held to the manifest that you were given"),))

        drafts = [task for task in held.current if task.draft]
        if drafts:
            selection = Selection(tuple(task.name for task in (*inputs.tasks.in_play, *drafts)))
            judged = _check(inputs, selection, progress)
            return judged.also(*map(still_a_draft, drafts))

        has_new_claims = bool(_fingerprints(inputs.tasks.in_play) - self._done_before)
        if not has_new_claims and not self._shows_work_without_a_task(inputs, plan):
            advice = "do the work, then state your claims: witness task new NAME --from-diff"
            observed = "there is none for this goal"
            return Attempt((failure("task", "A task says what was done", observed, advice, Location(TASKS)),))

        judged = _check(inputs, plan.selection, progress)
        if judged.failures:
            return judged
        broken = self._broken_given_tests(inputs, plan, progress)
        if broken:
            return Attempt(tuple(broken))
        return judged

    def _shows_work_without_a_task(self, inputs: Inputs, plan: Plan) -> bool:
        """Return whether a rule asks the actor's change for evidence, which need not come from a task."""
        if self._done_before or inputs.change.tree == self._start.change.tree:
            return False
        return "evidence" in plan.required

    def _broken_given_tests(self, inputs: Inputs, plan: Plan, progress: Progress) -> list[Row]:
        """Run the claims' tests as they were at the start, and return a row for each claim that fails."""
        claims = [claim for task in self.tasks for claim in task.claims]
        probing = given_tests.broken(claims, self._start.subject, plan.judge_input)
        return drive(probing, observer_for(inputs, plan).observe, progress.examining)

    def _loosened(self, inputs: Inputs) -> Iterator[Note]:
        """Yield a note for each way round the claims that leaves them as they are."""
        for path in POLICY_NAMES:
            if inputs.subject.entries.get(path) != self._start.subject.entries.get(path):
                yield Note("lost", "The policy has changed.", Location(path))
        if not self.tasks:
            return
        given = [*self.tasks, *self._start.tasks.in_play]
        allowed = {waiver.target for task in given for waiver in task.retires}
        for task in inputs.tasks.in_play:
            for waiver in task.retires:
                if waiver.target not in allowed:
                    yield Note("lost", f"{waiver.target} has been retired.", waiver.location)
        given_scope = scope_row(given, inputs.change.paths)
        current_scope = scope_row(inputs.tasks.in_play, inputs.change.paths)
        if not (given_scope and current_scope):
            return
        finding = given_scope.finding
        if current_scope.finding.confirmed and not finding.confirmed:
            yield Note("lost", f"{finding.observed}, under another task's scope.", finding.location)


def _check(inputs: Inputs, selection: Selection, progress: Progress) -> Attempt:
    return attempt.judge(inputs, Options(selection, progress=lambda: nullcontext(progress)))


def mishap(output: Output) -> str:
    """Return how the actor's run went wrong, or an empty string."""
    if output.problem:
        return output.problem.cause
    if output.exit:
        return f"ended with exit {output.exit}: {tail(output.stderr, 2)}".rstrip(": ")
    return ""


def _fingerprints(tasks: Sequence[Task]) -> set[str]:
    return {claim.fingerprint for task in tasks for claim in task.claims}
