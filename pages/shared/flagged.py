"""Open one household, from a search, a point or a row, beside its similar homes.

Each way in is a fragment, so that opening a household does not draw the rest of the page again.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from engine.charts.outprofiled import beside_similar_homes
from engine.intake.column import Role
from engine.outprofiled.household import Household
from engine.outprofiled.results import OutProfiled
from pages.shared import show
from pages.shared.picking import open_household, openable_grid


@st.fragment
def search(result: OutProfiled) -> None:
    def find() -> None:
        if typed := st.session_state.household_id.strip():
            st.session_state.opened_household = result.row_of(typed)
            st.session_state.household_id = ""

    label = "Find a household by its " + ("id" if result.survey.having(Role.ID) else "row in the file")
    st.text_input(label, key="household_id", on_change=show.attempt, args=("search", find), icon=":material/search:")
    show.refusal("search")
    _show_if_opened(result)


@st.fragment
def chart(result: OutProfiled, figure: go.Figure, description: str) -> None:
    """The figure's points carry their households' rows."""
    # A new key after each click clears the selection, so that the same household can be clicked again.
    clicks = st.session_state.get("points_clicked", 0)
    key = f"points {clicks}"

    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            st.session_state.update(opened_household=point["customdata"], points_clicked=clicks + 1)

    show.chart(figure, description, key=key, on_select=clicked, selection_mode="points")
    _show_if_opened(result)


@st.fragment
def grid(result: OutProfiled, table: pd.DataFrame, name: str, columns: Mapping[str, Any]) -> None:
    """The table's index is its households' rows."""

    def clicked(place: int) -> None:
        st.session_state.opened_household = int(table.index[place])

    openable_grid(table, name, columns, clicked, row_height=66)  # Text wraps only in rows above 64 pixels.
    _show_if_opened(result)


def _show_if_opened(result: OutProfiled) -> None:
    if (row := st.session_state.pop("opened_household", None)) is not None:
        household = result.household_at(row)
        st.dialog(show.plain(f"Household {household.id}"), width="large")(_describe)(household, result.in_kwh)


def _describe(household: Household, in_kwh: bool) -> None:
    standing, *reasons = household.reasons
    st.badge(
        f"Flagged: {household.mark}" if household.mark else "Not flagged", color="blue" if household.mark else "gray"
    )
    st.markdown(f"**{show.plain(standing)}**")
    left, right = st.columns(2, gap="large")
    left.markdown("\n".join(f"- {show.plain(reason)}" for reason in reasons))
    with right:
        st.caption(show.plain(household.comparison))
        if len(household.beside):
            show.chart(beside_similar_homes(household, in_kwh), "This home beside similar homes")
    if st.button("See everything about this household", icon=":material/person:"):
        open_household(household.id)
    effect = ("Moves expected kWh by", "%+,.0f") if in_kwh else ("Pull to a higher profile", "%+.2f")
    show.table(household.answers, "Household answers", {"effect": show.number(*effect)}, "content")
