"""Time what a user waits for, in Chromium, on a newly started server."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.measure import WATTLENS, free_port

# The browser notes when the user's last key or click came, which leaves out the driver's own delays.
_NOTE_INPUT = (
    "for (const kind of ['click', 'keydown', 'change']) addEventListener(kind, () => window.asked = Date.now(), true)"
)


@dataclass(frozen=True)
class Visit:
    page: Page
    first_page: str
    patience_ms: int
    server: int

    def timed(self, action: Callable[[], object], pattern: str) -> str:
        self.settle()
        action()
        return self.until(pattern)

    def open(self, title: str, pattern: str) -> str:
        """Follow a link to a page. Its title must show too, since the page before may have had the same words."""
        self.settle()
        self.page.get_by_role("link", name=title).click()
        return self._since_input(f"{_shows(title, 'h1')} && {_shows(pattern, 'body')}")

    def until(self, pattern: str, element: str = "body") -> str:
        """Return the time from the last input until some text shows."""
        return self._since_input(_shows(pattern, element))

    def _since_input(self, condition: str) -> str:
        shown = f"{condition} && Date.now() - window.asked"
        return f"{self.page.wait_for_function(shown, polling=20, timeout=self.patience_ms).json_value() / 1000:.2f} s"

    def upload(self, path: Path, pattern: str = "households") -> str:
        self.settle()
        self.page.locator("input[type=file]").first.set_input_files(path)
        return self.until(pattern, "h5")

    def settle(self) -> None:
        self.page.wait_for_timeout(300)
        self.page.locator("[data-test-script-state=notRunning]").wait_for(timeout=self.patience_ms)
        self.page.wait_for_timeout(700)


def _shows(pattern: str, element: str) -> str:
    return f"/{pattern}/.test(document.querySelector('{element}')?.textContent)"


@contextmanager
def visit(patience_ms: int = 60_000) -> Iterator[Visit]:
    with sync_playwright() as playwright:
        chromium = shutil.which(os.environ.get("WATTLENS_CHROMIUM", "chromium"))
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        page.set_default_timeout(30_000)
        page.add_init_script(_NOTE_INPUT)
        start = time.perf_counter()
        with _server() as (address, server):
            page.goto(address)
            page.wait_for_function("document.querySelector('h5')", polling=20)
            yield Visit(page, f"{time.perf_counter() - start:.2f} s", patience_ms, server)


@contextmanager
def _server() -> Iterator[tuple[str, int]]:
    port = free_port()
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    with subprocess.Popen([WATTLENS, "--port", str(port)], env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}", process.pid
        finally:
            process.kill()
