"""One household on one screen, for an analyst or for staff."""

import streamlit as st

from engine import InputError
from engine.charts.card import card_html
from engine.problems import counted
from engine.service.lookup import Lookup
from engine.service.results import optional, required
from pages.shared import show
from pages.shared.picking import household_picker
from pages.shared.typed_household import Typed, TypedForm

_PRINT = """<button id="print-card" style="all: unset; cursor: pointer; text-decoration: underline">
Print this sheet</button>
<script>document.getElementById("print-card").onclick = () => window.print()</script>"""


@st.fragment
def desk(lookup: Lookup) -> None:
    def get_form() -> TypedForm:
        survey = required(lookup.results.survey)
        has_advice = optional(lookup.results.advice) is not None
        return TypedForm(survey=survey, questions=lookup.asked, asks_age=has_advice, column_count=4)

    # Staff have no `Session`, and a caller's details should not outlast the browser tab.
    store = st.session_state.setdefault("staff view state", {}) if lookup.staff else None
    wanted = household_picker(get_form if lookup.has_survey else None, lookup.example, store)
    if wanted is None or (isinstance(wanted, Typed) and not wanted.answers and wanted.kwh is None):
        show.need("Type an account number or id." if wanted is None else "Give whichever answers are known.")
        return
    try:
        if isinstance(wanted, Typed):
            with st.spinner("Assessing the household"):
                card = lookup.typed(wanted.answers, wanted.kwh, wanted.support, wanted.under_65)
        else:
            card = lookup.find(wanted)
    except InputError as problem:
        show.error(problem)
        return
    st.html(card_html(card, lookup.source))
    st.html(_PRINT, unsafe_allow_javascript=True)
    if card.findings:
        title = f"{counted(len(card.findings), 'warning')} about the data behind this card"
        with st.expander(title, icon=":material/warning:"):
            show.findings(card.findings)
