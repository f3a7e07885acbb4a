"""What a server does with several users' data, watched from inside it."""

import http.client
import json
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import answer, choose, downloaded, go, settle, unfold, upload
from tests.browser.wire import User
from tests.intake.saving import workbook
from tests.support import as_bytes, planted, session_with


@pytest.fixture(scope="module")
def watched(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("watched")
    script = Path(__file__).with_name("watched.py")
    return serve(sys.executable, script, folder, "{port}", "WATTLENS_RETENTION_MINUTES=0.05"), folder


def inside(folder):
    (folder / "answer").unlink(missing_ok=True)
    (folder / "ask").touch()
    while not (folder / "answer").exists():
        time.sleep(0.1)
    return json.loads((folder / "answer").read_text())


def test_expired_work_stops_its_comparison_frees_its_survey_and_is_reported(watched):
    address, folder = watched
    noise = pd.DataFrame(np.random.default_rng(0).integers(0, 30, (6_000, 150))).add_prefix("n ")
    with User(address, "comparison") as user:
        user.upload(as_bytes(planted(6_000).join(noise)))
        user.wait(lambda: any(one.label == "Stop comparing" for one in user.having("button")))
        assert (inside(folder)["sessions"], inside(folder)["working"] > 0) == (1, True)
    # The whole comparison would take about two minutes.
    deadline = time.monotonic() + 30
    while inside(folder) != {"sessions": 0, "working": 0} and time.monotonic() < deadline:
        time.sleep(1)
    assert inside(folder) == {"sessions": 0, "working": 0}
    with User(address, cookies=user.cookies) as returning_user:
        assert "Your earlier work has expired" in returning_user.having("alert")[0].body


def test_starting_again_frees_the_survey_while_the_tab_stays_open(watched):
    address, directory = watched
    with User(address) as user:
        user.upload(as_bytes(planted(300)))
        user.wait(lambda: "300 households" in user.text).wait()
        assert inside(directory)["sessions"] == 1
        for label in ("Start again", "Discard my work"):
            button = next(button for button in user.having("button") if button.label == label)
            user.rerun(id=button.id, trigger_value=True)
            user.wait()
        deadline = time.monotonic() + 30
        while inside(directory)["sessions"] and time.monotonic() < deadline:
            time.sleep(0.5)
        assert inside(directory)["sessions"] == 0


def test_ten_users_at_once_each_get_their_own_answer_and_nothing_of_anothers(watched):
    surveys = [planted(300 + 10 * user, user).rename(columns={"age": f"age-of-user-{user}"}) for user in range(10)]
    together = threading.Barrier(len(surveys), timeout=120)

    def visit(survey):
        with User(watched[0], "outprofiled") as user:
            together.wait()
            user.upload(as_bytes(survey))
            user.wait(lambda: "questions to explain" in user.text)
            # Reruns pile up while the first is still fitting.
            for _ in range(3):
                user.rerun()
                time.sleep(0.05)
            together.wait()
            return user.wait()

    with ThreadPoolExecutor(len(surveys)) as pool:
        users = list(pool.map(visit, surveys))
    for place, (user, survey) in enumerate(zip(users, surveys, strict=True)):
        alone = session_with(survey).out_profiled()
        assert alone.headline in user.text
        assert alone.summary(alone.flagged[alone.flagged["direction"] == "above"], 1) in user.text
        assert set(re.findall(rb"age-of-user-(\d)", user.received)) == {str(place).encode()}
        assert not user.having("exception")


def test_an_upload_reaches_no_disk_log_or_other_host(page, watched):
    address, folder = watched
    page.goto(address)
    large = planted(40_000).assign(id=[f"PRIVATE-{row}" for row in range(40_000)])
    assert len(as_bytes(large)) > 1024**2
    upload(page, large, "fault.csv")
    expect(page.get_by_test_id("stException")).to_be_visible()
    assert "PRIVATE" not in page.get_by_test_id("stException").inner_text()
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    opening = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    connection.request(
        "GET",
        "/_stcore/stream",
        headers=opening | {"Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==", "Origin": "http://elsewhere.test"},
    )
    assert connection.getresponse().status == 403
    log = (folder / "log").read_text()
    assert ("ValueError" in log, "PRIVATE" in log) == (True, False)
    assert (folder / "events").read_text() == ""


def test_a_workbooks_sheet_a_codebook_and_many_roles_are_set_on_the_page(page, watched):
    label, fuel = "<b>Main</b> ![x](/x.png) fuel", "<a href='/x'>gas</a>"
    coded = planted().assign(heating=lambda frame: frame["heating"].map({"coal": 1, "electric": 2, "gas": 3}))
    page.goto(watched[0])
    upload(page, workbook(North=coded, South=coded[:200]), "two.xlsx")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("say which sheet")
    choose(page, "Sheet", "North")
    expect(answer(page)).to_contain_text("600 households and 6 questions")
    page.get_by_role("textbox", name="Find columns").fill("*et*")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 of the 7 columns match")).to_be_visible()
    choose(page, "Role", "ignored")
    page.get_by_role("button", name="Give it to 2 columns").click()
    expect(answer(page)).to_contain_text("4 questions")
    settle(page)
    unfold(page, "Codebook")
    upload(page, f"column,label,answers\nheating,{label},1==1+1|2=Electric|3={fuel}\n", "codebook.csv", place=1)
    expect(page.get_by_text("The codebook describes 1 of the 7 columns")).to_be_visible()
    go(page, "Drivers")
    expect(page.locator(".ytick", has_text=label).first).to_be_visible()
    expect(page.locator(".ytick", has_text=fuel).first).to_be_visible()
    assert page.get_by_test_id("stMain").locator("a[href$='/x'], img[src$='x.png']").count() == 0
    odds = downloaded(page, "odds-ratios").query("question == 'heating'")
    assert set(odds["label"]) == {label}
    assert not any(re.match("=", text) for text in [*odds["answer"], *odds["reference"]])
