"""The analyst, the programme manager and call-centre staff, each doing a piece of real work from start to end."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from engine import ContactSettings, Session
from tests.browser.steps import answer, choose, click_cell, downloaded, go, saved, settle, tab, unfold, upload
from tests.support import WATTLENS


def pages_printed(page):
    pdf = page.pdf(format="A4")
    return pdf.count(b"/Type /Page") - pdf.count(b"/Type /Pages")


def test_an_analyst_takes_recs_2015_to_drivers_a_report_and_a_study_that_reopens(page, dashboard, real_data, tmp_path):
    page.goto(dashboard)
    upload(page, real_data("recs2015/recs2015_joined.csv.gz"))
    expect(answer(page)).to_contain_text("5,686 households")
    unfold(page, "Codebook")
    upload(page, real_data("recs2015/codebook_publicv4.xlsx"), place=1)
    expect(page.get_by_text("The codebook describes 39 of the 56 columns")).to_be_visible()

    page.get_by_role("button", name="See which questions matter").click()
    page.get_by_role("button", name="Stop comparing").click()
    expect(page.get_by_role("button", name="Resume comparing")).to_be_visible()
    assert downloaded(page, "methods").set_index("method")["note"]["Hybrid trees"] == "Stopped."
    page.get_by_role("button", name="Resume comparing").click()
    expect(page.get_by_role("button", name="Stop comparing")).to_be_visible()
    go(page, "Profiles")
    go(page, "Method comparison")
    expect(page.get_by_text("The shortest questionnaire has")).to_have_count(2)
    expect(page.get_by_role("button", name="Stop comparing")).to_have_count(0)
    expect(answer(page)).to_contain_text("Number of household members")
    consensus, reduced = answer(page).inner_text(), downloaded(page, "reduced-data")

    page.get_by_role("button", name="Use these").click()
    expect(page.get_by_text("Errors are approximate").first).to_be_visible()
    unfold(page, "Replicate weights")
    upload(page, real_data("recs2015/recs2015_brr_weights.csv.gz"))
    expect(page.get_by_text("weighted by NWEIGHT. Errors come from 96 replicate weights")).to_be_visible()
    odds = downloaded(page, "odds-ratios")
    assert (set(odds["question"]), len(reduced)) == (set(reduced) - {"DOEID", "NWEIGHT", "KWH"}, 5686)

    go(page, "Report")
    page.get_by_role("button", name="Write the report").click()
    expect(answer(page)).to_have_text("The findings")
    report, study = saved(page, "The report, as one", tmp_path), saved(page, "Save the study", tmp_path)

    go(page, "Data")
    page.get_by_role("button", name="Start again").click()
    expect(answer(page)).to_contain_text("Wattlens finds which")
    settle(page)
    upload(page, study)
    expect(answer(page)).to_contain_text("recs2015_joined.csv.gz has 5,686 households")
    go(page, "Drivers")
    expect(page.get_by_text("Errors come from 96 replicate weights").first).to_be_visible()
    pd.testing.assert_frame_equal(downloaded(page, "odds-ratios"), odds)

    requests, errors = [], []
    page.goto("about:blank")
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(report.as_uri())
    expect(page.locator("ol li").nth(1)).to_contain_text(consensus.replace("\u2060", ""))
    expect(page.locator(".chart .main-svg .cartesianlayer")).to_have_count(page.locator(".chart").count())
    assert (requests, errors, page.locator(".chart").count() >= 6) == ([report.as_uri()], [], True)


@pytest.fixture(scope="module")
def recs_2020(real_data):
    session = Session()
    session.load(real_data("recs2020/recs2020_joined.csv.gz"), codebook=real_data("recs2020/codebook_v7.xlsx"))
    return session


def test_a_manager_chooses_500_recs_2020_households_and_opens_one(page, dashboard, real_data, recs_2020):
    page.goto(f"{dashboard}/contacts")
    upload(page, real_data("recs2020/recs2020_joined.csv.gz"))
    page.get_by_label("How many to contact").fill("500")
    page.keyboard.press("Enter")
    settle(page)
    expect(answer(page)).to_have_count(0)
    page.get_by_text("Assistance", exact=True).click()
    expect(answer(page)).to_have_text("Contact these 500 households: all reported hardship.")
    first = downloaded(page, "contact-list")
    raw = pd.read_csv(real_data("recs2020/recs2020_joined.csv.gz"), index_col="DOEID").loc[first["id"]]
    went_without = (raw.filter(regex="^(SCALE[BEG]|NO(HEAT|AC)(BROKE|EL|NG|BULK))$") > 0).any(axis=1)
    # In EIA's codebook, code 2 is an outage because the household could not pay its bill.
    was_cut_off = raw["WHYPOWEROUT"] == 2
    assert (went_without | was_cut_off).all()

    unfold(page, "Leave out a list")
    upload(page, first[["id"]][:100], "contacted.csv")
    expect(page.get_by_text("Left out 100 households")).to_be_visible()
    second = downloaded(page, "contact-list")
    assert (second["id"][:400].tolist(), len(second)) == (first["id"][100:].tolist(), 500)

    page.get_by_text("Meter check", exact=True).click()
    expect(answer(page)).to_contain_text("far above what their answers suggest")
    unusual = downloaded(page, "contact-list")
    assert len(set(unusual["id"]) & set(second["id"])) < 50
    click_cell(page.get_by_test_id("stDataFrame").first, 35, 35 + 30)
    expect(page.locator(".card-name")).to_have_text(f"Household {unusual['id'][0]}")
    expect(page.locator(".card-part.unusual")).to_contain_text(f"It uses {unusual['actual'][0]:,.0f} kWh")


def test_staff_look_up_one_account_and_can_reach_nothing_else(browser, serve, recs_2020, tmp_path):
    recs_2020.save(study := tmp_path / "study.wattlens")
    address = serve(WATTLENS, "--study", study, "--port", "{port}")
    worst = recs_2020.contacts(ContactSettings("assistance", 1)).table.iloc[0]
    with tab(browser, 768) as page:
        page.goto(address)
        expect(page.get_by_text("Type an account number")).to_be_visible()
        page.get_by_label("Household id").fill("nobody")
        page.keyboard.press("Enter")
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text('No household has the id "nobody"')
        page.get_by_label("Household id").fill(f" 00{worst['id']}")
        page.keyboard.press("Enter")
        expect(page.locator(".card-name")).to_have_text(f"Household {worst['id']}")
        expect(page.locator(".card-part.risk strong")).to_have_text("High")
        expect(page.locator(".card-part.advice")).to_contain_text("Do not advise cutting back")
        text = page.locator("body").inner_text().casefold()
        assert [word for word in ("income", "hardship", "medical", "necessities", "% chance") if word in text] == []
        expect(page.locator(".card-parts")).to_be_in_viewport(ratio=1)
        assert pages_printed(page) == 1

        page.get_by_role("radio", name="Type its answers").click()
        choose(page, "Main space heating fuel", "Electricity")
        page.get_by_role("button", name="Assess").click()
        expect(page.locator(".card-part.profile")).to_contain_text("Its answers point to")
        page.goto(f"{address}/contacts")
        expect(page.locator("h1")).to_have_text("Household")
        assert page.locator("input[type=file], [data-testid=stTopNavLink], [data-testid=stDataFrame]").count() == 0
