"""Widgets for the out-profiled list: how long it is, and which households it is narrowed to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import streamlit as st

from engine import Circumstances, FlagSettings, InputError, RecommenderSettings, Session
from engine.arrays import Flags
from engine.outprofiled.results import OutProfiled
from engine.selection.groups import groupings, groups_of
from pages.shared import show
from pages.shared.view_state import bind_options, get_store

_UNITS = ["%", "households"]


@contextmanager
def refused_settings(session: Session) -> Iterator[None]:
    """Edited rules and answers can outlive the profiles or columns that they name, so offer a way out."""

    def reset() -> None:
        session.flag_settings = replace(session.flag_settings, rules=None)
        session.advice_settings = RecommenderSettings()
        session.circumstances = Circumstances(session.circumstances.price_per_kwh)

    try:
        yield
    except InputError as problem:
        show.error(problem)
        edited = (session.flag_settings.rules, session.advice_settings.changeable, session.circumstances.low_income)
        if session.circumstances.support or edited != (None, None, None):
            st.button("Drop my edited rules and answers", on_click=reset)
        st.stop()


def list_size(session: Session) -> None:
    state, settings, rows = st.session_state, session.flag_settings, session.survey.rows

    def resize() -> None:
        size = {"count": state.flag_count} if settings.count else {"share": state.flag_percent / 100}
        session.flag_settings = replace(settings, **size)

    def change_unit() -> None:
        wanted = settings.wanted(rows)
        share = min(1, max(0.001, round(wanted / rows, 3)))
        session.flag_settings = FlagSettings(share, None if settings.count else wanted, settings.rules)

    state.update(flag_percent=100 * settings.share, flag_count=settings.count, flag_unit=_UNITS[bool(settings.count)])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if settings.count:
            st.number_input("How many to flag", 1, step=10, key="flag_count", on_change=resize)
        else:
            st.number_input(
                "How many to flag", 0.1, 100.0, step=0.5, format="%.1f", key="flag_percent", on_change=resize
            )
        st.segmented_control(
            "Unit", _UNITS, key="flag_unit", required=True, on_change=change_unit, label_visibility="collapsed"
        )


def answer_filters(result: OutProfiled) -> Flags:
    store = get_store("survey")
    among = np.ones(result.survey.rows, bool)
    binding = bind_options(store, "filters", groupings(result.survey))
    for name in st.multiselect("Filter by", format_func=show.title, placeholder="Any question", **binding):
        answers, group = groups_of(result.survey, name)
        binding = bind_options(store, f"filter {name}", answers)
        if picked := st.multiselect(show.plain(show.title(name)), placeholder="All answers", **binding):
            among &= np.isin(group, [answers.index(answer) for answer in picked])
    if not among.all():
        st.caption(f"{among.sum():,} households match, and {np.count_nonzero(result.sides[among]):,} are flagged.")
    return among
