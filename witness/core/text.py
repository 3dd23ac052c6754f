"""Small helpers for text: wording, decoding and digests."""

import difflib
import hashlib
import json
import re
from collections.abc import Collection, Iterable
from typing import Any

# Colours and cursor movements, then titles and links, then the reset that `tput sgr0` prints.
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B")
_EXCEPTION = re.compile(r"(?m)^\W{0,8}((?:[\w.]*(?:Error|Exception)|[\w.]*\.(?:errors|exceptions)\.\w+): .*)")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(items: Collection[str], most: int = 5) -> str:
    shown = ", ".join(list(items)[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def clip(text: str, most: int = 300) -> str:
    text = text.strip()
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most} more characters)"


def without_colour(text: str) -> str:
    """Return a program's output without its colour codes and other terminal codes."""
    return _TERMINAL_CODES.sub("", text)


def tail(text: str, lines: int = 20) -> str:
    """Return the last lines of a program's output, fit to be shown."""
    end = without_colour(text[-100_000:]).strip()
    return "\n".join(line[:300] for line in end.splitlines()[-lines:])


def last_error(log: str) -> str:
    """Return the last line of a log that names an exception, or an empty string."""
    errors = _EXCEPTION.findall(without_colour(log))
    return clip(errors[-1].strip(), 200) if errors else ""


def closest(word: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word, list(known), n=1)), None)


def decode(data: bytes) -> str:
    """Return UTF-8 bytes as text with Unix line ends."""
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def json_value(data: str | bytes) -> Any:
    """None for anything that is not JSON."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def json_object(data: str | bytes) -> dict[str, Any]:
    """Empty for anything but a JSON object."""
    return as_table(json_value(data))


def as_table(value: object) -> dict[str, Any]:
    """Return a value from someone else's JSON or TOML if it is a mapping, and else an empty one."""
    return value if isinstance(value, dict) else {}
