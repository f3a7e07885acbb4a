"""Everything about one household, on one screen."""

import streamlit as st

from pages.shared import show
from pages.shared.desk import desk
from pages.shared.loading import ready_session
from pages.shared.state import current_session

st.title("Household", anchor=False)
session = current_session()
session.complete_sample()
if session.has_survey or not session.has_readings:
    ready_session(needs_target=False, captioned=False)
with show.progress("Fitting the models, once for all households") as report:
    lookup = session.lookup(progress=report)
desk(lookup)
