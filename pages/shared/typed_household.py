"""Widgets for a household that is not in the survey: its use, its answers and its needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from engine.intake.column import Column, Kind, Role
from engine.intake.survey import Survey
from engine.intake.vocabulary import month_series, times_a_year
from engine.problems import listing
from pages.shared import show
from pages.shared.view_state import Store, bind_option, bind_value

_USE = "typed use"
_SUPPORT = "typed support"
_UNDER_65 = "typed under 65"
_ASSESSED = "assessed household"
_MONTHS_A_YEAR = 12
_PERIODS_BY_TIMES_A_YEAR = {1: "a year", 4: "a quarter", 12: "a month", 52: "a week", 365: "a day"}


@dataclass(frozen=True)
class Typed:
    answers: dict[str, str]
    kwh: float | None
    support: bool
    under_65: bool


@dataclass(frozen=True, kw_only=True)
class TypedForm:
    """`asks_age` adds the under-65 box, which changes only advice."""

    survey: Survey
    questions: Sequence[Column]
    asks_age: bool
    column_count: int = 1


def describe_use_period(survey: Survey) -> str:
    """Return the period that the sum of the survey's consumption columns covers, such as "a year"."""
    meanings = [column.meaning for column in survey.having(Role.CONSUMPTION)]
    if len(meanings) > 1 and all(month_series(meaning) is not None for meaning in meanings):
        return "a year" if len(meanings) == _MONTHS_A_YEAR else f"{len(meanings)} months"
    # A lone column is one month only if it names the month: a number in its name may be anything.
    if len(meanings) == 1 and month_series(re.sub(r"\d", "", meanings[0])) is not None:
        return "a month"
    times = round(times_a_year(meanings[0])) if meanings else 1
    return _PERIODS_BY_TIMES_A_YEAR.get(times, f"{round(365 / times)} days")


def ask_for_household(form: TypedForm, store: Store) -> Typed:
    """Draw the fields, and return their values as of the last click on Assess.

    This is not an `st.form`, which would lose unsubmitted values on a change of page, tab or way.
    """
    cell_count = len(form.questions) + 1
    cells = (cell for _ in range(cell_count) for cell in st.columns(form.column_count, vertical_alignment="bottom"))
    entered: dict[str, Any] = {}
    label = f"Its use (kWh) in {describe_use_period(form.survey)}"
    entered[_USE] = next(cells).number_input(
        label, value=None, step=100.0, format="%g", placeholder="Not known", **bind_value(store, _USE)
    )
    for question in form.questions:
        with next(cells):
            entered[_get_answer_key(question)] = _ask_question(question, store)
    assessed = store.setdefault(_ASSESSED, {})
    with st.container(horizontal=True, vertical_alignment="center"):
        entered[_SUPPORT] = st.checkbox(
            "It reports hardship or medical equipment", **bind_value(store, _SUPPORT, False)
        )
        if form.asks_age:
            entered[_UNDER_65] = st.checkbox("Everyone in it is under 65", **bind_value(store, _UNDER_65, False))
        if st.button("Assess", type="primary"):
            assessed.update(entered)
        household = _build_household(form, assessed)
        if household != _build_household(form, entered):
            st.caption("Press Assess to use your changes.")
    return household


def _build_household(form: TypedForm, values: dict[str, Any]) -> Typed:
    answers = {}
    for question in form.questions:
        answer = values.get(_get_answer_key(question))
        # An edit or a codebook may have renamed the answer since it was chosen.
        if answer and (question.kind is Kind.NUMBER or answer in question.texts):
            answers[question.name] = answer
    return Typed(
        answers=answers,
        kwh=values.get(_USE),
        support=bool(values.get(_SUPPORT)),
        under_65=form.asks_age and bool(values.get(_UNDER_65)),
    )


def _get_answer_key(question: Column) -> str:
    return f"typed {'number' if question.kind is Kind.NUMBER else 'answer'} {question.name}"


def _ask_question(question: Column, store: Store) -> Any:
    label = show.plain(question.title)
    key = _get_answer_key(question)
    if question.kind is not Kind.NUMBER:
        return st.selectbox(label, index=None, placeholder="Not known", **bind_option(store, key, question.texts))
    hint = show.plain(f"Or {listing(question.texts, last='or')}") if question.texts else None
    return st.text_input(label, placeholder="A number, if known", help=hint, **bind_value(store, key, ""))
