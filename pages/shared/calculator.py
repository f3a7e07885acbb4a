"""One home's fuel-poverty risk, by simulation."""

import streamlit as st

from engine import Home, InputError, Session
from engine.charts.poverty import monthly_costs, what_ifs
from engine.poverty.home.index import FuelPoverty
from pages.shared import show
from pages.shared.home_form import RECONSTRUCTION, Setting, home_fields, setting
from pages.shared.uploads import table_loader


def view(session: Session) -> None:
    where = setting(session)
    form, answer = st.columns([2, 3], gap="large")
    with form:
        fields = home_fields(where)
    with answer, show.stopping_on_error():
        result = session.homes.assess(Home(**fields), where.climate)
        _answer(session, result, where)
    with form, st.expander("A list of dwellings", key="list of dwellings", on_change="rerun") as section:
        if section.open:
            _many(session, fields, where)


def _answer(session: Session, result: FuelPoverty, where: Setting) -> None:
    home, (comfortable, occupied) = result.home, result.comfort_hours
    show.answer(result.headline(where.currency))
    st.markdown(show.plain(result.crossing(where.currency)))
    index, tree, comfort = st.columns(3)
    index.metric("Index, by simulation", f"{result.fppri:.1%}")
    comfort.metric(
        "Comfortable unheated", f"{comfortable:,} h", help=f"Of {occupied:,} hours a year with someone at home."
    )
    note = st.container()
    line = home.threshold * home.income + home.subsidy
    show.chart(monthly_costs(result.by_month, line, where.currency), "Cost by month and end use")
    show.chart(what_ifs(result.what_ifs, result.fppri, home.threshold), "The index after each change")
    with st.container(horizontal=True):
        show.download(result.by_month, "By month", "The months as CSV")
        show.download(result.what_ifs, "What ifs", "The changes as CSV")
    st.caption(RECONSTRUCTION)
    # Last, because the first answer in a climate waits for the paper's cases.
    with tree, st.spinner("Learning the model tree", show_time=True):
        shortcut = session.homes.shortcut(home, where.climate)
        st.metric("By the M5P model tree", f"{shortcut.fppri:.1%}", help="From the paper's eleven predictors alone.")
    if shortcut.note:
        note.caption(show.plain(f"Trust the simulation over the tree here. {shortcut.note}"))


def _many(session: Session, fields: dict[str, object], where: Setting) -> None:
    table_loader(session, "homes", "A table with one row a dwelling. What it leaves out is taken from this form")
    if listed := session.tables.get("homes"):
        st.caption(show.plain(f"From {listed.name}."))
        try:
            with show.progress("Simulating") as report:
                table, findings = session.homes.assess_list(
                    listed.table, fields, where.climate, where.us, progress=report
                )
        except InputError as problem:
            show.error(problem)
        else:
            show.findings(findings)
            show.table(table, "Dwellings", {"fppri": show.number("Index", "percent")})
