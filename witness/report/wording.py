"""Sentences that more than one format uses, and making any text safe to show."""

import re
from collections import Counter

from witness.core.change import Change
from witness.core.model_probes import Usage
from witness.core.text import count
from witness.core.verdicts import Finding, Row, Run, Strength
from witness.report.notes import merged

# Controls, text-direction overrides, line separators, and the bytes of names that are not UTF-8.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SUBJECTS = {"staged": "the staged change", "worktree": "the work tree", "commit": "a commit"}

MAX_LISTED = 10
NOT_CHECKED = "NOT checked"
_LONGEST_WORD_DROPPED = 12
STRENGTHS = {
    Strength.CHANGED: "it fails without the change, and holds with it",
    Strength.HELD: "it shows no difference from the old code",
    Strength.PRESENT: "it shows only that some text is there",
}


def visible(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\t", "    "))


def one_line(text: str) -> str:
    return visible(re.sub(r"\s*\n\s*", " ", text.strip()))


def subject_of(run: Run | Change) -> str:
    return _SUBJECTS[run.kind]


def shortened(text: str, most: int) -> str:
    """Return at most this many characters. Unlike `clip` it adds no count, so it suits a table."""
    text = text.strip()
    if len(text) <= most:
        return text
    kept = text[: most - 1]
    whole_words = text[:most].rpartition(" ")[0]
    if len(kept) - len(whole_words) <= _LONGEST_WORD_DROPPED:
        kept = whole_words or kept
    return f"{kept.rstrip()}…"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def verdict_of(row: Row) -> str:
    return NOT_CHECKED if row.finding.not_checked else row.finding.verdict.value


def tally(run: Run) -> str:
    verdicts = Counter(map(verdict_of, run.rows))
    parts = [f"{number} {verdict}" for verdict, number in verdicts.items()]
    if run.notes:
        parts.append(count(len(merged(run.notes)), "note"))
    return ", ".join(parts) or "no claims"


def is_only_not_checked(run: Run) -> bool:
    return bool(run.blocking) and all(row.finding.not_checked for row in run.blocking)


def headline(run: Run) -> str:
    if is_only_not_checked(run):
        return NOT_CHECKED
    return "passed a partial run, which is no approval" if run.partial and run.passed else run.result.value


def reuse(run: Run) -> str:
    """Return what a run took from earlier checks, as in "2 test runs on the base"."""
    nouns = {"tests": "test run", "command": "command", "crawl": "crawl", "probe": "probe"}
    numbers = Counter((result.code, nouns[result.kind]) for result in run.reused_results)
    parts = [f"{count(number, noun)} on the {code}" for (code, noun), number in sorted(numbers.items())]
    return ", ".join(parts)


def bill(usage: Usage) -> str:
    tokens = f"{usage.input_tokens or 0:,} tokens in, {usage.output_tokens or 0:,} out"
    parts = [
        count(usage.calls, "call"),
        tokens if usage.input_tokens is not None else "tokens not reported",
        f"${usage.cost:.4f}" if usage.cost is not None else "cost not reported",
    ]
    return one_line(usage.backend + (f" ({usage.model})" if usage.model else "") + f": {', '.join(parts)}")


def advice(finding: Finding) -> tuple[str, str]:
    """The next step, and the lines to paste."""
    step, _, paste = finding.next.partition("\n")
    return step, paste
