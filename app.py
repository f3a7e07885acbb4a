"""The dashboard's navigation. Start it with `wattlens` or `streamlit run app.py`."""

import os
import sys
from contextlib import ExitStack
from functools import partial

import streamlit as st

from engine import InputError
from engine.home import HOME, STUDY_VARIABLE
from pages.server.application import Server
from pages.shared.access import draw_sign_out_button, require_sign_in
from pages.shared.retention import enable_rerun_on_reconnection, hold_browser_work
from pages.shared.show import compile_notice
from pages.shared.staff import fitted, staff_page

_PAGES = {
    "data": "Data",
    "profiles": "Profiles",
    "comparison": "Method comparison",
    "drivers": "Drivers",
    "outprofiled": "Out-profiled",
    "recommender": "Recommender",
    "forecast": "Forecast",
    "poverty": "Fuel poverty",
    "household": "Household",
    "contacts": "Contact list",
    "report": "Report",
}
# The answer comes higher on the screen, narrow columns stack on a tablet, and a notice never blocks the menu.
# The toolbar sits beside the title, and the notices take no height unless there is one.
_STYLE = """<style>
.stMainBlockContainer { padding-top: 3.3rem }
@media (max-width: 1100px) { .stMainBlockContainer { padding-left: 1.5rem; padding-right: 1.5rem } }
@media (max-width: 900px) { .stColumn { min-width: min(100%, 320px) !important } }
h1 { font-size: 1.9rem !important; padding: .6rem 0 .2rem !important }
.stToastContainer, .stToastContainer * { pointer-events: none !important }
.stMainBlockContainer > .stVerticalBlock { position: relative }
div:has(> .st-key-toolbar) { position: absolute; top: 0; right: 0; width: auto; z-index: 1 }
.st-key-toolbar > :not(:has(button)), div:has(> .st-key-notices:not(:has(p))) { display: none }
.st-key-notices { padding-top: 2.6rem }
@media (max-width: 900px) { div:has(> .st-key-toolbar) { position: static; align-self: end } }
@media print { .st-key-toolbar { display: none } }
</style>"""


def main() -> None:
    # An emoji, because the browser would fetch a Material icon for the tab from Google.
    st.set_page_config(page_title="Wattlens", page_icon="⚡", layout="wide")
    st.html(_STYLE)
    server.sweeper.postpone_collection()
    toolbar = st.container(key="toolbar", horizontal=True, width="content")
    with toolbar:
        enable_rerun_on_reconnection()
    user_id = None
    if server.sign_in_policy:
        user_id = require_sign_in(server.sign_in_policy)
        with toolbar:
            draw_sign_out_button()
    if served:
        st.navigation([st.Page(partial(staff_page, served), title="Household")], position="hidden").run()
        return
    pages = [st.Page(HOME / f"pages/{name}.py", title=title, default=name == "data") for name, title in _PAGES.items()]
    current_page = st.navigation(pages, position="top")
    with ExitStack() as stack:
        if server.is_running:
            stack.enter_context(hold_browser_work(server, user_id, toolbar, notices=st.container(key="notices")))
        stack.enter_context(compile_notice())
        current_page.run()


try:
    study = os.environ.get(STUDY_VARIABLE)
    server = Server(serves_study=bool(study))
    served = fitted(study) if study else None
except InputError as refusal:
    print(refusal, file=sys.stderr)
    sys.exit(2)

# A callable entry point: with a script, the `pages` folder would let a cold link to a page skip this file.
app = st.App(main, middleware=server.build_middleware(), lifespan=server.run_lifespan)
