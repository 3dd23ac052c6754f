"""Reading failures and skips for signs of an ignored file or a variable that the snapshot lacked.

Such a failure makes no sense in the work tree, so a warning names the cause. If the base fails that way too,
the test guards nothing, and its claim is not confirmed. A check lends nothing that the policy does not, so it
reads signs, and tries a weak one with made-up values. `project/trials/suites.py` tries the real ones.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from witness.core.claims import Claim
from witness.core.errors import Location
from witness.core.paths import HOME, POLICY, within
from witness.core.probes import TestResult
from witness.core.testids import file_of, selector_in
from witness.core.text import some
from witness.core.verdicts import Finding, Note, Row, Run, Verdict
from witness.evidence import kind_of
from witness.evidence.judging import Judging, observe
from witness.evidence.keeps.signatures import is_among
from witness.evidence.keeps.stages import compare
from witness.evidence.shared_runs import SharedRuns, in_company
from witness.observe import lacking
from witness.observe.environment import dotenv_values
from witness.reviews import fenced
from witness.reviews.inputs import Inputs
from witness.reviews.review import Case, Found, Review
from witness.source.files import is_source
from witness.source.locations import mentions_in

_MISSES = re.compile(
    r"(?i)no module named|cannot import|no such file|can(no|')t (find|open)|not found|resolve"
)
_STACK_FRAME = re.compile(r"(?m)\bat [^\n]*:\d+:\d+\)? *$")
_LOADED_UNNAMED = (".env", ".env.local", ".env.test", ".flaskenv")
_READ_VARIABLE = re.compile(
    r"""\b(?:environ(?:\.get)?|[gG]etenv|LookupEnv|env::var|env|ENV)[\[(.]["']?(\w+)"""
)
# Programs read these to suit the person's terminal, and work without them.
_OF_THE_TERMINAL = re.compile(r"\w*(TERM|COLOR|PAGER|EDITOR)\w*|LESS|VISUAL|BROWSER|DISPLAY|COLUMNS|LINES")
_IMPORT = re.compile(r"(?m)^.*\b(?:import|require|from)\b.*$")
_NO_VALUE = re.compile(r"\b(None|NoneType|undefined|KeyError)\b")
_SWITCH = re.compile(r"(?i)\d{1,2}|true|false|yes|no|on|off")
_MAX_SOURCES = 20


def _run(case: Case) -> Judging[Found]:
    claims = {(claim.task, claim.id): claim for claim in case.plan.claims}
    rows = []
    for row in case.rows:
        claim = claims.get((row.task, row.id))
        finding = None
        if claim and not row.finding.confirmed:
            complaints = [row.finding.observed, *row.finding.output.splitlines()]
            finding = fenced.explained(row.finding, complaints, case.observer.runtime.fence)
        elif claim and kind_of(claim).runs_base_tests:
            finding = yield from _if_unguarded(row.finding, claim, case)
        if finding:
            rows.append(replace(row, finding=finding))
    return Found(rows=rows)


# In CI, the files and variables are the job's, and not a developer's.
REVIEW = Review(is_due=lambda case: not case.inputs.run_context.ci, run=_run)


def _if_unguarded(holding: Finding, claim: Claim, case: Case) -> Judging[Finding | None]:
    """Return the finding as not checked, if it excused a failure or a skip which is only the snapshot's."""
    given = yield from in_company(claim, case.plan.judge_input)
    for suite, ids in given.suites_of(claim).items():
        runs = SharedRuns.of(claim, given, suite)
        current = yield from observe(runs.probe(given.subject))
        if len(current.passed) == len(current.results):
            continue
        found = yield from compare(runs)
        for idle, skips in ((found.old_failures, False), (found.always_skipped, True)):
            results = [found.current.results[id] for id in sorted(idle) if not ids or selector_in(ids, id)]
            complaints = [result.observed for result in results]
            finding = fenced.explained(holding, complaints, case.observer.runtime.fence, skips)
            if results and not finding:
                finding = yield from _if_lacking(holding, results, runs, case.inputs)
            if finding:
                return replace(finding, location=results[0].location)
    return None


def _if_lacking(
    holding: Finding, idle: Sequence[TestResult], runs: SharedRuns, inputs: Inputs
) -> Judging[Finding | None]:
    """The tests all fail on both trees, or all skip."""
    notes = [Note("old-failure", one.observed, one.location or Location(file_of(one.id))) for one in idle]
    signs = _Signs(inputs, [], notes)
    paths, variables = signs.paths(), signs.variables()
    if not (paths or variables):
        return None
    values = signs.made_up_values()
    advice = f"add {lacking.as_lines(lacking.lending(inputs.subject, inputs.policy, paths, variables))}"
    skips = idle[0].outcome == "skipped"
    if skips and values:
        is_lacking = yield from _run_with(values, idle, runs)
        advice += " (or, to let them skip, an empty value under `env`)"
    else:
        is_lacking = signs.are_plain() or (not skips and (yield from _depend_on(values, idle, runs)))
    if not is_lacking:
        return None
    return replace(
        holding,
        verdict=Verdict.UNVERIFIED,
        observed=f"tests that use your {some([*paths, *variables])} {'skip' if skips else 'fail'} on the "
        "base too, since a snapshot lacks it. So nothing guards their code",
        next=f"{advice} to {POLICY}, and commit that by itself",
        not_checked=True,
    )


def _run_with(values: dict[str, str], skipped: Sequence[TestResult], runs: SharedRuns) -> Judging[bool]:
    """Whether any of these tests runs once the variables are set."""
    probe = runs.probe(runs.inputs.subject, [result.id for result in skipped])
    run = yield from observe(replace(probe, variables=tuple(values.items())))
    ids = [result.id for result in skipped]
    return any(selector_in(ids, id) for id in run.passed | run.failed)


def _depend_on(values: dict[str, str], failures: Sequence[TestResult], runs: SharedRuns) -> Judging[bool]:
    """Whether any of these tests fares otherwise once the variables are set."""
    probe = runs.probe(runs.inputs.subject, [failure.id for failure in failures])
    with_values = yield from observe(replace(probe, variables=tuple(values.items()), afresh=True))
    for failure in failures:
        if failure.id not in with_values.failed:
            return True
        again = with_values.results[failure.id]
        if again.location != failure.location:
            return True
        if is_among(again, [failure], {}):
            continue
        without = yield from observe(replace(probe, attempt=1))  # Its message may hold random values.
        if not is_among(again, [failure, without.results.get(failure.id, failure)], {}):
            return True
    return False


def absence_warnings(inputs: Inputs, run: Run) -> Iterator[str]:
    """Yield a warning for each kind of thing that evidence seems to have missed."""
    subject, policy = inputs.subject, inputs.policy
    # The rows that witness adds itself run nothing.
    signs = _Signs(inputs, [row for row in run.blocking if row.fingerprint], run.notes)
    if run.rows:
        yield from lacking.packages_left_out(subject, policy, failed=bool(signs.complaints))
    if not signs.complaints:
        return
    for hidden in signs.hidden_sources():
        yield f"{hidden}, so no clone has it: {lacking.SOURCE_REMEDY}."
    if paths := signs.paths(or_named=True):
        line = lacking.as_lines(lacking.lending(subject, policy, paths))
        yield f"git ignores {some(paths)}, so evidence did not see it. Add to the policy: {line}"
    if variables := signs.variables():
        line = lacking.as_lines(lacking.lending(subject, policy, (), variables))
        yield f"Evidence did not get your {some(variables)}. If the tests need it, add to the policy: {line}"


class _Signs:
    """What failed evidence said, old failures included, and the code in which it failed."""

    def __init__(self, inputs: Inputs, failed: Sequence[Row], notes: Sequence[Note]) -> None:
        self._inputs = inputs
        texts = [note.text for note in _old_failures(notes)]
        locations = [note.location for note in _old_failures(notes)]
        for row in failed:
            texts += [row.finding.observed, row.finding.output]
            texts += [failure.observed for failure in row.finding.more]
            locations.append(row.finding.location)
        self.complaints = "\n".join(texts).replace(f"{inputs.repo.root}/", "").strip()
        self._words = set(re.findall(r"\w+", self.complaints))
        lines = _STACK_FRAME.sub("", self.complaints).splitlines()
        self._misses = "\n".join(filter(_MISSES.search, lines))
        self._files = [location.file for location in locations if location]
        self._files += [mention.path for mention in mentions_in(self.complaints)]

    def hidden_sources(self) -> Iterator[str]:
        names = set(re.findall(r"[\w-]+", self._misses))
        for path in self._ignored:
            is_missed = PurePosixPath(path).name.lstrip(".").partition(".")[0] in names
            if is_missed and (hidden := lacking.hidden_source(self._inputs.repo, path)):
                yield hidden

    def paths(self, or_named: bool = False) -> list[str]:
        """Return the ignored paths that were missed, and are no source.

        With `or_named`, it is enough that the failing code names one.
        """
        repo = self._inputs.repo
        missed = []
        for path in self._ignored:
            file = repo.root / path
            if self._is_missed(file) or (or_named and _quoted(file.name).search(self._source)):
                missed.append(path)
        return [path for path in missed if not lacking.hidden_source(repo, path)]

    def variables(self) -> list[str]:
        if self._inputs.run_context.ci:  # Its variables are the job's secrets.
            return []
        named = self._words.union(_READ_VARIABLE.findall(self._source))
        variables = []
        for name in lacking.unpassed_variables(self._inputs.policy):
            if name in named and name.isupper() and not _OF_THE_TERMINAL.fullmatch(name):
                variables.append(name)
        return variables

    def are_plain(self) -> bool:
        """Whether a failure names what was missed, or got no value from code that names a missed file."""
        files = [PurePosixPath(path).name for path in self.paths()]
        if any(name in self.complaints for name in (*files, *self.variables())):
            return True
        is_read = any(_quoted(name).search(self._source) for name in files)
        return is_read and bool(_NO_VALUE.search(self.complaints))

    def made_up_values(self) -> dict[str, str]:
        """Return a value for each variable that may be missed. Only a switch or a small number is real."""
        policy = self._inputs.policy
        real = {name: os.environ[name] for name in self.variables()}
        for path in self.paths():
            real |= dotenv_values(self._inputs.repo.root / path)
        values = {}
        for name, value in real.items():
            if name not in policy.env:
                values[name] = value if _SWITCH.fullmatch(value) else "made-up.invalid"
        return values

    def _is_missed(self, file: Path) -> bool:
        keys = dotenv_values(file).keys() - self._inputs.policy.env.keys()
        quoted = _quoted(file.name)
        if quoted.search(self.complaints):
            return True
        if re.search(rf"(?<![\w.-]){re.escape(file.name)}(?![\w.-])", self._misses):
            return True
        if keys and quoted.search(self._source):
            return True
        named = self._words.union(_READ_VARIABLE.findall(self._source))
        return file.name in _LOADED_UNNAMED and bool(keys & named)

    @cached_property
    def _ignored(self) -> list[str]:
        return lacking.unborrowed_paths(self._inputs.subject, self._inputs.policy)

    @cached_property
    def _source(self) -> str:
        """The text of the files in which evidence failed, and of the modules that they import."""
        subject = self._inputs.subject
        own = [path for path in dict.fromkeys(self._files) if not within(path, HOME)]
        text = "\n".join(map(subject.text, own[:_MAX_SOURCES]))
        imported = set(re.findall(r"[\w-]+", "\n".join(_IMPORT.findall(text))))
        modules = [
            path for path in subject.entries if is_source(path) and PurePosixPath(path).stem in imported
        ]
        return "\n".join([text, *map(subject.text, modules[:_MAX_SOURCES])])


def _quoted(name: str) -> re.Pattern[str]:
    return re.compile(rf"""["'`](\S*/)?{re.escape(name)}["'`/]""")


def _old_failures(notes: Sequence[Note]) -> list[Note]:
    return [note for note in notes if note.id == "old-failure"]
