"""Assign a queue of families to vacant dwellings."""

import streamlit as st

from engine import Home, Session
from engine.charts.poverty import allocation
from engine.problems import listing
from engine.workspace import SAMPLE_LIST_NAMES
from pages.shared import show
from pages.shared.home_form import RECONSTRUCTION, field_input, setting
from pages.shared.uploads import sample_button, table_loader

_LISTS = {
    "families": "Families in queue order, with people and monthly income",
    "dwellings": "Vacant dwellings, with bedrooms and whatever else is known",
}


def view(session: Session) -> None:
    where = setting(session)
    *sides, options = st.columns([2, 2, 1.4])
    for side, (name, label) in zip(sides, _LISTS.items(), strict=True):
        with side:
            table_loader(session, name, label, "lists")
    with options:
        price = field_input("price", where)
        loaded_names = [session.tables[use].name for use in _LISTS if use in session.tables]
        own_names = [name for name in loaded_names if name not in SAMPLE_LIST_NAMES.values()]
        sample_button("lists", session.load_sample_lists, replaced_name=listing(own_names) or None)
    if _LISTS.keys() - session.tables.keys():
        show.need("This needs a list of families and a list of dwellings. Upload both, or try the sample.")
        return
    queue, vacant = (session.tables[name] for name in _LISTS)
    with show.stopping_on_error(), show.progress("Simulating each dwelling") as report:
        result = session.homes.allocate(
            queue.table, vacant.table, {"price": price}, where.climate, where.us, progress=report
        )
    st.caption(
        show.plain(f"From {queue.name} and {vacant.name}. A price in the dwellings' file comes before the one above.")
    )
    show.answer(result.headline)
    st.markdown(result.worst_off)
    show.findings(result.findings)
    show.chart(allocation(result.table, Home.threshold), "Each family's index under both ways")
    titles = {"queue_dwelling": "Dwelling by the queue", "queue_at_risk": "At risk by the queue"}
    shares = {"fppri": show.number("Index", "percent"), "queue_fppri": show.number("Index by the queue", "percent")}
    show.table(result.table, "Allocation", titles | shares)
    st.caption(f"The queue decides who is housed; the assignment decides where. {RECONSTRUCTION}")
