"""The search for side effects.

A model that sees the diff proposes inputs, which run on both trees. Another sees only the purpose of the
change and the base's outputs, and says which must stay. One that had to stay and now raises or hangs refutes
the row `side-effects`. Other differences become notes.
"""

from collections.abc import Sequence
from dataclasses import replace

from witness.core.model_probes import INTERPRETERS, ModelProbe
from witness.core.probes import Problem
from witness.core.text import clip, digest
from witness.core.verdicts import Failure, Finding, Note, Row, Verdict
from witness.evidence.judging import Judging, together, unverified
from witness.models.findings import DROP_PROBE
from witness.models.model_request import Item, ModelRequest, Question, ask_in_turn
from witness.models.validate import MAX_SCRIPT
from witness.reviews.asking import store_for
from witness.reviews.review import Case, Found
from witness.reviews.side_effects.differences import Difference, difference_of

MAX_INPUTS = 30
_NO_MODEL = Problem("the policy names no model", "add `witness: {backend: auto}` to it", not_checked=True)


class Search:
    """One check's search. A `witness` call may feed it first, and the review `compare` finishes it."""

    def __init__(self, case: Case) -> None:
        request = case.inputs.request
        self._config = replace(case.models.config(case.may_pay), request=request.text if request else "")
        self._claims = tuple((claim.id, Question.of(claim)) for claim in case.plan.claims if claim.task)
        self._asked_at = case.plan.required["compare"]
        self._store = store_for(case.inputs)
        self._known = self._store.comparison()
        self._differences: list[Difference] = []
        self._problem: Problem | None = None
        self._has_asked = False
        self.has_new_inputs = False

    @property
    def wants_inputs(self) -> bool:
        is_due = self._config.fresh or self._known.state != self._config.state
        return is_due and not self.has_new_inputs

    def take(self, inputs: Sequence[ModelProbe]) -> Judging[None]:
        """Run new inputs, beside the earlier ones that once changed although they had to stay."""
        known = self._known
        usable = [
            one for one in inputs if one.interpreter in INTERPRETERS and len(one.whole) <= 2 * MAX_SCRIPT
        ]
        earlier = [one for one in known.inputs if known.answers.get(one.id) == "stays"]
        known.inputs = list({probe.id: probe for probe in (*earlier, *usable[:MAX_INPUTS])}.values())
        known.state = self._config.state
        self.has_new_inputs = True
        self._store.keep_comparison(known)
        yield from self._run_inputs()

    def decide(self, may_pass: bool) -> Judging[None]:
        """Ask which of the outputs that differ had to stay. A change that will not pass needs no notes."""
        standing = [one for one in self._differences if one.probe.id not in self._config.drops]
        undecided = [one for one in standing if not self._fate(one)]
        if not undecided or self._has_asked:
            return
        if not (may_pass or any(one.is_failure for one in undecided)):
            return
        self._has_asked = True
        config = self._config
        items = tuple(Item.of(one.probe, "output", clip(one.old_output, 4000)) for one in undecided)
        question = ModelRequest(
            config.witnesses[0], "stays", self._claims, config.setting, config.request, items=items
        )
        _, answer = yield from ask_in_turn(question, config.witnesses)
        if answer.problem:
            self._problem = answer.problem
            return
        for difference, fate in zip(undecided, answer.stays, strict=True):
            self._known.answers[self._key(difference)] = fate
            self._known.answers[difference.probe.id] = fate
        self._store.keep_comparison(self._known)

    def finish(self, may_buy: bool, may_pass: bool) -> Judging[Found]:
        """Return the row and the notes. New inputs are bought only if the earlier ones show nothing."""
        if not self._config.witnesses:
            return Found(notes=[self._unfinished(_NO_MODEL)] if may_buy else [])
        if not self.has_new_inputs:
            yield from self._run_inputs()
            still_there = any(map(self._is_worth_telling, self._differences))
            if may_buy and self.wants_inputs and (self._config.fresh or not still_there):
                yield from self._buy_inputs()
        yield from self.decide(may_pass)
        return (yield from self._found())

    def _buy_inputs(self) -> Judging[None]:
        config = self._config
        question = ModelRequest(config.witnesses[0], "compare", (), config.setting)
        _, answer = yield from ask_in_turn(question, config.witnesses)
        if answer.problem:
            self._problem = answer.problem
        else:
            yield from self.take(answer.inputs or ())

    def _run_inputs(self) -> Judging[None]:
        self._differences = []
        for found in (yield from together(difference_of(one, self._config) for one in self._known.inputs)):
            if isinstance(found, Problem):
                self._problem = found
            elif found:
                self._differences.append(found)

    def _key(self, difference: Difference) -> str:
        return digest(self._config.request, self._claims, difference.probe.whole, difference.old_output)

    def _fate(self, difference: Difference) -> str | None:
        """Return what a model said of an output. At a commit, which has no request, the last word stands."""
        answers = self._known.answers
        latest = None if self._config.request else answers.get(difference.probe.id)
        return latest or answers.get(self._key(difference))

    def _is_worth_telling(self, difference: Difference) -> bool:
        if difference.probe.id in self._config.drops:
            return False
        return difference.is_failure or self._fate(difference) == "stays"

    def _found(self) -> Judging[Found]:
        notes = [self._unfinished(self._problem)] if self._problem else []
        broken = []
        for difference in self._differences:
            drop = self._config.drops.get(difference.probe.id)
            if drop:
                text = f"{difference.in_words} The author says: {drop.why}"
                notes.append(Note("dropped-probe", text, drop.location))
            elif difference.is_never_meant or (difference.is_failure and self._fate(difference) == "stays"):
                broken.append(difference)
            elif self._is_worth_telling(difference):
                location = yield from difference.locate(self._config.inputs.subject)
                text = f"{difference.in_words} Its script: {clip(difference.probe.script, 1000)}"
                notes.append(Note("side-effect", text, location, suspicion=True))
        if broken:
            return Found([_row((yield from self._refutation(broken)))], notes)
        in_doubt = any(self._is_worth_telling(one) and not self._fate(one) for one in self._differences)
        if in_doubt and self._problem:
            return Found([_row(replace(unverified(self._problem), location=self._asked_at))], notes)
        return Found(notes=notes)

    def _refutation(self, broken: Sequence[Difference]) -> Judging[Finding]:
        inputs = self._config.inputs
        first, *others = broken
        more = []
        for other in others:
            location = yield from other.locate(inputs.subject)
            more.append(Failure(f"probe {other.probe.id}: {other.probe.scenario}", other.result, location))
        return Finding(
            Verdict.REFUTED,
            observed=f"it {first.result}",
            expected=first.outputs[0],
            base="the change broke this",
            next=f"make this work again\n{DROP_PROBE.format(first.probe.id)}",
            location=(yield from first.locate(inputs.subject)) or self._asked_at,
            test=f"probe {first.probe.id}: {first.probe.scenario}",
            output=first.probe.whole,
            more=tuple(more),
        )

    def _unfinished(self, problem: Problem) -> Note:
        text = f"The search for side effects did not finish: {problem.cause}. Next: {problem.next}."
        return Note("compare-unfinished", text, self._asked_at)


def _row(finding: Finding) -> Row:
    return Row("side-effects", "Uses that had to stay still work", "a model's inputs, on both trees", finding)
