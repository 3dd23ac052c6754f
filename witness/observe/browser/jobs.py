"""What witness and the driver tell each other, as one line of JSON each."""

import json
from dataclasses import dataclass

from witness.core.dataclass_json import encode
from witness.core.errors import Location
from witness.core.pages import Crawl, Crawled, OpenPage, PageRun


@dataclass(frozen=True)
class Settings:
    launcher: str
    """The program that starts the browser."""
    url: str
    """Where relative addresses go."""
    ports: tuple[int, ...]
    """Those of all the app's servers."""
    private: bool
    """The network is the app's own, so whatever listens on it is the app's too."""
    pictures: str
    """The folder to put them in."""


@dataclass(frozen=True)
class Job:
    page: OpenPage | None = None
    crawl: Crawl | None = None


@dataclass(frozen=True)
class Answer:
    """With neither field, the driver asks what the services have printed since it last asked."""

    page: PageRun | None = None
    crawl: Crawled | None = None


@dataclass(frozen=True)
class Log:
    text: str = ""
    location: Location | None = None
    """The project's line that it points to."""


def line_of(message: object) -> bytes:
    return json.dumps(encode(message)).encode() + b"\n"
