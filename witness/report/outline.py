"""What a report says, and in which order. The terminal, Markdown and HTML all show this one outline."""

from collections import Counter
from collections.abc import Iterator, Sequence

from witness.core.model_probes import PROSE, Outcome
from witness.core.text import count, some
from witness.core.verdicts import Origin, Row, Run, Screenshot, Strength, Verdict
from witness.report import details
from witness.report.blocks import (
    Block,
    Card,
    Code,
    Entry,
    Facts,
    Fold,
    Item,
    Items,
    Outline,
    Paragraph,
    Pictures,
    Quote,
    Section,
    Span,
    Table,
    facts,
)
from witness.report.notes import merged
from witness.report.wording import (
    MAX_LISTED,
    NOT_CHECKED,
    STRENGTHS,
    advice,
    headline,
    is_only_not_checked,
    one_line,
    shortened,
    tally,
    verdict_of,
)

# How much the first screen holds. The rest is folded.
_MOST_CARDS = 3
_MOST_ITEMS = 6
_MOST_LINES = 3
_MOST_FURTHER_FAILURES = 5
_LONGEST_TEXT = 400
_LONGEST_REQUEST = 20_000

_UNCHECKED_REQUEST = "Only the claims were checked, and they may leave part of this request out."
_STAYS_BLOCKED = "Nothing failed, but the change stays blocked until the rest is checked."


def outline_of(run: Run) -> Outline:
    names = _short_names(run)
    failed = [row for row in run.blocking if not row.finding.not_checked]
    not_checked = [row for row in run.blocking if row.finding.not_checked]
    # One failure's pictures would push the next off the first screen.
    has_room = len(run.blocking) == 1
    failures = [failure(row, names[row.name], has_room) for row in failed]
    pictured = [row for row in run.rows if not (has_room and row in failed)]
    entries = [_entry(row, names[row.name], run) for row in run.rows]
    remarks = _remarks(run, names)
    parts: dict[str, Sequence[Block]] = {
        "Asked": list(_asked(run)),
        "Failed": _first_cards(failures),
        NOT_CHECKED: _first_cards(_not_checked(not_checked, names)),
        "To look at": [*_first_items(remarks), *_pictures_of(pictured, names)],
        "Verdicts": [Table(entries)] if entries else [],
        "Details": [*_in_full(run, remarks), *details.folds(run, names)],
    }
    sections = [Section(title, blocks) for title, blocks in parts.items() if blocks]
    if is_only_not_checked(run):
        reason = f"{_STAYS_BLOCKED} {run.reason}".strip()
        return Outline(headline(run), Verdict.UNVERIFIED, tally(run), reason, sections)
    verdict = Verdict.CONFIRMED if run.passed else Verdict.REFUTED
    return Outline(headline(run), verdict, tally(run), run.reason, sections)


def failure(row: Row, name: str, with_pictures: bool = True) -> Card:
    finding = row.finding
    step, paste = advice(finding)
    where = [Span(str(part), "code") for part in (finding.location, finding.test) if part]
    has_command = row.origin is Origin.CLAIM and row.kind != PROSE and not finding.test
    pairs = [
        ("Asked", [Span(shortened(one_line(row.quote), _LONGEST_TEXT))]),
        ("Where", where),
        ("Ran", [Span(shortened(row.evidence, _LONGEST_TEXT) if has_command else "", "code")]),
    ]
    seen = {"Expected": finding.expected, "Observed": finding.observed, "Before": finding.base}
    pairs += [(label, [Span(shortened(text, _LONGEST_TEXT), "message")]) for label, text in seen.items()]
    pairs += details.further_failures(finding, _MOST_FURTHER_FAILURES, "under Details in WITNESS.md")
    pairs.append(("Next", [Span(step, "message")]))
    blocks = [Facts(pairs), *_to_paste(paste)]
    if with_pictures:
        blocks += _pictures(finding.screenshots)
    return Card(verdict_of(row), finding.verdict, name, shortened(row.says, _LONGEST_TEXT), blocks)


def _to_paste(paste: str) -> list[Block]:
    if not paste:
        return []
    lines: list[Block] = [Code(paste, "yaml")]
    if paste.count("\n") < _MOST_ITEMS:
        return lines
    return [Fold("The lines to paste", lines, brief=lines)]


def _short_names(run: Run) -> dict[str, str]:
    """Return what to call each row: its id, with its task only if another row has that id too."""
    uses = Counter(row.id for row in run.rows)
    return {row.name: row.id if uses[row.id] == 1 else row.name for row in run.rows}


def _asked(run: Run) -> Iterator[Block]:
    for name, title in run.titles:
        if title.strip() and title != name:
            yield Paragraph([Span("Task"), Span(name, "code"), Span(title)])
    if not run.request:
        return
    yield Paragraph([Span(f"The request, from {run.request.source}:")])
    yield Quote(_start_of(run.request.text))
    if not run.request_checked:
        yield Paragraph([Span(_UNCHECKED_REQUEST, "warning")])


def _start_of(request: str) -> str:
    lines = [line for line in request.split("\n") if line.strip()]
    ellipsis = " …" if len(lines) > _MOST_LINES else ""
    return shortened("\n".join(lines[:_MOST_LINES]) + ellipsis, _LONGEST_TEXT)


