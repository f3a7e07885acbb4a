"""What households will use and pay."""

import streamlit as st

from pages.shared import outlook, show
from pages.shared.reading_loading import readings_loader
from pages.shared.state import current_session

st.title("Forecast", anchor=False)
session = current_session()
session.complete_sample()
title = (
    show.plain(session.readings.headline)
    if session.has_readings
    else "This page needs readings or bills, or the sample"
)
with st.expander(title, expanded=not session.has_readings, icon=":material/upload_file:"):
    readings_loader(session)
if not session.has_readings:
    st.stop()

top = st.container()
outlook.settings(session)
with top:
    with show.stopping_on_error(), show.progress("Backtesting") as report:
        result = session.forecast(progress=report)
    show.findings(finding for finding in result.collect_findings(session.readings) if finding.warning)
    outlook.summary(result)
    st.caption(show.plain(result.verdict))
show.tabs("forecast", outlook.TABS, session, result)
