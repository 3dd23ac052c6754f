"""Looking for a text in trees."""

from collections.abc import Sequence

from witness.git.errors import GitError
from witness.git.trees import Tree
from witness.source.credentials import may_hold_credentials


def occurs_in(trees: Sequence[Tree], text: str) -> bool:
    """Return whether a path or a line of a file in any of the trees contains the text.

    Files of credentials and of large data don't count.
    """
    if any(text in path for tree in trees for path in tree.entries):
        return True
    if "\n" in text:  # git would look for each line.
        return False
    try:
        found = [path for tree in trees for path in tree.grep(text, "-F")]
    except GitError:
        return False
    return not all(map(may_hold_credentials, found))
