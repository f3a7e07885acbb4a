"""Hand the work on: a report for a manager, or a study to reopen, serve to staff or score customers with."""

import streamlit as st

from engine import report_html, report_workbook
from engine.problems import select_warnings
from pages.shared import show
from pages.shared.loading import ready_session, study_download
from pages.shared.state import current_session
from pages.shared.view_state import bind_value, get_store

st.title("Report", anchor=False)
session, state = current_session(), st.session_state
session.complete_sample()
if session.has_survey or not (session.has_readings or session.has_log):
    ready_session(needs_target=False)

left, right = st.columns([3, 2], gap="large")
with right, st.container(border=True):
    st.markdown("**Save the study**")
    st.write("One file holds your tables and every setting. Upload it on the Data page to carry on where you left off.")
    study_download(session)
    st.caption("It holds every answer in the survey, so keep it as safe as the survey. It also serves these commands:")
    commands = "wattlens --study study.wattlens\nwattlens score study.wattlens customers.csv --out scores.csv"
    st.code(commands, None, wrap_lines=True)

with left:
    st.write("The report runs every analysis that your data allows, with the settings that you chose on each page.")
    households = st.checkbox(
        "Include rows for single households",
        help="Without them, groups of fewer than five households are hidden too.",
        **bind_value(get_store("survey"), "report households", False),
    )
    # Asked for once a visit, since a large survey's comparison takes minutes.
    if not (
        st.button("Write the report", type="primary", icon=":material/description:")
        or state.get("report_wanted") is session.loaded is not None
    ):
        st.stop()
    state.report_wanted = session.loaded
    with show.stopping_on_error(), show.progress("Running the analyses") as progress:
        report = session.report(households, progress)
    with st.container(horizontal=True):
        show.file(lambda: report_html(report), "Wattlens report.html", "The report, as one HTML file")
        show.file(lambda: report_workbook(report), "Wattlens report.xlsx", "Every table, as Excel")
    show.answer("The findings")
    st.markdown("\n".join(f"1. **{show.plain(one.title)}.** {show.plain(one.finding)}" for one in report.sections))
    for title, why in report.left_out.items():
        st.caption(show.plain(f"Not covered: {title}. {why}"))
    st.caption(show.plain(report.privacy))
    show.findings(select_warnings(report.notes))
