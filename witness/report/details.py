"""The end of the outline: outputs, scripts and all else that is folded below the verdicts."""

from collections.abc import Iterator, Mapping, Sequence

from witness.core.model_probes import PROSE, ModelProbe
from witness.core.text import count, some
from witness.core.traces import ChangedFunction, RunBy
from witness.core.verdicts import Finding, Row, Run
from witness.report.blocks import Block, Card, Code, Facts, Fold, Item, Items, Paragraph, Span, facts
from witness.report.wording import (
    MAX_LISTED,
    STRENGTHS,
    bill,
    one_line,
    reuse,
    shortened,
    subject_of,
    verdict_of,
)

_MOST_FUNCTIONS = 5 * MAX_LISTED
_LAST_LINES = 12
_LANGUAGES = {"python": "python", "node": "js", "bash": "sh", "browser": "python"}
_RUN_BY = {
    RunBy.NOTHING: "nothing",
    RunBy.NO_TEST: "no test, though a model's probes may have",
    RunBy.SUITE: "only the suite",
    RunBy.TESTS: "the suite or a claim's tests",
    RunBy.CLAIM: "a claim's evidence",
}


def folds(run: Run, names: Mapping[str, str]) -> Iterator[Fold]:
    yield from _outputs(run, names)
    if run.rows:
        yield Fold("Each claim in full", [_claim(row) for row in run.rows])
    probes = [probe for row in run.rows for probe in row.finding.probes]
    if probes:
        yield Fold(count(len(probes), "model-written probe"), list(_probes(probes)))
    if run.functions:
        yield _functions(run.functions)
    yield _about(run)


def further_failures(finding: Finding, most: int, rest_is: str) -> Iterator[tuple[str, list[Span]]]:
    for other in finding.more[:most]:
        place = f"({other.location}) " if other.location and (other.location.line or 1) > 1 else ""
        observed = shortened(one_line(other.observed), 300)
        yield "Also", [Span(other.test, "code"), Span(place + observed, "message")]
    if len(finding.more) > most:
        yield "Also", [Span(f"{len(finding.more) - most} more, {rest_is}")]


def _outputs(run: Run, names: Mapping[str, str]) -> Iterator[Fold]:
    """Yield each output once, as one broken app fails many claims with the same log."""
    by_output: dict[str, list[Row]] = {}
    for row in run.blocking:
        if row.finding.output.strip():
            by_output.setdefault(row.finding.output, []).append(row)
    for output, rows in by_output.items():
        noun = "Script" if rows[0].quote and not rows[0].finding.not_checked else "Output"
        summary = f"{noun} of {some([names[row.name] for row in rows])}"
        end = "\n".join(output.splitlines()[-_LAST_LINES:])
        yield Fold(summary, [Code(output)], brief=[Paragraph([Span(f"{summary}:")]), Code(end)])


def _claim(row: Row) -> Card:
    finding = row.finding
    strength = f"{finding.strength}: {STRENGTHS[finding.strength]}" if finding.strength else ""
    if strength and row.kind == "crawl":
        strength = f"{finding.strength}: some page differs from the base's"
    evidence = "" if row.kind == PROSE else row.evidence
    pairs = [
        ("Asked", [Span(row.quote)]),
        ("Evidence", [Span(evidence, "code"), Span("(marked unchanged)" if row.unchanged else "")]),
    ]
    seen = {
        "Expected": finding.expected,
        "Observed": finding.observed,
        "Before": finding.base,
        "Strength": strength,
    }
    pairs += [(label, [Span(shortened(text, 4000), "message")]) for label, text in seen.items()]
    pairs += further_failures(finding, 10 * MAX_LISTED, "in the JSON report")
    return Card(verdict_of(row), finding.verdict, row.name, row.says, [Facts(pairs)])


def _probes(probes: Sequence[ModelProbe]) -> Iterator[Block]:
    text = "A model wrote these, and witness ran and judged them. To commit one: `witness keep ID`."
    yield Paragraph([Span(text, "message")])
    for interpreter, prelude in dict.fromkeys((probe.interpreter, probe.prelude) for probe in probes):
        if prelude:
            yield Paragraph([Span(f"Each {interpreter} script starts with:")])
            yield Code(prelude, _LANGUAGES.get(interpreter, "text"))
    for probe in probes:
        pairs = [
            ("Claim", [Span(probe.claim)]),
            ("Where", [Span(str(probe.location), "code")]),
            ("Expected", [Span(probe.wanted)]),
            ("Second prediction", [Span(probe.second or "")]),
            ("Observed", [Span(probe.observed)]),
            ("Before", [Span(probe.base)]),
            ("Why", [Span(probe.why, "message")]),
        ]
        script = Code(probe.script, _LANGUAGES.get(probe.interpreter, "text"))
        yield Card(probe.outcome, None, probe.id, probe.scenario, [Facts(pairs), script])


def _functions(functions: Sequence[ChangedFunction]) -> Fold:
    listed = []
    for function in functions[:_MOST_FUNCTIONS]:
        claims = f": {', '.join(function.claims)}" if function.claims else ""
        text = f"`{function.name}` is run by {_RUN_BY[function.run_by]}{claims}"
        listed.append(Item("", text, str(function.location)))
    if len(functions) > _MOST_FUNCTIONS:
        listed.append(Item("", f"The JSON report lists {len(functions) - _MOST_FUNCTIONS} more."))
    brief = []
    for run_by in reversed(RunBy):
        names = [function.name for function in functions if function.run_by is run_by]
        if names:
            brief.append(Item("functions", f"run by {_RUN_BY[run_by]}: {some(names)}"))
    return Fold("Changed functions, and what ran them", [Items(listed)], brief=[Items(brief)])


def _about(run: Run) -> Fold:
    base = f"commit `{run.base}`" if run.base else "the empty tree"
    if run.trunk:
        base += f", from `{run.trunk}`"
    name = f"Run {run.id}" if run.id else "Unrecorded"
    about = {
        "Subject": f"tree `{run.tree}`, from {subject_of(run)}",
        "Base": base,
        name: f"at {run.started}, in the {run.profile} profile (isolation: {run.isolation})",
        "Model": "\n".join(map(bill, run.spent)),
        "Reused from earlier checks": reuse(run),
    }
    brief = []
    if not run.reused:
        brief += [Item("model", bill(usage)) for usage in run.spent]
    if run.reused_results and not run.reused:
        brief.append(Item("saved", f"{reuse(run)}, from earlier checks. --fresh runs them again."))
    return Fold("This run", [facts(about)], brief=[Items(brief)])
