"""Masking observations as they are captured, so that no judge, report or display gets a secret.

Masking must not change a verdict. So an `Output` keeps its original for comparisons, and what judges
take names from (test ids and errors) keeps any text that the repository itself contains.
What only looks like a secret, and is in the repository, is a test's own value and stays in reports.
Colour codes go first, as one may stand in the middle of a secret.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from witness.core.masking import MASK, Masker, mask_shapes
from witness.core.probes import Output, Problem, RunTests, ScriptRun, TestResult, TestRun
from witness.core.secret_shapes import shaped_spans
from witness.core.text import without_colour
from witness.observe.secrets import Secrets

_MAX_LOOK_UPS = 20


class ObservationMasker:
    def __init__(self, secrets: Secrets, is_public: Callable[[str], bool]) -> None:
        self._masker = Masker(secrets.certain)
        self._possible = Masker(secrets.possible)
        self._is_public = cache(is_public)
        self._looked_up: set[str] = set()
        # Each has a mask of its own, or two tests with a secret in their ids would become one.
        self._id_masks = {form: f"{MASK}{number}{MASK}" for number, form in enumerate(self._masker.forms)}

    def text(self, text: str) -> str:
        return mask_shapes(self._without_values(text), self._is_fixture)

    def private_text(self, text: str) -> str:
        """Return the text with only those secrets masked that the repository does not contain."""
        return mask_shapes(self._without_private_values(text), self._is_fixture)

    def answer(self, text: str) -> str:
        """Return a model's answer without known values. A probe may well make a token up."""
        return self._masker.mask_values(without_colour(text), self._is_public)

    def for_model(self, text: str) -> str:
        """Return the text without any secret, even one that is committed. A committed plain word is none."""
        text = self._masker.mask_values(text, lambda value: value.isalpha() and self._is_public(value))
        return mask_shapes(text)

    def secrets_in(self, text: str) -> set[str]:
        """Return the secrets in a text, even if they are committed. A plain word is none."""
        found = {text[start:end] for start, end in shaped_spans(text)}
        found.update(form for form in self._masker.forms if form in text)
        return {secret for secret in found if not secret.isalpha()}

    def output(self, output: Output) -> Output:
        return self._output(output, self.text)

    def script(self, run: ScriptRun) -> ScriptRun:
        """A model is shown what its scripts print."""
        output = self._output(run.output, lambda text: mask_shapes(self._without_values(text)))
        crash = run.crash
        if crash:
            crash = replace(crash, error=mask_shapes(self._without_private_values(crash.error)))
        return replace(run, output=output, crash=crash, problem=self.problem(run.problem))

    def tests(self, run: TestRun) -> TestRun:
        return replace(
            run,
            results={self._id(id): self._result(result) for id, result in run.results.items()},
            problem=self.problem(run.problem),
            died_in=run.died_in and self._id(run.died_in),
            unselected=tuple(map(self._id, run.unselected)),
            output=self.text(run.output),
        )

    def problem(self, problem: Problem | None) -> Problem | None:
        return problem and replace(problem, cause=self.text(problem.cause))

    def with_real_ids(self, probe: RunTests) -> RunTests:
        """Return the probe with the ids that the runner knows. Judges only have the masked ones."""
        named = tuple(map(self._real_id, probe.named))
        only = probe.only and tuple(map(self._real_id, probe.only))
        return replace(probe, named=named, only=only)

    def _output(self, output: Output, mask: Callable[[str], str]) -> Output:
        masked = replace(
            output,
            stdout=mask(output.stdout),
            stderr=mask(output.stderr),
            problem=self.problem(output.problem),
            missing_tool=output.missing_tool and mask(output.missing_tool),
        )
        return output if masked == output else replace(masked, original=output)

    def _without_values(self, text: str) -> str:
        return self._possible.mask_values(self._masker.mask_values(without_colour(text)), self._is_public)

    def _without_private_values(self, text: str) -> str:
        return self._possible.mask_values(self.answer(text), self._is_public)

    def _is_fixture(self, shaped: str) -> bool:
        """Each look-up searches the repository, and a log may have thousands of fresh tokens."""
        if len(self._looked_up) < _MAX_LOOK_UPS:
            self._looked_up.add(shaped)
        return shaped in self._looked_up and self._is_public(shaped)

    def _result(self, result: TestResult) -> TestResult:
        id = self._id(result.id)
        if id == result.id and not (result.expected or result.observed or result.error):
            return result  # Most tests pass, and copying each result of a large suite takes time.
        return replace(
            result,
            id=id,
            expected=self.text(result.expected),
            observed=self.text(result.observed),
            error=self.private_text(result.error),
        )

    def _id(self, id: str) -> str:
        for form, mask in self._id_masks.items():
            if form in id and not self._is_public(form):
                id = id.replace(form, mask)
        return id

    def _real_id(self, id: str) -> str:
        for form, mask in self._id_masks.items():
            id = id.replace(mask, form)
        return id
