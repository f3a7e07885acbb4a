import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError
from engine.intake.answers import answer_levels, answers_text, having_answers
from tests.support import read

COLUMNS = read(
    {
        "rooms": [1, 2, 3.5, 4, 5, 60, None],
        "heating": ["Gas", "Oil; or coal", "up to you", "Gas", "Wood", "Oil", "Gas"],
        "income": ["Under 10", "10 to 19", "20 to 29", "30 to 39", "40 to 49", "50 or more", "Don't know"],
    }
).columns


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("rooms", "up to 2", [0, 1]),
        ("rooms", "<= 3", [0, 1]),
        ("rooms", "5 or more", [4, 5]),
        ("rooms", "2 to 4; 60", [1, 2, 3, 5]),
        ("rooms", "7", []),
        ("heating", " gas ;WOOD", [0, 3, 4, 6]),
        ("heating", "up to you", [2]),
        ("income", "10 to 19 to 30 to 39", [1, 2, 3]),
        ("income", "at least 40 to 49; don't know", [4, 5, 6]),
    ],
)
def test_answers_are_read_as_typed(name, text, rows):
    assert np.flatnonzero(having_answers(COLUMNS[name], answer_levels(COLUMNS[name], text))).tolist() == rows


@pytest.mark.parametrize(("name", "text"), [("rooms", "many"), ("rooms", "4 to 2"), ("heating", "up to Gas")])
def test_an_unknown_answer_is_named(name, text):
    with pytest.raises(InputError, match=f'{name} has no answer "{text}"'):
        answer_levels(COLUMNS[name], text)


@given(st.sampled_from(list(COLUMNS)), st.lists(st.booleans(), min_size=7, max_size=7))
def test_any_set_of_answers_survives_being_written_and_read(name, marks):
    column = COLUMNS[name]
    levels = np.array(marks[: column.level_count])
    assert answer_levels(column, answers_text(column, levels)).tolist() == levels.tolist()
