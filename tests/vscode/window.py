"""What a user does in VS Code's window."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page, expect

from tests.harness.chromium import chromium

expect.set_options(timeout=30_000)


class Window:
    def __init__(self, page: Page, address: str) -> None:
        self.page = page
        self.address = address
        self.problems = page.locator(".markers-panel .monaco-list-row:has(.marker-message)")

    def open(self, path: Path) -> None:
        """Opens the file in its folder, and waits for its findings."""
        self.page.goto(f"{self.address}?{urlencode({'folder': path.parent})}")
        # Any sooner, a notebook would open as JSON.
        self.page.wait_for_function("() => performance.getEntriesByName('code/didHandleExtensionPoints').length")
        self.page.get_by_role("treeitem", name=path.name).dblclick()
        self.page.locator(".view-line").first.wait_for()
        self.page.locator("#status\\.problems").click()
        self.problems.first.wait_for(timeout=60_000)

    def go_to(self, rule: str) -> None:
        self.problems.filter(has_text=rule).first.dblclick(position={"x": 100, "y": 10})
        expect(self.page.locator(".monaco-editor.focused")).to_be_visible()

    def quick_fix(self, rule: str, title: str) -> None:
        """Picks the first action that matches, and waits until the rule's findings are gone."""
        self.go_to(rule)
        action = self.page.locator(".action-widget .monaco-list-row.action", has_text=re.compile(title)).first
        for _ in range(3):  # VS Code drops the request if the cursor or the findings change meanwhile.
            self.page.keyboard.press("Control+.")
            with suppress(AssertionError):
                expect(action).to_be_visible(timeout=10_000)
                break
        action.hover(force=True)  # The menu takes no click until the mouse has moved.
        action.click()
        expect(self.problems.filter(has_text=rule)).to_have_count(0)

    def expect_message(self, text: str) -> None:
        expect(self.page.locator(".notification-toast", has_text=text)).to_be_visible()

    def save(self) -> None:
        """Saves the file in front, and only that one. No other may then be left unsaved."""
        self.page.keyboard.press("Control+s")
        expect(self.problems).to_have_count(0)
        expect(self.page.locator(".tab.dirty")).to_have_count(0)
        expect(self.page.get_by_label(re.compile(r"\d+ unsaved file"))).to_have_count(0)


@contextmanager
def new_window(address: str, picture: Path) -> Iterator[Window]:
    """Leaves a picture of the window's last state."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        try:
            yield Window(page, address)
        finally:
            page.screenshot(path=picture)
