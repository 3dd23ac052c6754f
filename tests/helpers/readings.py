"""A change held in memory: suspicions read files and run nothing."""

import re

from witness.core.claims import Policy
from witness.reviews.suspicion import suspicions
from witness.reviews.suspicion.reading import Reading


class Files(dict):
    def skim(self, path):
        content = self.get(path)
        return content.encode() if isinstance(content, str) else content

    def search(self, patterns):
        return [path for path in self if re.search("|".join(patterns).encode(), self.skim(path) or b"")]


def notes(before, edits, retired=(), **policy):
    """In `edits`, None deletes."""
    changed = [(path, path) for path in edits]
    reading = Reading(
        Files(before), Files(before | edits), changed, lambda path: "test" in path, Policy(**policy), retired
    )
    return suspicions(reading)


def found(before, edits, **options):
    return [f"{note.id} {note.location}" for note in notes(before, edits, **options)]
