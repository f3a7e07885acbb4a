import numpy as np
import pytest

from engine import ContactSettings, InputError, Session
from tests.support import ROOT, planted, session_with, utility_survey

ID_STYLES = {
    "prefixed": lambda row: f"H{row:04d}",
    "small numbers": str,
    "account numbers": lambda row: str(100_000 + row),
    "with spaces": lambda row: f"Flat {row} A",
}


def build_session(style):
    return session_with(planted(300).assign(id=[ID_STYLES[style](row) for row in range(1, 301)]))


def read_ids(session, text):
    session.exclude_ids(None)
    session.exclude_ids(text.encode())
    return session.exclusion_lists["the list"]


@pytest.mark.parametrize("style", ID_STYLES)
def test_ids_are_read_whatever_the_separators_and_the_number_on_a_line(style):
    session = build_session(style)
    rng = np.random.default_rng(0)
    for _ in range(60):
        expected = [ID_STYLES[style](row) for row in rng.choice(np.arange(1, 301), rng.integers(1, 40), replace=False)]
        separators = rng.choice([",", ", ", ";", " ; ", " ", "\t", "  "], rng.integers(1, 4)).tolist()
        text = str(rng.choice(["", "id\n", "Opted out\n", "Opt-outs, March\n\n", "Do not contact: "]))
        text += "".join(household_id + rng.choice([*separators, "\n"]) for household_id in expected)
        assert set(read_ids(session, text)) == set(expected), text


@pytest.mark.parametrize(
    "text",
    [
        "id,age\n17,45\n230,61\n",
        "age;customer id\n45;17\n61;230\n",
        "who,people\n17,2\n230,2\n",
        "id age\n17 45\n230 61\n",
        "17,Smith,45\n230,Jones,61\n",
        "17,2024-03-05\n230,2024-03-06\n",
        "17,2\n230,2\n",
        "17 5/3/2024\n230 12/3\n",
        "Opt-outs 24\n17\n230\n",
        "id,note\n17,moved to 12 High Street\n230,\n",
        "17 moved on 5 May\n230 asked twice\n",
        'id,note\n"17, 230",one family\n',
    ],
)
def test_numbers_beside_the_ids_are_not_ids(text):
    assert read_ids(build_session("small numbers"), text) == ["17", "230"]


@pytest.mark.parametrize(
    "text",
    [
        "Do not contact, updated 8 Jan\n100017, 100230\n100005, 100099\n",
        "Household ids, do not contact\n100017, 100230\n100005, 100099\n",
        "100017\n100230/100005+100099\n",
        "100017\nID100230 ID100005 no.100099\n",
        "id,reason\n100017,moved\n100230,asked twice\n100005, 100099\n",
    ],
)
def test_no_typed_id_is_lost(text):
    assert set(read_ids(build_session("account numbers"), text)) == {"100017", "100230", "100005", "100099"}


def test_a_second_id_column_of_a_table_is_not_read():
    assert read_ids(build_session("prefixed"), "id,referred by\nH0001,H0002\nH0003,H0004\n") == ["H0001", "H0003"]


def test_an_id_with_spaces_does_not_exclude_the_id_that_it_starts_with():
    session = session_with(planted(300).assign(id=[f"Flat {row // 2}{' A' * (row % 2)}" for row in range(300)]))
    assert read_ids(session, "Flat 3 A Flat 4\nFlat 5 A\n") == ["Flat 3 A", "Flat 4", "Flat 5 A"]


def test_a_thousands_separator_does_not_split_an_id():
    assert read_ids(build_session("account numbers"), 'id\n"100,017"\n"100,230"\n') == ["100017", "100230"]


def test_lists_add_up_through_a_saved_study_and_can_be_removed_one_by_one():
    def list_contacts(session):
        return session.contacts(ContactSettings("meter-check", 6)).table["id"].tolist()

    session = session_with(utility_survey(300))
    ranked = session.contacts(ContactSettings("meter-check", 9)).table["id"].tolist()
    session.exclude_ids(f"{ranked[0]} {ranked[1]}".encode(), "list.txt")
    session = Session.open(session.saved())
    session.exclude_ids(f"{ranked[1]} {ranked[2]}".encode(), "list.txt")
    with pytest.raises(InputError):
        session.exclude_ids(b"nobody")
    session = Session.open(session.saved())
    assert session.exclusion_lists == {"list.txt": ranked[:2], "list.txt (2)": ranked[1:3]}
    assert list_contacts(session) == ranked[3:]
    session.remove_exclusion_list("list.txt")
    assert list_contacts(session) == [ranked[0], *ranked[3:8]]
    session.exclude_ids(None)
    assert list_contacts(session) == ranked[:6]


def test_a_list_adds_to_that_of_a_version_1_study():
    session = Session.open(ROOT / "tests/study/version-1.wattlens")
    session.exclude_ids(b"H0003", "moved.txt")
    assert session.exclusion_lists == {"opted out.txt": ["H0001", "H0002"], "moved.txt": ["H0003"]}
