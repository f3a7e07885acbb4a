"""Widgets for how a survey's income, spend and hardship are read."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from engine import InputError, RiskSettings, Session
from engine.intake.answers import typed_amounts
from engine.intake.column import Kind
from engine.poverty.portfolio.households import Portfolio
from engine.poverty.portfolio.settings import PERIODS
from pages.shared import show
from pages.shared.circumstances import circumstance_settings

_DETECT = "From the survey"


def money_settings(session: Session) -> None:
    now, columns = session.risk_settings, session.survey.columns
    numeric = [name for name, column in columns.items() if column.kind is Kind.NUMBER]
    with st.form(f"money {session.survey.digest} {replace(now, price_shock=0)}", border=False):
        left, right = st.columns(2, gap="large")
        edges = left.text_input(
            "Edges between income bands", _typed(now.band_edges), placeholder="Such as 10000 20000 40000"
        )
        limits = left.text_input(
            "Highest eligible yearly income for 1 person, 2, and so on",
            _typed(now.limits),
            placeholder="Such as 23000 31000 39000",
        )
        people = left.selectbox("Household size", list(columns), _place(now.people, list(columns)), placeholder=_DETECT)
        spend = right.multiselect(
            "Spend is the sum of", numeric, [one for one in now.spend if one in numeric], placeholder=_DETECT
        )
        income_per, spend_per = (
            right.selectbox(label, list(PERIODS), _place(period, list(PERIODS)), placeholder=_DETECT)
            for label, period in (("Income is for a", now.income_per), ("Spend is for a", now.spend_per))
        )
        if st.form_submit_button("Apply"):
            _apply(
                session,
                lambda: replace(
                    now,
                    band_edges=typed_amounts(edges),
                    limits=typed_amounts(limits),
                    people=people,
                    spend=tuple(spend),
                    income_per=income_per,
                    spend_per=spend_per,
                ),
                session.risk,
            )


def hardship_settings(session: Session, result: Portfolio) -> None:
    labels, columns = result.hardship and result.hardship.labels, list(session.survey.columns)
    named, excluded = (list(labels.answers), list(labels.excluded)) if labels else ([], [])
    with st.form(f"hardship {session.survey.digest} {named} {excluded}", border=False):
        left, right = st.columns(2, gap="large")
        hardship = left.multiselect("Columns that report hardship", columns, named, wrap=True)
        exclude = right.multiselect("Questions to keep out of the model", columns, excluded, wrap=True)
        if st.form_submit_button("Learn again"):
            now, removed, added = session.risk_settings, {*excluded} - {*exclude}, {*exclude} - {*excluded}
            out, back = tuple(sorted({*now.exclude, *added} - removed)), tuple(sorted({*now.keep, *removed} - added))
            _apply(session, lambda: replace(now, hardship=tuple(hardship), exclude=out, keep=back), session.portfolio)
    with st.expander("Which answers count"):
        circumstance_settings(session, session.needs())


def _apply(session: Session, wanted: Callable[[], RiskSettings], check: Callable[[RiskSettings], object]) -> None:
    try:
        check(settings := wanted())
    except InputError as problem:
        show.error(problem)
    else:
        session.risk_settings = settings
        st.rerun()


def _typed(amounts: tuple[float, ...]) -> str:
    return " ".join(f"{one:.15g}" for one in amounts)


def _place(value: str | None, options: list[str]) -> int | None:
    return options.index(value) if value in options else None
