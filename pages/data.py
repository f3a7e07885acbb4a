"""Load a survey, and confirm what each column is."""

import streamlit as st

from engine.charts.survey import distribution
from engine.home import HOME
from engine.intake.column import Kind
from pages.shared import show
from pages.shared.editing import column_editor, column_finder, order_editor, target_editor
from pages.shared.loading import codebook_loader, study_download, survey_loader, target_question
from pages.shared.state import current_session
from pages.shared.view_state import bind_option, get_store
from pages.shared.weights import replicate_loader

_USES = {
    "To explain use": "Start with Method comparison, then Drivers, and hand over a Report.",
    "To plan a campaign": "Contact list ranks households for assistance, efficiency or a meter check.",
    "To answer a call": "Household puts one account's use, target, forecast and risk on one screen.",
}
_PREVIEWED, _MOST_ORDERED = 60, 30

st.title("Data", anchor=False)
session = current_session()
top = st.container()
survey_loader(session)

if not session.has_survey:
    with top:
        show.answer("Wattlens finds which survey questions explain household energy use.")
        st.write("It needs a column of consumption in kWh, or a ready-made profile, and the households' answers.")
    for side, (who, what) in zip(st.columns(len(_USES), border=True), _USES.items(), strict=True):
        side.markdown(f"**{who}**  \n{what}")
    st.stop()

survey = session.survey
with top:
    show.answer(survey.headline)
if survey.choices:
    target_question(session)
else:
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("See which questions matter", type="primary", icon=":material/checklist:"):
            st.switch_page(HOME / "pages/comparison.py")
        if st.button("See the profiles", icon=":material/bar_chart:"):
            st.switch_page(HOME / "pages/profiles.py")
        if st.button("Choose whom to contact", icon=":material/call:"):
            st.switch_page(HOME / "pages/contacts.py")
        study_download(session)

if found := [finding for finding in survey.findings if finding.code != "choose-target"]:
    st.subheader("What was done", anchor=False)
    show.findings(found)

codebook_loader(session)

st.subheader("Columns", anchor=False)
if not survey.choices:
    target_editor(session)
names = column_finder(session)
weighted = " The distributions are weighted, and the shares missing are not." * bool(survey.weights)
st.caption(f"Double-click a kind, a role or a code to change it.{weighted}")
column_editor(session, names)
replicate_loader(session)
if not names:
    st.stop()

st.subheader("One column", anchor=False)
default_name = next((name for name in survey.target if name in names), names[0])
binding = bind_option(get_store("survey"), "charted column", names, default_name)
column = survey.columns[st.selectbox("Column to chart", format_func=survey.title, width=560, **binding)]
show.chart(distribution(column, survey.weights), "Households by answer")
st.caption(show.plain(survey.mean_sentence(column.name)))
if column.kind in (Kind.CATEGORY, Kind.ORDERED) and column.level_count <= _MOST_ORDERED:
    order_editor(session, column)

st.subheader("Preview", anchor=False)
cut = f" These are the first {_PREVIEWED} columns; search above for others." * (len(names) > _PREVIEWED)
st.caption(f"The first households, as they were understood.{cut}")
show.grid(survey.preview(names=names[:_PREVIEWED]), "Preview", {name: name for name in names[:_PREVIEWED]})
show.download(survey.preview, "Preview")
