import numpy as np
import pandas as pd
import pytest

from engine import ContactSettings, InputError, Session
from engine.service.control_group import mark_control_households
from tests.intake.saving import workbook
from tests.support import finding, refusal, session_with, wattlens


def test_for_assistance_reported_hardship_outranks_predicted(session, survey):
    reported = survey["behind on bills"] == "Yes"
    in_need = reported | (survey["medical equipment"] != "No")
    table = session.contacts(ContactSettings("assistance", in_need.sum() + 60)).table
    assert set(table["id"][: reported.sum()]) == set(survey["id"][reported])
    assert set(table["id"][: in_need.sum()]) == set(survey["id"][in_need])
    assert table["probability"][in_need.sum() :].is_monotonic_decreasing
    assert (survey["income"][table.index[in_need.sum() :]] == 11_111).all()
    assert table["reasons"].iloc[0].startswith("It reported hardship: behind on bills (Yes).")


def test_each_purpose_finds_its_own_planted_households(survey):
    well = survey.index[(survey["behind on bills"] == "No") & (survey["medical equipment"] == "No")]
    wasteful, stuck, on_oxygen = well[:3], well[3:6], survey.index[survey["medical equipment"] != "No"][:3]
    kwh = survey["kwh"].copy()
    kwh[[*wasteful, *on_oxygen]], kwh[stuck] = 20_000, 5
    session = session_with(survey.assign(kwh=kwh))
    assert set(session.contacts(ContactSettings("efficiency", 3)).table.index) == set(wasteful)
    assert set(session.contacts(ContactSettings("meter-check", 9)).table.index) == {*wasteful, *stuck, *on_oxygen}
    assert not set(session.contacts(ContactSettings("efficiency", 900)).table.index) & {*stuck, *on_oxygen}


def test_a_control_group_is_a_seeded_draw_from_the_same_ranks(session, survey):
    result = session.contacts(ContactSettings("efficiency", 100, 50))
    assert (len(result.table), len(result.control)) == (100, 50)
    assert sorted(result.both["rank"]) == list(range(1, 151))
    # A random third of the ranks 1 to 150 has a mean of 75.5, with a standard error of 5.
    assert result.control["rank"].mean() == pytest.approx(75.5, abs=15)
    again, other = (session_with(survey, seed).contacts(ContactSettings("efficiency", 100, 50)) for seed in (0, 1))
    assert list(again.control["rank"]) == list(result.control["rank"]) != list(other.control["rank"])
    with pytest.raises(InputError, match="Only an efficiency campaign"):
        ContactSettings("assistance", 100, 50)


def test_a_household_keeps_its_group_when_the_list_is_edited(survey):
    session = session_with(survey)
    first = session.contacts(ContactSettings("efficiency", 100, 20))
    control_ids = set(first.control["id"])
    assert not control_ids & set(session.contacts(ContactSettings("efficiency", 101, 20)).table["id"])
    for excluded_ids in (first.table["id"][:1], first.control["id"][:1], first.table["id"]):
        session.exclude_ids("\n".join(excluded_ids).encode())
        edited = session.contacts(ContactSettings("efficiency", 100, 20))
        assert not control_ids & set(edited.table["id"])
        assert not set(first.table["id"]) & set(edited.control["id"])


def test_the_draw_has_the_requested_share_and_ignores_order_and_spelling():
    numbers = pd.Series(np.arange(1, 20_001))
    is_control = mark_control_households(numbers, 300, 100, seed=0)
    # The standard error of a share of 0.25 among 20,000 is 0.003.
    assert is_control.mean() == pytest.approx(0.25, abs=0.01)
    padded_in_reverse = numbers[::-1].map("{:07d}".format)
    assert mark_control_households(padded_in_reverse, 300, 100, seed=0)[::-1].tolist() == is_control.tolist()
    assert (is_control & mark_control_households(numbers, 300, 100, seed=1)).mean() == pytest.approx(0.0625, abs=0.01)


@pytest.mark.parametrize(
    "listed",
    [
        lambda ids: "\n".join(ids).encode(),
        lambda ids: ", ".join(ids).lower().encode(),
        lambda ids: ("Opted out\n\nNote;Account\n" + "".join(f"by phone;{one}\n" for one in ids)).encode(),
        lambda ids: workbook(List=pd.DataFrame({"when": 2024, "customer id": ids})),
        lambda ids: pd.DataFrame({"id": ids}).to_parquet(),
    ],
)
def test_excluded_ids_give_their_places_to_the_next(session, listed):
    wanted = ContactSettings("meter-check", 10)
    top = session.contacts(ContactSettings("meter-check", 13)).table["id"].tolist()
    try:
        session.exclude_ids(listed(top[:3]))
        result = session.contacts(wanted)
    finally:
        session.exclude_ids(None)
    assert result.table["id"].tolist() == top[3:]
    assert finding(result, "excluded-ids").message.startswith("Left out 3 households")


def test_a_list_needs_a_purpose_and_an_exclusion_list_that_matches_nobody_is_refused(session):
    with pytest.raises(InputError, match="Choose a purpose first"):
        session.contacts()
    with pytest.raises(InputError, match="no id of the survey"):
        session.exclude_ids(b"id\nX1\nX2\n")


def test_the_command_adds_up_its_exclusion_lists_and_the_studys(session, tmp_path):
    ranked = session.contacts(ContactSettings("meter-check", 6)).table["id"].tolist()
    reopened = Session.open(session.saved())
    reopened.exclude_ids(ranked[0].encode())
    reopened.save(tmp_path / "study.wattlens")
    arguments = ["contacts", tmp_path / "study.wattlens", "--purpose", "meter-check", "--size", "3"]
    for household_id in ranked[1:3]:
        (tmp_path / household_id).write_text(household_id)
        arguments += ["--exclude", tmp_path / household_id]
    assert wattlens(*arguments, "--out", tmp_path / "list.csv").returncode == 0
    assert pd.read_csv(tmp_path / "list.csv")["id"].tolist() == ranked[3:]
    refusal(*arguments, "--out", tmp_path / ranked[1])
    assert (tmp_path / ranked[1]).read_text() == ranked[1]


def test_the_command_writes_the_same_list(session, study, tmp_path):
    done = wattlens(
        "contacts", study, "--purpose", "efficiency", "--size", "8", "--control", "4", "--out", tmp_path / "list.csv"
    )
    written, ours = pd.read_csv(tmp_path / "list.csv"), session.contacts(ContactSettings("efficiency", 8, 4))
    assert (written["id"].tolist(), done.stdout.splitlines()[0]) == (ours.both["id"].tolist(), ours.headline)
    assert written["group"].tolist() == ["contact"] * 8 + ["control: do not contact"] * 4
