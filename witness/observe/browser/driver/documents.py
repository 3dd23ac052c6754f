"""Hearing that a tab has a new document, in step with Playwright's news of requests.

A session of our own hears of it too, but may do so after the new document's first requests.
"""

from collections.abc import Callable

from playwright.sync_api import Frame, Page, Request, Response


def is_for_page(page: Page, request: Request) -> bool:
    return request.is_navigation_request() and request.frame == page.main_frame


def on_new_document(page: Page, listener: Callable[[], None]) -> None:
    is_coming = False  # Playwright also calls it a navigation when a script changes only the address.

    def answered(response: Response) -> None:
        nonlocal is_coming
        if is_for_page(page, response.request):
            is_coming = not 300 <= response.status < 400 or response.status == 304

    def failed(request: Request) -> None:
        nonlocal is_coming
        if is_for_page(page, request):  # The browser shows a page of its own, but not for a download.
            is_coming = "ERR_ABORTED" not in (request.failure or "")

    def navigated(frame: Frame) -> None:
        nonlocal is_coming
        if is_coming and frame == page.main_frame:
            is_coming = False
            listener()

    page.on("response", answered)
    page.on("requestfailed", failed)
    page.on("framenavigated", navigated)
