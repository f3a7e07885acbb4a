from playwright.sync_api import expect

from tests.browser.steps import answer, click_cell, downloaded, settle, upload
from tests.export.support import read_workbook
from tests.support import planted


def test_a_point_a_row_and_a_search_open_a_household_whose_id_stays_text(page, dashboard):
    frame = planted().assign(id=[f"<b>{row}</b>*x*" for row in range(600)])
    # Their answers differ, so that the two points do not cover each other at the edge of the chart.
    frame.loc[[7, 9], ["kwh", "rooms", "heating"]] = [[40_000, 1, "gas"], [20_000, 6, "electric"]]
    page.goto(f"{dashboard}/outprofiled")
    upload(page, frame)
    expect(answer(page)).to_contain_text("use far more")

    def opens(row):
        expect(page.get_by_role("dialog")).to_contain_text(f"Household <b>{row}</b>*x*")
        expect(page.get_by_role("dialog")).to_contain_text("most similar homes")
        page.get_by_role("dialog").get_by_role("button", name="Close").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        settle(page)

    page.locator(".scatterlayer .trace").nth(1).locator("path.point").first.click(force=True)
    opens(7)
    click_cell(page.get_by_test_id("stDataFrame").first, 35, 35 + 66 + 33)
    opens(9)
    page.get_by_label("Find a household").fill("<B>11</B>*x*")
    page.keyboard.press("Enter")
    opens(11)

    listed = downloaded(page, "out-profiled")
    with page.expect_download() as download:
        page.get_by_role("button", name="The list as Excel").click()
    sheets = read_workbook(download.value.path().read_bytes())
    assert sheets["Far above"]["id"].tolist() == listed["id"][listed["direction"] == "above"].tolist()
    assert len(sheets["Far above"]) + len(sheets["Far below"]) == 18


def test_a_brazilian_rule_can_be_edited_to_the_papers(page, dashboard, real_data):
    page.goto(f"{dashboard}/outprofiled")
    page.locator("input[type=file]").set_input_files(real_data("brazil/behavior.csv"))
    page.get_by_text("CLTR1 (profile)").click()
    expect(page.get_by_role("button", name="Apply edited rules")).to_be_visible()
    settle(page)
    assert downloaded(page, "profile-rules").loc[3].tolist()[:3] == ["HAC", "High", "up to 1"]

    grid = page.get_by_test_id("stForm").get_by_test_id("stDataFrame").last
    click_cell(grid, 300, 35 * 4 + 17)
    expect(grid.get_by_test_id("glide-cell-3-3")).to_be_focused()
    page.keyboard.press("Enter")
    page.locator("#portal textarea").fill("0")
    page.keyboard.press("Enter")
    expect(grid.get_by_test_id("glide-cell-3-3")).to_have_text("0")
    page.wait_for_timeout(500)  # The grid passes an edit to its form after a pause.
    page.get_by_role("button", name="Apply edited rules").click()
    # The old form stays beside the new one until the page has been drawn.
    expect(page.get_by_role("button", name="Derive them again", disabled=False)).to_be_visible()
    settle(page)
    expect(page.get_by_role("button", name="Derive them again")).to_be_enabled()
    rules = downloaded(page, "profile-rules").query("question == 'HAC' and suggests == 'a lower profile'")
    assert rules["households"].sum() == 28
