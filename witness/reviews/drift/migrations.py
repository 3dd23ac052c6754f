"""A migration that was edited after it shipped, and a schema that changed without one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from witness.core.errors import Location
from witness.core.text import some
from witness.core.verdicts import Note
from witness.evidence import command_of
from witness.git.hunks import FileDiff
from witness.git.trees import Tree
from witness.reviews.audit.meaning import same_meaning
from witness.reviews.inputs import Inputs
from witness.reviews.plan import Plan
from witness.source.migrations import is_migration

_COMPARES_SCHEMAS = re.compile(r"makemigrations|alembic\b.* check|migrate diff|drizzle-kit")
_ORM_COLUMN = re.compile(
    r"(?m)^ +(\w+)(?::[^=\n]+)? *= *"
    r"((?:\w+\.)?(?:Column|mapped_column)|models\.(?:\w+Field|ForeignKey))\("
)
# To SQLAlchemy the annotation alone is a column.
_MAPPED = re.compile(r"(?m)^ +(\w+): Mapped\[[^=#\n]+\] *(?:#.*)?$")
_DRIZZLE_TABLE = re.compile(r"\b(?:pg|mysql|sqlite)Table\(")
_DRIZZLE_COLUMN = re.compile(
    r"(?m)^\s+(\w+): (?:t\.)?"
    r"(\w*(?:int|integer|serial|char|text)|boolean|timestamp|date\w*|uuid|jsonb?|real|numeric|decimal)\("
)
_PRISMA_MODEL = re.compile(r"(?ms)^model +(\w+) *\{(.*?)^\}")
_PRISMA_FIELD = re.compile(
    r"(?m)^\s*(\w+) +((?:String|Boolean|\w*Int|Float|Decimal|DateTime|Json|Bytes)\b\S*)"
)


def edited_migrations(inputs: Inputs, code: Sequence[FileDiff]) -> Iterator[Note]:
    paths = []
    for diff in code:
        if not is_migration(diff.path):
            continue
        before = inputs.base.skim(diff.path)
        after = inputs.subject.skim(diff.path)
        if before and after and not same_meaning(diff.path, before, after):
            paths.append(diff.path)
    if paths:
        text = (
            f"The trunk already has {some(paths)}, so a database that has run it will not get this edit. "
            "Put it back, and add a new migration."
        )
        yield Note("edited-migration", text, Location(paths[0]))


def missing_migration(inputs: Inputs, plan: Plan, code: Sequence[FileDiff]) -> Iterator[Note]:
    if any(is_migration(diff.path) for diff in code):
        return
    if any(_COMPARES_SCHEMAS.search(command_of(claim) or "") for claim in plan.claims):
        return
    # Counted over all files, so that moving a model changes nothing.
    before: Counter[tuple[str, str]] = Counter()
    after: Counter[tuple[str, str]] = Counter()
    paths = []
    for diff in code:
        old = _columns(inputs.base, diff.old_path)
        new = _columns(inputs.subject, diff.path)
        before += old
        after += new
        if old != new:
            paths.append(diff.path)
    names = sorted({name for name, _ in (before - after) + (after - before)})
    if names and any(map(is_migration, inputs.base.entries)):
        columns = some([f"`{name}`" for name in names])
        text = f"The schema changes ({columns}), and the change adds no migration. Generate one."
        yield Note("missing-migration", text, Location(paths[0]))


def _columns(tree: Tree, path: str) -> Counter[tuple[str, str]]:
    """Return the name and type of each column that a file declares."""
    if path.endswith(".py"):
        bare = [(name, "mapped_column") for name in _MAPPED.findall(tree.text(path))]
        return Counter([*_ORM_COLUMN.findall(tree.text(path)), *bare])
    if path.endswith((".ts", ".js")) and _DRIZZLE_TABLE.search(tree.text(path)):
        return Counter(_DRIZZLE_COLUMN.findall(tree.text(path)))
    columns: Counter[tuple[str, str]] = Counter()
    if path.endswith(".prisma"):
        for model, body in _PRISMA_MODEL.findall(tree.text(path)):
            columns.update((f"{model}.{name}", kind) for name, kind in _PRISMA_FIELD.findall(body))
    return columns
