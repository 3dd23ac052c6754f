"""The outline as one page that needs no other file, with its pictures."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from witness.core.pages import PNG_SIGNATURE
from witness.core.text import some
from witness.core.verdicts import Run
from witness.report.blocks import (
    Block,
    Card,
    Code,
    Entry,
    Facts,
    Fold,
    Item,
    Items,
    Paragraph,
    Pictures,
    Quote,
    Span,
    Table,
)
from witness.report.outline import outline_of
from witness.report.wording import capitalised, visible

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_CAPTIONS = {"base": "before the change", "change": "with the change"}
_PICTURE_NAME = re.compile(r"[\da-f]{20}\.png")


def render(run: Run) -> str:
    outline = outline_of(run)
    style = Path(__file__).with_name("html.css").read_text(encoding="utf-8")
    lines = [
        "<!doctype html>",
        '<html lang="en">',
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>witness: {outline.headline}</title>",
        f"<style>\n{style}</style>",
        f'<header><h1 class="{outline.verdict}">witness: {outline.headline}</h1>',
        f"<p>{capitalised(outline.tally)}. {_message(outline.reason)}</p></header>",
    ]
    for section in outline.sections:
        lines += [f"<section><h2>{section.title}</h2><div>", *_blocks(section.blocks), "</div></section>"]
    return "\n".join([*lines, "</html>"]) + "\n"


def _blocks(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph(spans):
                yield f"<p>{_spans(spans)}</p>"
            case Quote(words):
                yield f"<blockquote>{_text(words)}</blockquote>"
            case Code(content, _):
                yield f"<pre>{_text(content)}</pre>"
            case Facts(pairs):
                yield "<dl>" + "".join(_fact(name, spans) for name, spans in pairs) + "</dl>"
            case Card(label, verdict, name, says, inner):
                title = f'<b class="{verdict or "plain"}">{capitalised(label)}</b> <code>{_text(name)}</code>'
                yield f"<article><h3>{title} {_text(says)}</h3>"
                yield from _blocks(inner)
                yield "</article>"
            case Items(items):
                yield "<ul>" + "".join(map(_item, items)) + "</ul>"
            case Pictures():
                yield from _pictures(block)
            case Table(entries):
                yield "<table><tr><th>Claim<th>Verdict<th>Evidence<th>Seen"
                yield from map(_entry, entries)
                yield "</table>"
            case Fold(summary, inner, _):
                yield f"<details><summary>{_text(summary)}</summary>"
                yield from _blocks(inner)
                yield "</details>"


def _spans(spans: Sequence[Span]) -> str:
    return " ".join(_span(span) for span in spans if span.text.strip())


def _span(span: Span) -> str:
    if span.kind == "code":
        return f"<code>{_text(span.text)}</code>"
    if span.kind == "warning":
        return f'<span class="unverified">{_text(span.text)}</span>'
    return _message(span.text) if span.kind == "message" else _text(span.text)


def _fact(name: str, spans: Sequence[Span]) -> str:
    value = _spans(spans)
    return f"<dt>{name}</dt><dd>{value}</dd>" if value else ""


def _item(item: Item) -> str:
    label = f"<b>{capitalised(item.label)}:</b> " if item.label else ""
    place = f" <code>{_text(item.place)}</code>" if item.place else ""
    return f"<li>{label}{_message(item.text)}{place}"


def _entry(entry: Entry) -> str:
    verdict = f'<b class="{entry.verdict}">{entry.label}</b>'
    if entry.caveat:
        verdict += f'<span class="unverified">, but {entry.caveat}</span>'
    claim = _spans([Span(entry.name, "code"), Span(entry.says)])
    evidence = _spans([Span(entry.evidence, "code")])
    return f"<tr><td>{claim}<td>{verdict}<td>{evidence}<td>{_message(entry.seen)}"


def _pictures(pictures: Pictures) -> Iterator[str]:
    first, *others = pictures.pages
    yield from _pair(first, pictures.pages[first])
    if others:
        yield f"<details><summary>Pictures of {_text(some(others))}</summary>"
        for page in others:
            yield from _pair(page, pictures.pages[page])
        yield "</details>"


def _pair(page: str, paths: Mapping[str, str]) -> Iterator[str]:
    yield '<div class="pair">'
    for tree, caption in _CAPTIONS.items():
        if tree in paths:
            title = _text(f"{page}, {caption}")
            image = _image(Path(paths[tree]), title)
            yield f"<figure><figcaption>{title}</figcaption><div>{image}</div></figure>"
    yield "</div>"


def _image(path: Path, title: str) -> str:
    """A report may come from another machine, so only a file of witness's own naming is read."""
    content = b""
    if _PICTURE_NAME.fullmatch(path.name) and path.is_file():
        content = path.read_bytes()
    if not content.startswith(PNG_SIGNATURE):
        return "<p>This picture is no longer kept.</p>"
    return f'<img alt="{title}" src="data:image/png;base64,{base64.b64encode(content).decode()}">'


def _message(text: str) -> str:
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", _text(text))


def _text(text: str) -> str:
    return escape(visible(text))
