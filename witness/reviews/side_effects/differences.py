"""Running a model's inputs on both trees, and putting a difference into words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from witness.core.errors import Location
from witness.core.model_probes import ModelProbe
from witness.core.probes import Problem, ReadSources, RunScript, ScriptRun
from witness.core.text import clip
from witness.evidence.judging import Judging, observe, observe_all
from witness.models.sameness import alike
from witness.models.session import SessionConfig

_SLIPS = ("NameError", "UnboundLocalError", "RecursionError", "ReferenceError", "RangeError: Maximum call")
_LEAST_PATIENCE = 30
_TIMES_AS_LONG = 10
"""An input hangs if it takes this many times as long as on the base, and at least the seconds above."""


@dataclass(frozen=True)
class Difference:
    probe: ModelProbe
    before: ScriptRun
    after: ScriptRun

    @property
    def is_failure(self) -> bool:
        """Whether the input now raises or hangs."""
        return _fails(self.after)

    @property
    def is_never_meant(self) -> bool:
        """Whether it now fails in a way that no request calls for, unlike an error that refuses an input."""
        crash = self.after.crash
        if not crash:
            return self.is_failure
        return not crash.own and bool(crash.location) and crash.error.startswith(_SLIPS)

    @property
    def old_output(self) -> str:
        if self.before.crash:
            return f"(it ends with {self.before.crash.error})"
        return self.before.output.stdout

    @property
    def outputs(self) -> list[str]:
        """The old output and the new, shortened so that the place where they first differ still shows."""
        return _from_the_difference([self.old_output, self.after.output.stdout])

    @property
    def result(self) -> str:
        if self.after.output.problem:
            return "now does not finish"
        if self.after.crash:
            return f"now fails with {self.after.crash.error}"
        return f"now prints {self.outputs[1]}"

    @property
    def in_words(self) -> str:
        name = f"The probe {self.probe.id} ({self.probe.scenario})"
        return f"{name} printed {self.outputs[0]} before the change, and {self.result}."

    def locate(self, subject: str) -> Judging[Location | None]:
        """Return where it raises, or else the place that the model named, if that exists."""
        location = self.probe.location
        if self.after.crash and not self.after.crash.own:
            location = self.after.crash.location or location
        sources = yield from observe(ReadSources(subject, (location.file,)))
        return location if sources else None


def difference_of(
    probe: ModelProbe, config: SessionConfig, shares_app: bool = True
) -> Judging[Difference | Problem | None]:
    """Return how an input now differs, if it does so on every run.

    It must have worked on the base, or have ended in the project's own error where it now hangs.
    """
    base, subject = config.inputs.base, config.inputs.subject
    limit = config.setting.seconds
    before = yield from observe(replace(_script(probe, base, limit, config), shares_app=shares_app))
    if before.problem or before.output.problem or (before.crash and before.crash.own):
        return before.problem
    patience = min(limit, max(_LEAST_PATIENCE, _TIMES_AS_LONG * before.output.cost.seconds))
    after = yield from observe(replace(_script(probe, subject, patience, config), shares_app=shares_app))
    if after.problem or _same(before, after) or (before.crash and not after.output.problem):
        return after.problem
    if before.used_app or after.used_app:  # Another script may have left something behind.
        return (yield from difference_of(probe, config, shares_app=False))
    repeats = [_script(probe, base, limit, config, 1), _script(probe, subject, patience, config, 1)]
    before_again, after_again = yield from observe_all(repeats)
    if problem := before_again.problem or after_again.problem:
        return problem
    if _fails(after):  # That is a difference even if the output, or the place that raises, is unsteady.
        lasts = _ending(before) == _ending(before_again) and _ending(after) == _ending(after_again)
    else:
        lasts = _same(before, before_again) and _same(after, after_again)
    return Difference(probe, before, after) if lasts else None


def _fails(run: ScriptRun) -> bool:
    return _ending(run) != "returns"


def _ending(run: ScriptRun) -> Literal["hangs", "raises", "returns"]:
    if run.output.problem:
        return "hangs"
    return "raises" if run.crash else "returns"


def _script(
    probe: ModelProbe, tree: str, timeout: float, config: SessionConfig, attempt: int = 0
) -> RunScript:
    unsealed = config.may_run_unsealed(probe)
    return RunScript(tree, probe.interpreter, probe.whole, probe.location.file, timeout, attempt, unsealed)


def _same(one: ScriptRun, other: ScriptRun) -> bool:
    if _ending(one) != _ending(other):
        return False
    if one.output.cut or other.output.cut:
        return one.output.digest == other.output.digest
    return alike(one, other)


def _from_the_difference(outputs: Sequence[str]) -> list[str]:
    shared = list(takewhile(lambda pair: pair[0] == pair[1], zip(*outputs, strict=False)))
    start = max(0, len(shared) - 80)
    lead = "…" if start else ""
    return [lead + clip(output[start:], 240) or "nothing" for output in outputs]
