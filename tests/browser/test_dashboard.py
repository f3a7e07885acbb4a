import re
import socket
import urllib.error
import urllib.request
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.steps import answer, choose, click_cell, downloaded, go, settle, unfold, upload
from tests.support import PICTURE, planted

MAX_CLICK_ATTEMPTS = 5
FOCUS_TIMEOUT_MS = 5_000


def test_a_cold_deep_link_takes_the_brazilian_file_to_a_result(page, dashboard, real_data):
    page.goto(f"{dashboard}/comparison")
    expect(page.get_by_role("link", name="Profiles")).to_be_visible()
    page.locator("input[type=file]").set_input_files(real_data("brazil/behavior.csv"))
    page.get_by_text("CLTR1 (profile)").click()

    expect(answer(page)).to_contain_text("chosen by at least 6 of the 11 methods: HAC")
    expect(page.get_by_text("always guessing the commonest (59%)")).to_be_visible()
    expect(page.get_by_role("button", name="Use these")).to_be_visible()
    methods = downloaded(page, "methods").set_index("method")
    assert (methods["accuracy"].drop("Commonest profile") > 0.61).sum() == 11 + 3

    page.get_by_role("tab", name="Confusion matrix").click()
    assert downloaded(page, "confusion-matrix").set_index("actual profile").sum(axis=1).tolist() == [220, 112, 41]
    page.get_by_role("tab", name="Across clusterings").click()
    expect(page.get_by_text("In the consensus with each of CLTR1, CLTR2 and CLTR3: HAC")).to_be_visible()

    go(page, "Data")
    expect(answer(page)).to_have_text("behavior.csv has 373 households and 13 questions to explain CLTR1.")


def test_bad_uploads_get_one_sentence_and_leave_the_survey_in_place(page, dashboard):
    page.goto(dashboard)
    upload(page, planted(), "good.csv")
    expect(answer(page)).to_contain_text("good.csv has 600 households")
    unnamed = planted(90).rename(columns={"kwh": "y"})
    for content, words in [
        (b"", "is empty"),
        (PICTURE, "a picture"),
        (planted(6), "6 households"),
        (unnamed, "No column"),
    ]:
        upload(page, content)
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text(words)
        expect(answer(page)).to_contain_text("good.csv has 600 households")

    page.get_by_role("combobox", name="Consumption in kWh", exact=True).click()
    page.get_by_role("option", name="y", exact=True).click()
    expect(answer(page)).to_have_text("survey.csv has 90 households and 6 questions to explain y.")

    # Reading the file again keeps that choice.
    unfold(page, "Reading options")
    page.get_by_role("combobox", name="Decimal mark").click()
    page.get_by_role("option", name=",", exact=True).click()
    expect(page.get_by_role("combobox", name="Decimal mark")).to_have_value(",")
    expect(page.get_by_test_id("stSpinner")).to_have_count(0)
    assert downloaded(page, "columns").set_index("column")["role"]["y"] == "consumption"
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


def test_a_role_can_be_changed_in_the_grid_and_a_refused_change_is_undone(page, dashboard):
    def set_role(row, role):
        settle(page)
        expect(page.locator(".js-plotly-plot")).to_be_visible()
        grid = page.get_by_test_id("stDataFrame").first
        # A grid that is still loading ignores a click.
        first_cell = grid.get_by_test_id(f"glide-cell-0-{row}")
        expect(first_cell).to_be_attached()
        for _ in range(MAX_CLICK_ATTEMPTS):
            click_cell(grid, 30, 35 * (row + 1) + 17)
            with suppress(AssertionError):
                expect(first_cell).to_be_focused(timeout=FOCUS_TIMEOUT_MS)
                break
        for column, key in enumerate(["ArrowRight", "ArrowRight", "Enter"]):
            expect(grid.get_by_test_id(f"glide-cell-{column}-{row}")).to_be_focused()
            page.keyboard.press(key)
        page.get_by_role("option", name=role, exact=True).click()

    page.goto(dashboard)
    upload(page, planted())
    expect(answer(page)).to_contain_text("6 questions")
    set_role(3, "ignored")
    expect(answer(page)).to_contain_text("5 questions")
    go(page, "Profiles")
    go(page, "Data")
    set_role(2, "consumption")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("heating holds no numbers")
    expect(page.get_by_test_id("glide-cell-2-2").first).to_have_text("feature")
    roles = downloaded(page, "columns").set_index("column")["role"]
    assert roles[["pets", "heating", "kwh"]].tolist() == ["ignored", "feature", "consumption"]


def test_users_text_stays_text_and_the_browser_talks_only_to_the_dashboard(page, dashboard):
    image, bold, other = f"![x]({dashboard}/x.png)", "<b>7</b>", "=1+1 :smile: www.a.test $a$"
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{dashboard}/comparison")
    upload(page, planted().rename(columns={"rooms": image, "age": bold, "heating": other}), "*a*.csv")
    expect(answer(page)).to_contain_text("chosen by at least")

    shown = answer(page).inner_text().replace("\u2060", "")
    assert all(name in shown for name in (image, bold, other))
    assert answer(page).locator("a, img, b, .katex").count() == 0
    expect(page.locator(".ytick", has_text=bold).first).to_be_visible()
    expect(page.get_by_role("button", name="Use these")).to_be_visible()
    assert f"'{other}" in downloaded(page, "questionnaire")["question"].tolist()
    go(page, "Drivers")
    expect(answer(page)).to_contain_text("goes with")
    expect(page.locator(".ytick", has_text=bold).first).to_be_visible()
    sentences = page.get_by_test_id("stMain").locator("li")
    assert all(name in "".join(sentences.all_inner_texts()).replace("\u2060", "") for name in (image, bold, other))
    assert sentences.locator("a, img, b, .katex").count() == 0
    assert [
        url for url in requests if url.endswith("x.png") or not url.removeprefix("blob:").startswith(dashboard)
    ] == []


def test_the_server_listens_on_one_loopback_address_only(dashboard):
    # A server on every interface would answer on this second loopback address too.
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", urlsplit(dashboard).port), timeout=5)


def test_a_foreign_host_header_is_refused(dashboard):
    with pytest.raises(urllib.error.HTTPError, match="400") as refusal:
        urllib.request.urlopen(urllib.request.Request(dashboard, headers={"Host": "elsewhere.test"}))
    refusal.value.close()


def test_choosing_an_epw_file_keeps_the_homes_fields(page, dashboard, real_data):
    page.goto(f"{dashboard}/poverty")
    floor_area = page.get_by_role("spinbutton", name="Floor area")
    floor_area.fill("83")
    page.keyboard.press("Enter")
    unfold(page, "Comfort and the line")
    settle(page)
    fields = page.get_by_role("spinbutton", name=re.compile("Floor area|People|°C"))
    expected = fields.evaluate_all("fields => fields.map(field => field.value)")
    choose(page, "Place", "My EPW file")
    expect(floor_area).to_have_count(0)
    upload(page, real_data("weather/DRYCOLDTMY_35col.epw"))
    expect(page.get_by_text("The weather is that of")).to_be_visible()
    expect(answer(page)).to_be_visible()
    settle(page)
    expect(floor_area).to_have_value("83")
    shown = fields.evaluate_all("fields => fields.map(field => field.value)")
    assert shown == expected
