"""Fuel poverty among a survey's households."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from engine import InputError, Session
from engine.charts import poverty as charts
from engine.poverty.portfolio.households import Portfolio
from engine.poverty.portfolio.indicators import TITLES
from engine.selection.groups import groupings
from pages.shared import show
from pages.shared.loading import ready_session
from pages.shared.picking import household_list, household_picker, open_household
from pages.shared.risk_settings import hardship_settings, money_settings
from pages.shared.typed_household import Typed, TypedForm
from pages.shared.view_state import bind_option, bind_required_option, get_store

_MOST_BARS = 25
_SHARES = {
    "share_low": "Surely",
    "share_high": "Possibly",
    "error_low": "Error, surely",
    "error_high": "Error, possibly",
}
_SHARE_COLUMNS = {name: show.number(title, "percent") for name, title in _SHARES.items()} | {
    "title": "Indicator",
    "indicator": None,
}
_PERCENT = {
    name: show.number(name.replace("_", " ").capitalize(), "percent")
    for name in ("burden_low", "burden_high", "probability", "predicted", "error")
}
_MONEY = {
    name: show.number(name.replace("_", " ").capitalize(), "%,.0f")
    for name in ("spend", "income_low", "income_high", "gap_low", "gap_high")
}


def view(session: Session) -> None:
    def shock() -> None:
        session.risk_settings = replace(session.risk_settings, price_shock=st.session_state.price_shock / 100)

    ready_session(needs_target=False)
    try:
        risk = session.risk()
    except InputError as problem:
        show.error(problem)
        money_settings(session)
        return
    show.answer(risk.headline)
    show.findings(one for one in risk.findings if one.warning)
    left, right = st.columns([3, 2], gap="large")
    with left:
        if len(risk.summary):
            show.chart(charts.shares(risk.summary, "title"), "The share that meets each indicator")
    with right:
        st.session_state.price_shock = round(100 * session.risk_settings.price_shock)
        st.slider("If prices changed by", -50, 200, step=5, format="%+d%%", key="price_shock", on_change=shock)
        st.caption("2M and M/2 compare homes with each other, so a price change that hits all alike leaves them be.")
        show.findings(one for one in risk.findings if not one.warning)
    with st.expander("Income, spend and eligibility", expanded=any(one.warning for one in risk.findings)):
        money_settings(session)
    show.tabs("portfolio", TABS, session)


def _portfolio(session: Session) -> Portfolio:
    with show.progress("Learning who is in hardship") as report:
        result = session.best_portfolio(report)
    if result.no_model:
        show.need(result.no_model)
    return result


def _groups(session: Session) -> None:
    risk = session.risk()
    if risk.summary.empty:
        return
    store = get_store("survey")
    with st.container(horizontal=True):
        names = sorted(groupings(risk.survey), key=lambda name: name != risk.purse.people)
        table = risk.shares(
            st.selectbox("Group by", format_func=show.title, **bind_required_option(store, "risk group", names))
        )
        binding = bind_required_option(store, "indicator", risk.summary["indicator"])
        key = st.selectbox("Indicator", format_func=TITLES.__getitem__, **binding)
    own = table[table["indicator"] == key]
    show.chart(charts.shares(own.nlargest(_MOST_BARS, "households").sort_index(), "group"), "The share in each group")
    show.table(table, "Indicators by group", _SHARE_COLUMNS)
    left, right = st.columns([2, 1], gap="large")
    with left:
        show.table(risk.summary, "Indicators", _SHARE_COLUMNS)
    with right:
        show.table(risk.means, "Means", {name: show.number(name.title(), "%,.0f") for name in ("mean", "error")})


def _hardship(session: Session) -> None:
    result = _portfolio(session)
    if hardship := result.hardship:
        st.markdown(f"**{show.plain(hardship.verdict)}**")
        show.findings(hardship.findings)
    if hardship and hardship.model().is_useful:
        left, right = st.columns(2, gap="large")
        with left:
            burden = result.risk.table.get("burden_low")
            reach = hardship.reach(None if burden is None else burden.to_numpy())
            show.chart(charts.reach(reach), "Households in hardship reached by contacting the top N")
            show.download(reach, "Reach")
        with right:
            slot = st.container()
            by = st.selectbox(
                "Check the chances by",
                index=None,
                format_func=show.title,
                placeholder="Tenth; or choose a sensitive group",
                **bind_option(get_store("survey"), "calibration group", hardship.labels.groupings),
            )
            with slot:
                show.chart(charts.calibration(table := hardship.calibration(by)), "Predicted beside reported hardship")
            show.download(table, "Calibration")
    hardship_settings(session, result)


def _ranked(session: Session) -> None:
    table = _portfolio(session).table
    if by := next((name for name in ("rank", "probability") if name in table), None):
        table = table.sort_values(by, ascending=by == "rank")
    titles = TITLES | {"auc": show.number("Model's AUC"), "reasons": st.column_config.TextColumn("Reasons", width=600)}
    household_list(table, "Household risk", _PERCENT | _MONEY | titles)
    show.download(table, "Household risk")


def _one(session: Session) -> None:
    _lookup(_portfolio(session))


@st.fragment
def _lookup(result: Portfolio) -> None:
    asking, answer = st.columns([1, 2], gap="large")
    with asking:
        survey = result.risk.survey
        wanted = household_picker(
            lambda: TypedForm(survey=survey, questions=result.asked, asks_age=False), str(survey.names[0])
        )
    with answer:
        try:
            with st.spinner("Assessing the household"):
                if isinstance(wanted, Typed):
                    standing = result.typed(wanted.answers, wanted.kwh, support=wanted.support)
                else:
                    standing = result.household(wanted)
        except InputError as problem:
            show.error(problem)
        else:
            first, *rest = map(show.plain, standing.sentences)
            st.markdown("\n\n".join([f"**{first}**", *rest]))
            if isinstance(wanted, str) and st.button("See everything about this household"):
                open_household(wanted)


TABS: dict[str, Callable[[Session], None]] = {
    "By group": _groups,
    "Hardship": _hardship,
    "Every household": _ranked,
    "One household": _one,
}
