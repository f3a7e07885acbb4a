import os
import shutil
import subprocess
import time
import urllib.request
from contextlib import ExitStack, suppress

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.steps import tab
from tests.support import WATTLENS, free_port, needs


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """Start a server from an unrelated folder, and return its address. `{port}` in the command is filled in."""

    def start(*command, port=None, log_path=None):
        log = servers.enter_context(log_path.open("w")) if log_path else None
        port = port or free_port()
        server = subprocess.Popen(
            [str(part).replace("{port}", str(port)) for part in command],
            cwd=tmp_path_factory.mktemp("elsewhere"),
            env=os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"},
            stdout=log,
            stderr=log,
        )
        servers.callback(server.wait)
        servers.callback(server.kill)
        deadline = time.monotonic() + 120
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/_stcore/health"):
                return f"http://127.0.0.1:{port}"
            time.sleep(0.2)
        return pytest.fail(f"{command} did not start")

    with ExitStack() as servers:
        yield start


@pytest.fixture(scope="session")
def dashboard(serve):
    return serve(WATTLENS, "--port", "{port}")


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which(os.environ.get("WATTLENS_CHROMIUM", "chromium"))
    if not chromium:
        needs("Chromium on the PATH, or named in WATTLENS_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    with tab(browser, 2400) as page:
        yield page