def _in_full(run: Run, items: Sequence[Item]) -> Iterator[Fold]:
    """Yield what the first screen has cut short."""
    if run.request and _start_of(run.request.text).endswith("…"):
        yield Fold("The whole request", [Quote(shortened(run.request.text, _LONGEST_REQUEST))])
    if any(len(item.text) > _LONGEST_TEXT for item in items):
        yield Fold("The notes in full", [Items(items)])


def _first_cards(cards: Sequence[Card]) -> list[Block]:
    blocks: list[Block] = [*cards[:_MOST_CARDS]]
    rest = cards[_MOST_CARDS:]
    if rest:
        blocks.append(Fold(f"{len(rest)} more: {some([card.name for card in rest])}", rest, brief=rest))
    return blocks


def _not_checked(rows: Sequence[Row], names: dict[str, str]) -> list[Card]:
    """Return a card for each cause, however many rows it holds up."""
    by_cause: dict[tuple[str, str, str], list[Row]] = {}
    for row in rows:
        finding = row.finding
        by_cause.setdefault((finding.observed, finding.base, finding.next), []).append(row)
    cards = []
    for group in by_cause.values():
        first = group[0].finding
        remedy, paste = advice(first)
        why = shortened(first.observed, _LONGEST_TEXT)
        blocks: list[Block] = [facts({"Why": why, "Before": first.base, "Next": remedy})]
        blocks += _to_paste(paste)
        name = some([names[row.name] for row in group], 3)
        says = group[0].says if len(group) == 1 else ""
        cards.append(Card(NOT_CHECKED, Verdict.UNVERIFIED, name, says, blocks))
    return cards


def _remarks(run: Run, names: dict[str, str]) -> list[Item]:
    items = []
    for note in merged(run.notes):
        items.append(Item("suspicion" if note.suspicion else "note", note.text, note.place))
    items += _weak_confirmations(run, names)
    items += [Item("warning", warning) for warning in run.warnings]
    return items


def _first_items(items: Sequence[Item]) -> Iterator[Block]:
    short = [item._replace(text=shortened(item.text, _LONGEST_TEXT)) for item in items]
    if short:
        yield Items(short[:_MOST_ITEMS])
    rest = short[_MOST_ITEMS:]
    if rest:
        brief = rest[: 2 * MAX_LISTED]
        if brief != rest:
            brief.append(Item("and", f"{len(rest) - len(brief)} more, in WITNESS.md"))
        yield Fold(f"{len(rest)} more", [Items(rest)], brief=[Items(brief)])


def _pictures_of(rows: Sequence[Row], names: dict[str, str]) -> Iterator[Card]:
    for row in rows:
        pictures = _pictures(row.finding.screenshots)
        if pictures:
            label = "looks different" if row.kind == "crawl" and row.finding.confirmed else "pictures"
            yield Card(label, None, names[row.name], row.says, pictures)


def _weak_confirmations(run: Run, names: dict[str, str]) -> list[Item]:
    present = []
    unchanged = []
    for row in run.rows:
        if row.finding.strength is Strength.PRESENT:
            present.append(f"`{names[row.name]}`")
        elif row.finding.confirmed and row.unchanged and row.task:
            unchanged.append(f"`{names[row.name]}`")
    texts = {
        "The evidence of {} shows only that some text is there, and not that it works.": present,
        "The author marked {} as unchanged, so nothing had to fail without the change.": unchanged,
    }
    return [Item("weak", text.format(some(rows))) for text, rows in texts.items() if rows]


def _pictures(screenshots: Sequence[Screenshot]) -> list[Pictures]:
    pages: dict[str, dict[str, str]] = {}
    for shot in screenshots:
        pages.setdefault(shot.page, {})[shot.tree] = shot.path
    return [Pictures(pages)] if pages else []


def _entry(row: Row, name: str, run: Run) -> Entry:
    finding = row.finding
    has_evidence = row.origin is Origin.CLAIM and row.kind != PROSE
    evidence = shortened(one_line(row.evidence), 60) if has_evidence else ""
    says = shortened(one_line(row.says), 90)
    if not finding.confirmed:
        return Entry(verdict_of(row), finding.verdict, name, says, "", evidence, "see above")
    seen = shortened(one_line(finding.observed), 50)
    if row.kind == PROSE and finding.probes:
        matched = sum(probe.outcome is Outcome.MATCHED for probe in finding.probes)
        seen = f"{count(matched, 'model-written probe')} matched"
    return Entry(verdict_of(row), finding.verdict, name, says, _caveat(row, run), evidence, seen)


def _caveat(row: Row, run: Run) -> str:
    """Return why a confirmed row shows less than it may seem to, or an empty string."""
    strength = row.finding.strength
    if strength is Strength.PRESENT:
        return STRENGTHS[strength]
    if row.unchanged and row.task:
        return "it is marked unchanged"
    remarks = [*(note.text for note in run.notes), *run.warnings]
    if any(f"`{row.id}`" in text for text in remarks):
        return "see the remark on it above"
    return STRENGTHS[strength] if strength is Strength.HELD else ""
