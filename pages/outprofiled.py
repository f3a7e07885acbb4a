"""The households that do not fit: who they are, which way, and why."""

import streamlit as st

from engine.charts.outprofiled import MOST_POINTS, actual_against_expected
from engine.export.tables import excel_bytes
from engine.outprofiled.results import DIRECTIONS
from pages.shared import flag_details, flagged, show
from pages.shared.circumstances import circumstance_settings
from pages.shared.flag_settings import answer_filters, list_size, refused_settings
from pages.shared.loading import ready_session

_COLUMNS = {
    "rank": st.column_config.NumberColumn("Rank", width=50),
    "score": show.number("Score", "%.1f", "Larger is more unusual"),
    "excess_kwh": show.number("Difference (kWh)", "%,.0f"),
    "excess_cost": show.number("Excess cost", "%,.0f"),
    "main_reason": st.column_config.TextColumn("Main reason", width=350),
}

st.title("Out-profiled households", anchor=False)
session = ready_session()
with refused_settings(session), show.progress("Judging each household by its answers") as report:
    result = session.out_profiled(report)
show.answer(result.headline)
st.caption(show.plain(f"{result.scores.verdict} Each household is judged by a model that never saw it."))
if result.profiles and not result.in_kwh:
    show.findings(one for one in result.profiles.findings if one.warning)

left, right = st.columns([2, 1], gap="large")
with right:
    flagged.search(result)
    list_size(session)
    among = answer_filters(result)
with left:
    figure = actual_against_expected(result, among)
    flagged.chart(result, figure, "Each household's actual against its expected use")
    sampled = f" Up to {MOST_POINTS:,} of each kind are drawn." * int(among.sum() > MOST_POINTS)
    st.caption(f"Click a point, or Open in a row below, to see a household.{sampled}")

listed = result.flagged[among[result.flagged.index]]
sides = {side: listed[listed["direction"] == name].drop(columns="direction") for side, name in DIRECTIONS.items()}
kwh = {name: show.number(f"{name.title()} (kWh)", "%,.0f") for name in ("actual", "expected") if result.in_kwh}
for tab, (side, rows) in zip(st.tabs(["Far above", "Far below"]), sides.items(), strict=True):
    with tab:
        st.markdown(show.plain(result.summary(rows, side)))
        shown = rows.drop(columns=["low", "high", "profile", "reasons"], errors="ignore").dropna(axis=1, how="all")
        flagged.grid(result, shown, f"Far {DIRECTIONS[side]}", _COLUMNS | kwh)
with st.container(horizontal=True):
    show.download(listed, "Out-profiled", "The list as CSV")
    sheets = {f"Far {DIRECTIONS[side]}": rows for side, rows in sides.items()}
    show.file(lambda: excel_bytes(sheets), "Out-profiled.xlsx", "The list as Excel")
    show.download(result.table, "All households", "Every household as CSV")
show.findings(one for one in result.findings if one.warning or one.code in ("short-list", "no-price", "price"))
with st.expander("Price, support and income"):
    circumstance_settings(session, result.explainer.needs)

show.tabs("flags", flag_details.TABS, session, result, among)
