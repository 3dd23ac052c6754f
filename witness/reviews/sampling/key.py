"""The number that a change draws. It is tied to what the author cannot cheaply alter."""

import re
from collections import Counter
from collections.abc import Sequence

from witness.core.change import Change
from witness.core.paths import HOME, matches, task_name
from witness.core.text import digest
from witness.git.commits import fork_point
from witness.git.hunks import FileDiff, file_diffs
from witness.git.trees import Tree
from witness.reviews.audit.meaning import bare_lines, same_meaning
from witness.source.files import PROSE_FILES, TESTS_BY_NAME
from witness.source.syntax import is_comment, is_docstring, language_of, parse, walk

# A sentence in a changelog outweighs many a fix.
_NOT_CODE = (*PROSE_FILES, "*.txt", ".gitignore", f"{HOME}/")
# Formatters add and remove commas, semicolons, brackets and quotes.
_TOKEN = re.compile(rb"""\w+|[^\w\s,;()"'\\]""")
_TRAILING_REMARK = re.compile(rb"\s(?:#|//|--)\s.*")


def sample_key(change: Change, base: Tree, subject: Tree, exempt: Sequence[str]) -> float:
    """From 0 to 1, made from the file that changes most, as it was before the change.

    So no edit within that file draws again, and neither does a smaller one elsewhere.
    """

    def weight(diff: FileDiff) -> tuple[bool, bool, int, str]:
        old, new = base.skim(diff.old_path) or b"", subject.skim(diff.path) or b""
        before, after = _tokens(diff.old_path, old), _tokens(diff.path, new)
        size = (before - after).total() + (after - before).total()
        reordered = not size and bool(language_of(diff.path)) and not same_meaning(diff.path, old, new)
        is_product = not matches((*TESTS_BY_NAME, *_NOT_CODE, *exempt), diff.path)
        return bool(size) or reordered, is_product, size, diff.old_path

    diffs = [diff for diff in file_diffs(base, subject) if not task_name(diff.path)]
    path = max(diffs, key=weight).old_path if diffs else ""
    fork = fork_point(base.repo, change)
    before = (Tree(base.repo, fork) if fork else base).skim(path) or b""
    tokens = sorted((token.hex(), times) for token, times in _tokens(path, before).items())
    return int(digest(path, tokens)[:12], 16) / (1 << 48)


def _tokens(path: str, content: bytes) -> Counter[bytes]:
    if not (language := language_of(path)):
        lines = bare_lines(path, content)
        return Counter(token for line in lines for token in _TOKEN.findall(_TRAILING_REMARK.sub(b"", line)))
    code = bytearray(content)
    for node in walk(parse(language, content)):
        if is_comment(node) or (language == "python" and is_docstring(node)):
            code[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    return Counter(_TOKEN.findall(bytes(code)))
