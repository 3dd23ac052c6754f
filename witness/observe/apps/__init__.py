"""Finding a repository's apps, their database and their migrations, from its files alone.

A finder only proposes: `trials/app.py` starts what it finds, and keeps what works.
To add one, write a function like those below, and list it.
"""

from collections.abc import Callable, Iterator

from witness.git.trees import Tree
from witness.observe.apps import declared, javascript, python
from witness.observe.apps.app import App, Migrations

Finder = Callable[[Tree], Iterator[App]]

FINDERS: tuple[tuple[Finder, ...], ...] = (
    # Front ends come last, since the browser goes to the last service.
    (python.django, python.fastapi, python.flask, javascript.express, javascript.next_js, javascript.vite),
    (declared.claude_launch,),
    (declared.procfile,),
    (declared.playwright,),
    (declared.compose,),
)
"""The apps of one row run together. A row is tried only if nothing of those above it starts."""

MIGRATION_FINDERS: tuple[Callable[[Tree], Iterator[Migrations]], ...] = (
    python.django_migrations,
    python.alembic,
    javascript.prisma,
    javascript.drizzle,
)

LAST_RESORTS: tuple[Callable[[Tree], Iterator[Migrations]], ...] = (
    declared.procfile_release,
    python.flask_init_db,
)
"""These count only where no other migrations were found, which they would run again or undo."""
