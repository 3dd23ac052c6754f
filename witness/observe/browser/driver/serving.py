"""The driver's life: start one browser, and answer jobs for as long as they come."""

import json
import os

from playwright.sync_api import sync_playwright

from witness.core.dataclass_json import decode
from witness.observe.browser.driver.crawling import crawl
from witness.observe.browser.driver.scripts import open_page, settle_after_actions
from witness.observe.browser.driver.site import Site
from witness.observe.browser.jobs import Answer, Job, Log, Settings, line_of

_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-partial-raster",  # Or a pixel may depend on what was drawn there before.
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
)


def serve() -> None:
    incoming = open(os.dup(0), "rb")  # noqa: SIM115
    outgoing = open(os.dup(1), "wb")  # noqa: SIM115
    # Nothing that a script reads or starts may get between witness and the driver.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(answer: Answer) -> None:
        outgoing.write(line_of(answer))
        outgoing.flush()

    def new_log() -> Log:
        send(Answer())
        return decode(Log, json.loads(incoming.readline()))

    settings = decode(Settings, json.loads(incoming.readline()))
    settle_after_actions()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=settings.launcher, args=_flags(settings))
        for line in incoming:
            job = decode(Job, json.loads(line))
            site = Site(browser, settings, new_log)
            page = open_page(site, job.page) if job.page else None
            crawled = crawl(site, job.crawl) if job.crawl else None
            site.context.close()
            send(Answer(page, crawled))


def _flags(settings: Settings) -> list[str]:
    """No name but the machine's own resolves. On a shared network, its other ports go to a dead proxy."""
    if settings.private:
        return [*_FLAGS, "--no-proxy-server"]
    own = [f"{host}:{port}" for host in ("localhost", "127.0.0.1") for port in settings.ports]
    direct = ";".join(["<-loopback>", *own])
    return [*_FLAGS, "--proxy-server=http://nowhere.invalid", f"--proxy-bypass-list={direct}"]
