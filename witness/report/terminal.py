"""The outline for a person or an agent at a terminal, and the writing of any styled lines."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TextIO

from witness.core.text import some
from witness.core.verdicts import Row, Run, Verdict
from witness.report.blocks import (
    Block,
    Card,
    Code,
    Entry,
    Facts,
    Fold,
    Items,
    Paragraph,
    Pictures,
    Quote,
    Span,
    Table,
)
from witness.report.outline import failure, outline_of
from witness.report.wording import NOT_CHECKED, one_line, subject_of, visible

if TYPE_CHECKING:
    from rich.text import Text

Line = list[tuple[str, str]]
"""Pieces of text, each with a rich style."""

STYLES = {Verdict.REFUTED: "bold red", Verdict.UNVERIFIED: "bold yellow", Verdict.CONFIRMED: "green"}
_MAX_LINES = 12
_MAX_PASTED = 41


def render(run: Run) -> str:
    return "".join(_plain(line) for line in lines(run))


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def write(content: Iterable[Line], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if not is_terminal(stream) or os.environ.get("NO_COLOR"):
        stream.writelines(map(_plain, content))
        stream.flush()
        return
    from rich.console import Console

    console = Console(file=stream, soft_wrap=True)
    for line in content:
        console.print(styled(line))


def styled(line: Line) -> "Text":
    from rich.text import Text

    return Text.assemble(*((visible(text), style) for text, style in line))


def lines(run: Run) -> Iterator[Line]:
    """The result comes last, next to the prompt. Sections need no titles, as each line has a label."""
    outline = outline_of(run)
    base = run.base[:7] if run.base else "an empty base"
    if run.trunk:
        base += f" ({run.trunk})"
    yield [("witness", "bold"), (f": {subject_of(run)}, tree {run.tree[:7]}, against {one_line(base)}", "")]
    yield []
    for section in outline.sections:
        content = list(_blocks(section.blocks))
        yield from content
        if content and content[-1]:
            yield []
    cost = f"reused from run {run.id}" if run.reused else f"{run.seconds:.1f} s"
    style = f"bold {STYLES[outline.verdict]}"
    yield [(outline.headline, style), (f": {outline.tally}", ""), (f" ({cost})", "dim")]
    if outline.reason:
        yield [(outline.reason, "")]


def blocking(row: Row) -> Iterator[Line]:
    return _blocks([failure(row, row.id)])


def warning_lines(warnings: Sequence[str]) -> Iterator[Line]:
    return ([("warning", "yellow"), (f"  {one_line(warning)}", "")] for warning in warnings)


def _plain(line: Line) -> str:
    return visible("".join(text for text, _ in line)) + "\n"


def _blocks(blocks: Sequence[Block]) -> Iterator[Line]:
    for block in blocks:
        match block:
            case Paragraph(spans):
                style = "yellow" if spans[0].kind == "warning" else ""
                yield [(one_line(_joined(spans)), style)]
            case Code(content, "yaml"):
                yield from _to_paste(content)
            case Quote(content) | Code(content, _):
                yield from ([("  | ", "dim"), (line, "")] for line in content.split("\n"))
            case Facts(pairs):
                for name, spans in pairs:
                    yield from _fact(name, _joined(spans))
            case Card(label, verdict, name, says, inner):
                yield _title(
                    label if label == NOT_CHECKED or not verdict else label.upper(), verdict, name, says
                )
                yield from _blocks(inner)
                yield []
            case Items(items):
                for label, text, place in items:
                    where = f"  ({one_line(place)})" if place else ""
                    yield [(label, "cyan"), (f"  {one_line(text)}", ""), (where, "dim")]
            case Pictures(pages):
                names = one_line(some(list(pages)))
                yield from _fact("pictures", f"of {names}, in: witness show --format html")
            case Table(entries):
                for entry in entries:
                    yield from _entry(entry)
            case Fold(_, _, brief):
                yield from _blocks(brief)


def _joined(spans: Sequence[Span]) -> str:
    return "  ".join(span.text for span in spans if span.text)


def _title(label: str, verdict: Verdict | None, name: str, says: str) -> Line:
    style = STYLES[verdict] if verdict else "cyan"
    return [(label, style), (f"  {one_line(name)}", "bold"), (f"  {one_line(says)}".rstrip(), "")]


def _entry(entry: Entry) -> Iterator[Line]:
    """A row that blocks stands above already."""
    if entry.verdict is not Verdict.CONFIRMED:
        return
    seen = f"  ({entry.seen})" if entry.seen else ""
    yield [*_title(entry.label, entry.verdict, entry.name, entry.says), (seen, "dim")]
    yield from _fact("evidence", entry.evidence)
    if entry.caveat:
        yield [(f"  {'but':<10}{entry.caveat}", "yellow")]


def _to_paste(content: str) -> Iterator[Line]:
    pasted = content.splitlines()
    yield from ([(line, "cyan")] for line in pasted[:_MAX_PASTED])  # Unindented, so that it pastes.
    if len(pasted) > _MAX_PASTED:
        yield [("  # The rest is in WITNESS.md.", "dim")]


def _fact(name: str, text: str) -> Iterator[Line]:
    """Further lines get a margin, so that no text of the user's can start a line and pass for ours."""
    first, *rest = text.strip().split("\n")
    if not first:
        return
    if name == "Where":
        yield [(f"  {one_line(text)}", "cyan")]
        return
    yield [(f"  {name.lower():<10}", "dim"), (first, "")]
    for line in rest[:_MAX_LINES]:
        yield [(f"  {'':<8}| ", "dim"), (line, "")]
    if len(rest) > _MAX_LINES:
        yield [(f"  {'':<8}| … {len(rest) - _MAX_LINES} more lines", "dim")]
