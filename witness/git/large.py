"""Large data files, which would cost several times their size in memory if they were compared as text."""

from collections.abc import Iterator, Mapping
from weakref import WeakKeyDictionary

from witness.git.errors import GitError
from witness.git.repository import Repository
from witness.source.files import is_binary, is_source

LARGE = 10 << 20
"""In bytes. A program's source is read whatever its size."""

STREAMING = (
    *("-c", f"core.bigFileThreshold={LARGE}"),
    *("-c", "core.packedGitWindowSize=16m", "-c", "core.packedGitLimit=64m"),
)
"""With these flags, git copies a large blob out of a pack a piece at a time."""

_PIECE = 1 << 20
_START = 8000
_known_sizes: WeakKeyDictionary[Repository, dict[str, int]] = WeakKeyDictionary()


def large_data(repo: Repository, blobs: Mapping[str, str]) -> list[str]:
    """Return the paths that hold large data, without reading any. `blobs` has each path's id."""
    data = {path: oid for path, oid in blobs.items() if not is_source(path)}
    sizes = _known_sizes.setdefault(repo, {})
    unknown = [oid for oid in data.values() if oid not in sizes]
    if unknown:
        asked = "\n".join(unknown).encode()
        answers = repo.text("cat-file", "--buffer", "--batch-check=%(objectsize)", stdin=asked)
        for oid, answer in zip(unknown, answers.split("\n"), strict=True):
            sizes[oid] = int(answer) if answer.isdigit() else 0  # A submodule's commit is missing.
    return [path for path, oid in data.items() if sizes[oid] > LARGE]


def stand_in(oid: str) -> bytes:
    """Return a few bytes that read as a binary file, and differ wherever the real contents do."""
    return f"\0{oid}".encode()


def count_lines(repo: Repository, oid: str) -> int:
    return sum(piece.count(b"\n") for piece in _pieces_of_text(repo, oid))


def contains(repo: Repository, oid: str, texts: list[bytes]) -> bool:
    """Return whether a text file has any of the texts."""
    overlap = max(map(len, texts))
    window = b""
    for piece in _pieces_of_text(repo, oid):
        window = window[-overlap:] + piece
        if any(text in window for text in texts):
            return True
    return False


def _pieces_of_text(repo: Repository, oid: str) -> Iterator[bytes]:
    """Yield nothing for a file that git would call binary."""
    with repo.start(*STREAMING, "cat-file", "blob", oid) as process:
        assert process.stdout
        piece = process.stdout.read(_PIECE)
        if is_binary(piece[:_START]):
            return
        while piece:
            yield piece
            piece = process.stdout.read(_PIECE)
    if process.returncode:
        raise GitError(f"git could not read all of object {oid}", "run: git fsck")
