"""The outline as Markdown, for WITNESS.md, a step's summary and a pull request's comment."""

from collections.abc import Iterator, Sequence
from html import escape

from witness.core.text import some
from witness.core.verdicts import Run, Verdict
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
    Span,
    Table,
)
from witness.report.markdown_text import code, fenced, prose, quotation, text
from witness.report.outline import outline_of
from witness.report.wording import capitalised, one_line

MARK = "<!-- Written by witness. This is output, not authority: editing it changes nothing. -->"


def render(run: Run) -> str:
    return document(outline_of(run))


def document(outline: Outline) -> str:
    summary = f"{capitalised(outline.tally)}. {prose(outline.reason)}".strip()
    parts = [MARK, f"# witness: {outline.headline}", summary]
    for section in outline.sections:
        parts.append(f"## {section.title}")
        parts += _blocks(section.blocks)
    return "\n\n".join(filter(None, parts)) + "\n"


def without_result(why: str) -> str:
    return f"{MARK}\n\n# witness: no result\n\n{prose(why)}\n"


def _blocks(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph(spans):
                yield _spans(spans)
            case Quote(words):
                yield quotation(words)
            case Code(content, language):
                yield fenced(content, language)
            case Facts(pairs):
                yield "\n".join(filter(None, (_fact(name, spans) for name, spans in pairs)))
            case Card(label, _, name, says, inner):
                yield f"**{capitalised(label)}** {code(name)} {text(says)}".rstrip()
                yield from _blocks(inner)
            case Items(items):
                yield "\n".join(map(_item, items))
            case Pictures(pages):
                yield f"For pictures of {some(list(map(code, pages)))}: `witness show --format html`"
            case Table(entries):
                header = ["| Claim | Verdict | Evidence | Seen |", "|---|---|---|---|"]
                yield "\n".join([*header, *map(_entry, entries)])
            case Fold(summary, inner, _):
                yield f"<details><summary>{escape(one_line(summary))}</summary>"
                yield from _blocks(inner)
                yield "</details>"


def _spans(spans: Sequence[Span]) -> str:
    return " ".join(_span(span) for span in spans if span.text.strip())


def _span(span: Span) -> str:
    if span.kind == "code":
        return code(span.text)
    if span.kind == "warning":
        return f"**{text(span.text)}**"
    return prose(span.text) if span.kind == "message" else text(span.text)


def _fact(name: str, spans: Sequence[Span]) -> str:
    """A message's further lines become a list under it."""
    if len(spans) == 1 and spans[0].kind == "message":
        lines = [prose(line) for line in spans[0].text.split("\n") if line.strip()]
        value = "\n  - ".join(lines)
    else:
        value = _spans(spans)
    return f"- {name}: {value}" if value else ""


def _item(item: Item) -> str:
    label = f"**{capitalised(item.label)}:** " if item.label else ""
    place = f" ({code(item.place)})" if item.place else ""
    return f"- {label}{prose(item.text)}{place}"


def _entry(entry: Entry) -> str:
    verdict = entry.label if entry.verdict is Verdict.CONFIRMED else f"**{entry.label}**"
    if entry.caveat:
        verdict += f", **but** {entry.caveat}"
    evidence = code(entry.evidence, in_table=True) if entry.evidence else ""
    claim = f"{code(entry.name, in_table=True)} {text(entry.says)}"
    return f"| {claim} | {verdict} | {evidence} | {prose(entry.seen, in_table=True)} |"
