"""What a user does on any page."""

import os
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support import as_bytes

PATIENCE_MS = 1_000 * int(os.environ.get("WATTLENS_TEST_PATIENCE", 150))
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def tab(browser, height):
    """A page whose `run` follows the wire: the page itself looks idle until the server has begun to answer."""

    def sent(frame):
        if BackMsg.FromString(frame).HasField("rerun_script"):
            page.run = "asked"
            page.request_count += 1

    def received(frame):
        kind = ForwardMsg.FromString(frame).WhichOneof("type")
        if kind == "new_session":
            page.run = "begun"
        elif kind == "script_finished" and page.run == "begun":
            page.run = "ended"

    with browser.new_context(viewport={"width": 1366, "height": height}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.run = "asked"
        page.request_count = 0
        page.on("websocket", lambda socket: (socket.on("framesent", sent), socket.on("framereceived", received)))
        yield page


def upload(page, content, name="survey.csv", place=0):
    name, content = (content.name, content.read_bytes()) if isinstance(content, Path) else (name, content)
    page.locator("input[type=file]").nth(place).set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": as_bytes(content)}
    )


def answer(page):
    return page.locator("h5")


def go(page, title):
    page.get_by_role("link", name=title).click()
    expect(page.locator("h1")).to_have_text(title)


def choose(page, label, option):
    settle(page)
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option, exact=True).click()


def unfold(page, title):
    page.locator("summary", has_text=title).click()
    # A list that opens while the panel is still sliding closes again.
    page.wait_for_function("[...document.querySelectorAll('details[open]')].every(one => one.style.height === '')")
    page.wait_for_function("document.getAnimations().length === 0")


def downloaded(page, name):
    settle(page)
    with page.expect_download() as download:
        page.locator(f".st-key-{name}-csv button").click()
    return pd.read_csv(download.value.path())


def saved(page, label, folder):
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def settle(page):
    """Wait until the page shows the server's answer to the last thing done on it."""
    deadline, quiet = time.monotonic() + PATIENCE_MS / 1_000, 0
    while quiet < 2:
        assert time.monotonic() < deadline, f"The run is still only {page.run}."
        page.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(done), 30))")
        quiet = quiet + 1 if page.run == "ended" else 0
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def click_cell(grid, x, y):
    """The grid is a canvas, and it goes by where it last saw the pointer."""
    grid.locator(".dvn-scroller").hover(position={"x": x, "y": y})
    grid.locator(".dvn-scroller").click(position={"x": x, "y": y}, delay=100)
