"""What an outline is made of. Each renderer knows how to show these, and nothing of a run."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Union

from witness.core.verdicts import Verdict

Block = Union["Paragraph", "Quote", "Code", "Facts", "Card", "Items", "Pictures", "Table", "Fold"]


class Span(NamedTuple):
    text: str
    kind: Literal["text", "message", "code", "warning"] = "text"
    """A `message` is witness's own, and has names in backticks."""


class Paragraph(NamedTuple):
    spans: Sequence[Span]


class Quote(NamedTuple):
    text: str


class Code(NamedTuple):
    text: str
    language: str = "text"


class Facts(NamedTuple):
    """Named values. One that is empty is not shown."""

    pairs: Sequence[tuple[str, Sequence[Span]]]


class Card(NamedTuple):
    """A row, or a probe, with all that is said of it."""

    label: str
    verdict: Verdict | None
    name: str
    says: str
    blocks: Sequence[Block]


class Item(NamedTuple):
    label: str
    text: str
    place: str = ""


class Items(NamedTuple):
    items: Sequence[Item]


class Pictures(NamedTuple):
    pages: Mapping[str, Mapping[str, str]]
    """The files of each page, by tree: `base` or `change`."""


class Entry(NamedTuple):
    """A row of the verdict table."""

    label: str
    verdict: Verdict
    name: str
    says: str
    caveat: str
    evidence: str
    seen: str


class Table(NamedTuple):
    entries: Sequence[Entry]


class Fold(NamedTuple):
    """Blocks that are shown on a click."""

    summary: str
    blocks: Sequence[Block]
    brief: Sequence[Block] = ()
    """What a terminal shows in their place."""


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Outline(NamedTuple):
    headline: str
    verdict: Verdict
    """Gives the headline its colour."""
    tally: str
    reason: str
    sections: Sequence[Section]


def facts(values: Mapping[str, str]) -> Facts:
    """Return facts whose values are witness's own messages."""
    return Facts([(name, [Span(value, "message")]) for name, value in values.items() if value.strip()])
