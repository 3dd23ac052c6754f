"""A session as a state machine. Each event of the agent's is one method.

| In state                   | On                                          | It goes to |
|----------------------------|---------------------------------------------|------------|
| any but PAUSED             | a prompt that begins a turn                 | WORKING    |
| PAUSED                     | any prompt                                  | WORKING    |
| IDLE                       | an edit, as by work in the background       | WORKING    |
| any but RELAYING           | a stop that waits for background work       | PAUSED     |
| any but RELAYING           | a stop whose work fails                     | SENT_BACK  |
| any but RELAYING           | a stop with a notice that the agent hides   | RELAYING   |
| any                        | any other stop                              | IDLE       |

A turn ends when the agent is let go, or when a prompt interrupts it. Whatever it leaves unapproved is owed,
and a later stop judges that. What changes between two turns is the person's.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from witness.agents import attempt, openings, remarks
from witness.agents.clients import Client, Decision, Event
from witness.agents.session import marks
from witness.agents.session.memory import SessionFile
from witness.agents.session.places import possible_paths, work_trees_of
from witness.agents.session.prompts import ANSWERS_HEADING, COMMAND_HEADING, PLAN_HEADING, Prompts
from witness.agents.session.state import Mark, State, Turn
from witness.agents.session.work import Finder, Work, open_work_tree
from witness.core.errors import WitnessError
from witness.gate import early
from witness.git.moves import branch_tips, checkouts
from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.ledger.attempts import has_approved
from witness.ledger.runs import Ledger
from witness.report.wording import one_line
from witness.reviews.inputs import mask_before_a_check

_PAUSE_NOTICE = (
    "This work is not checked yet, as the agent waits for background work. Its next stop is checked."
)
_PAUSE_HINT = (
    'If you only stopped to wait for a background command, start a line with "Waiting:" and say why.'
)
_IN_A_TURN = (State.WORKING, State.PAUSED, State.SENT_BACK)


def is_pause(event: Event) -> bool:
    """Return whether the agent will go on by itself, so that a later stop can be judged instead."""
    return event.subagents_run or bool(remarks.waiting(event.text))


class Machine:
    def __init__(self, repo: Repository, file: SessionFile, client: Client) -> None:
        self._repo = repo
        self._file = file
        self._client = client
        self._ledger = Ledger(repo.common_dir)
        self.session = file.load()

    def prompt(self, event: Event) -> None:
        """Keep the person's words, and begin a turn unless one goes on."""
        session = self.session
        was_sent_back = session.state in (State.SENT_BACK, State.RELAYING)
        if event.subagent or openings.is_our_message(event.text, was_sent_back):
            return
        self._keep(event, event.text)
        self._keep(event, event.command_text, COMMAND_HEADING)
        if _is_the_persons(event):
            session.prompts.unread += [self._masked(name) for name in event.attachments]
        is_same_turn = event.automatic or (bool(event.turn_id) and event.turn_id == session.turn.id)
        goes_on = session.state is State.PAUSED or (session.state in _IN_A_TURN and is_same_turn)
        if session.state in _IN_A_TURN and not goes_on:
            goes_on = not self._end_interrupted_turn()
        if goes_on:
            session.turn.may_have_written = True
            self._enter(str(self._repo.root))
        else:
            self._begin_turn()
            session.turn.read_only = event.read_only
        session.turn.id = event.turn_id
        session.state = State.WORKING

    def plan(self, event: Event) -> None:
        """Keep a plan that the person approved, or their answers to the agent's questions."""
        self._keep(event, event.answers, ANSWERS_HEADING)
        self._keep(event, event.plan, PLAN_HEADING)
        if event.plan:
            self.session.turn.read_only = False

    def edit(self, event: Event) -> None:
        """Note where a tool wrote. At the turn's first change, start what its stop will need."""
        turn = self.session.turn
        self._keep(event, event.answers, ANSWERS_HEADING)
        if self.session.state is State.IDLE and turn.began:
            self.session.state = State.WORKING
        if self.session.state not in _IN_A_TURN:
            return
        turn.reports_edits = True
        if event.may_write:
            turn.read_only = False
        roots = list(checkouts(self._repo))
        folder = event.folders[0] if event.folders else "."
        written = work_trees_of(event.written, folder, roots)
        if written or not (event.written or turn.read_only):
            turn.may_have_written = True
        for root in (str(self._repo.root), *written):
            self._enter(root)
        for root in work_trees_of(possible_paths(event.text), folder, roots):
            if root not in turn.heads:
                self._enter(root)
            elif root not in turn.named:
                turn.named.append(root)
        if turn.may_have_written and not turn.prepared:
            with suppress(WitnessError):
                self._prepare(self._find())

    def reply(self, event: Event) -> None:
        """Keep the agent's last words, where its stop does not bring them."""
        self.session.turn.words = self._masked(event.text)

    def stop(self, event: Event) -> Decision:
        """Decide whether the agent may stop. If it may, the turn ends."""
        from witness.agents.session.stop import Stop  # It loads all reviews, which no prompt or edit needs.

        session = self.session
        turn = session.turn
        if session.state is State.RELAYING:
            # It was told to change nothing. If it did, that is work like any other.
            session.state = State.IDLE
            with suppress(WitnessError):
                if not any(work.is_new for work in self._find()):
                    return Decision()
        words = self._masked(event.text) or turn.words
        turn.words = ""
        shows_no_write = event.only_read or (turn.read_only and event.read_only)
        only_read = shows_no_write and not turn.may_have_written
        turn.may_have_written = not only_read
        self._enter(str(self._repo.root))
        if is_pause(replace(event, text=words)):
            session.state = State.PAUSED
            return self._tell(self._pause_notice(), words, then=State.PAUSED)

        hint = _PAUSE_HINT if event.commands_run else ""
        stop = Stop(self._repo, self._ledger, self._client, session, words, hint)
        decision = stop.decide(lambda: self._find(this_turn=not only_read), only_read)
        if decision.feedback:
            session.state = State.SENT_BACK
            return decision
        if stop.works is not None or not only_read:
            self._end_turn(stop.works, stop.approved)
        if stop.met_the_request:
            session.prompts = Prompts()
        session.state = State.IDLE
        return self._tell(decision.notice, words, then=State.RELAYING)

    def _tell(self, notice: str, words: str, then: State) -> Decision:
        """Tell the person something. An agent that shows no notices is sent back once to pass it on."""
        if not notice:
            return Decision()
        notice = one_line(f"witness: {notice}")
        if self._client.tells_person or remarks.unfinished(words):
            return Decision(notice=notice)
        if then is State.PAUSED:
            if then in self.session.turn.asked:
                return Decision(notice=notice)
            self.session.turn.asked.append(then)
        self.session.state = then
        return Decision(f"{openings.RELAY}\n{notice}")

    def _pause_notice(self) -> str:
        with suppress(WitnessError):
            if not self._find():
                return ""
        return _PAUSE_NOTICE

    def _find(self, this_turn: bool = True) -> list[Work]:
        others = self._file.others(self.session.turn.began or time.time())
        return Finder(self._repo, self.session, others).find(this_turn)

    def _prepare(self, works: Sequence[Work]) -> None:
        if any(work.is_new for work in works):
            self.session.turn.prepared = True
            context = attempt.context_for(self.session.prompts.as_request(), self._client.name)
            early.start(works[0].repo, works[0].change, context)

    def _end_interrupted_turn(self) -> bool:
        """Return whether it could be ended. Amid conflicts its work can't be listed, so it goes on."""
        turn = self.session.turn
        try:
            works = self._find(this_turn=turn.may_have_written or not turn.read_only)
        except WitnessError:
            turn.failures = []
            return False
        self._end_turn(works, approved=False)
        return True

    def _end_turn(self, works: Sequence[Work] | None, approved: bool) -> None:
        """Record what the turn leaves owed. `works` is None if an error kept them from being found."""
        session = self.session
        owed: dict[str, str] = {}
        if works is None:
            owed = {root: _before_the_work(mark) for root, mark in session.marks.items()}
        for work in works or ():
            session.has_worked = True
            session.commits += [commit for commit in work.commits if commit not in session.commits]
            if work.change.kind == "worktree":
                owed[str(work.repo.root)] = _before_the_work(work.mark)
                work.mark.written = _written_files(work)
        if approved:
            owed = {}
            session.commits = []
            session.given_up = []
        places = session.turn.places
        self._begin_turn()
        session.turn.places = places
        for root, mark in session.marks.items():
            mark.owed_since = owed.get(root)

    def _begin_turn(self) -> None:
        """Mark every branch, and each work tree that the session has been in."""
        session = self.session
        here = str(self._repo.root)
        heads = {root: checkout.head for root, checkout in checkouts(self._repo).items()}
        began_before = session.turn.began
        session.turn = Turn(began=time.time(), tips=branch_tips(self._repo), heads=heads, places=[here])
        earlier = session.marks
        session.marks = {}
        for root in dict.fromkeys([here, *filter(heads.__contains__, earlier)]):
            with suppress(WitnessError):
                repo = open_work_tree(self._repo, root)
                mark = session.marks[root] = marks.mark_now(repo, self._ledger)
                before = earlier.get(root, Mark())
                marks.mend(before, repo, began_before)
                mark.written = before.written
                if session.has_worked or has_approved(self._ledger, mark.tree):
                    session.turn.revisable += mark.held.values()
                if marks.is_owed(before, repo, mark.tree):
                    mark.owed_since = before.owed_since

    def _enter(self, root: str) -> None:
        if root not in self.session.turn.places:
            self.session.turn.places.append(root)

    def _keep(self, event: Event, text: str, heading: str = "") -> None:
        if text.strip() and _is_the_persons(event):
            self.session.prompts.add(self._masked(f"{heading}\n{text}"))

    def _masked(self, text: str) -> str:
        return mask_before_a_check(text, self._repo)


def _is_the_persons(event: Event) -> bool:
    """Return whether an event's text belongs to the request.

    Without a session's id it could be taken for another session's. `witness loop` judges its goal itself.
    """
    if event.automatic or event.subagent:
        return False
    return bool(event.session) and attempt.LOOP_VARIABLE not in os.environ


def _before_the_work(mark: Mark) -> str:
    return mark.tree if mark.owed_since is None else mark.owed_since


def _written_files(work: Work) -> list[str]:
    """Return the untracked files that this turn or an earlier one wrote."""
    changed = work.change.paths
    if work.mark.tree:
        changed = tuple(Tree(work.repo, work.whole_tree).differences(Tree(work.repo, work.mark.tree)))
    return sorted({*work.mark.written, *changed}.intersection(work.repo.untracked()))
