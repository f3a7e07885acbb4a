"""A browser's work across reloads, dropped connections, several tabs, a full memory and a restart."""

import os
import signal
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from engine import Session
from tests.browser.steps import answer, go, saved, settle, upload
from tests.browser.wire import User
from tests.support import as_bytes, planted

MEMORY_LIMIT_MB = 3
EMPTY_PAGE_TEXT = "Wattlens finds which"
RECORD_SOCKET_SCRIPT = (
    "window.WebSocket = class extends WebSocket { constructor(...a) { super(...a); window.socket = this } }"
)


def start_small_server(serve, directory, port=None):
    script = Path(__file__).with_name("watched.py")
    return serve(sys.executable, script, directory, "{port}", f"WATTLENS_MEMORY_MB={MEMORY_LIMIT_MB}", port=port)


def upload_survey(page, address, row_count=310):
    page.goto(address)
    upload(page, planted(row_count))
    expect(answer(page)).to_contain_text(f"{row_count} households")
    settle(page)


def record_dialogs(page):
    dialog_types = []

    def accept_dialog(dialog):
        dialog_types.append(dialog.type)
        dialog.accept()

    page.on("dialog", accept_dialog)
    return dialog_types


def test_a_reload_keeps_the_survey_and_chosen_values_and_warns_only_of_unsaved_work(page, dashboard, tmp_path):
    dialog_types = record_dialogs(page)
    # With a survey of the user's own, the page would otherwise open on its other view.
    view_name = "A building's log"
    page.goto(f"{dashboard}/recommender")
    settle(page)
    go(page, "Data")
    settle(page)
    upload(page, planted(310))
    expect(answer(page)).to_contain_text("310 households")
    go(page, "Recommender")
    settle(page)
    assert dialog_types == []

    page.reload()
    expect(page.get_by_role("radio", name=view_name)).to_be_checked()
    assert dialog_types == ["beforeunload"]

    page.get_by_role("button", name="Start again").click()
    assert Session.open(saved(page, "Save it first", tmp_path)).survey.rows == 310
    page.reload()
    expect(page.get_by_role("radio", name=view_name)).to_be_checked()
    assert dialog_types == ["beforeunload"]


def test_save_works_after_a_dropped_connection(page, dashboard, tmp_path):
    page.add_init_script(RECORD_SOCKET_SCRIPT)
    upload_survey(page, dashboard)
    page.context.set_offline(True)
    page.evaluate("window.socket.close()")
    expect(page.get_by_role("button", name="Save the study")).to_be_disabled()
    # Longer than the sweep interval, after which the server has closed the connection's session.
    page.wait_for_timeout(1_500)
    page.run = "asked"
    page.context.set_offline(False)
    assert Session.open(saved(page, "Save the study", tmp_path)).survey.rows == 310


def test_work_moves_between_tabs_and_start_again_asks_before_discarding_it(page, dashboard):
    upload_survey(page, dashboard)
    second_tab = page.context.new_page()
    second_tab.goto(dashboard)
    expect(answer(second_tab)).to_contain_text("310 households")
    expect(page.get_by_text("opened in another tab")).to_be_visible()
    upload(second_tab, planted(320))
    expect(answer(second_tab)).to_contain_text("320 households")
    page.get_by_role("button", name="Continue in this tab").click()
    expect(answer(page)).to_contain_text("320 households")
    expect(second_tab.get_by_text("opened in another tab")).to_be_visible()

    page.get_by_role("button", name="Start again").click()
    page.get_by_role("button", name="Keep working").click()
    expect(page.get_by_role("button", name="Keep working")).to_have_count(0)
    expect(answer(page)).to_contain_text("320 households")
    page.get_by_role("button", name="Start again").click()
    page.get_by_role("button", name="Discard my work").click()
    expect(answer(page)).to_contain_text(EMPTY_PAGE_TEXT)


def test_the_cookie_is_http_only_and_a_chosen_value_is_not_adopted(dashboard):
    name = f"wattlens_browser_{urlsplit(dashboard).port}"
    with httpx.Client(base_url=dashboard, trust_env=False) as client:
        plain_response = client.get("/", headers={"Cookie": f"{name}=chosen.value"})
        client.cookies.clear()
        proxied_response = client.get("/", headers={"X-Forwarded-Proto": "https"})
    assert "chosen" not in plain_response.cookies[name]
    assert plain_response.headers["set-cookie"].split("; ")[1:] == ["HttpOnly", "Path=/", "SameSite=Lax"]
    assert proxied_response.headers["set-cookie"].endswith("; Secure")


def test_a_tab_id_without_the_cookie_gives_no_work(dashboard):
    with User(dashboard) as owner:
        owner.upload(as_bytes(planted(310)))
        owner.wait(lambda: "310 households" in owner.text)
    with User(dashboard, previous_tab_id=owner.tab_id) as other_browser:
        assert EMPTY_PAGE_TEXT in other_browser.text
    with User(dashboard, cookies=owner.cookies, previous_tab_id=owner.tab_id) as reconnected:
        assert "310 households" in reconnected.text


@pytest.mark.skipif(os.name == "nt", reason="The server is stopped with SIGKILL.")
def test_an_upload_over_the_memory_limit_loses_nothing_and_a_restart_is_reported(page, serve, tmp_path):
    address = start_small_server(serve, tmp_path)
    upload_survey(page, address)
    upload(page, b"x" * (MEMORY_LIMIT_MB + 1) * 1024**2)
    expect(page.get_by_text("does not have enough free memory")).to_be_visible()
    expect(answer(page)).to_contain_text("310 households")

    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    expect(page.get_by_role("button", name="Save the study")).to_be_disabled()
    start_small_server(serve, tmp_path, port=urlsplit(address).port)
    expect(page.get_by_text("the server was restarted")).to_be_visible()
    settle(page)
    upload(page, planted(320))
    expect(answer(page)).to_contain_text("320 households")
    expect(page.get_by_text("the server was restarted")).to_have_count(0)


def test_a_study_asks_before_it_replaces_unsaved_work(page, dashboard):
    study = Session()
    study.load(as_bytes(planted(120)))
    upload_survey(page, dashboard)
    for button, row_count in (("Keep my work", 310), ("Open the study", 120)):
        upload(page, study.saved(), "other.wattlens")
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("button", name=button)).to_have_count(0)
        expect(answer(page)).to_contain_text(f"{row_count} households")
        settle(page)
