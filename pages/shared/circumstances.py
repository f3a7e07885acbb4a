"""Widgets for how a survey's prices, needs and incomes are read."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from engine import Circumstances, InputError, Session
from engine.circumstances.needs import Needs
from engine.intake.column import Role
from pages.shared import show

ANSWERS_HELP = 'Answers with ; between, or a range such as "up to 2", "at least 3" or "2 to 4".'


def circumstance_settings(session: Session, needs: Needs) -> None:
    current, counted = session.circumstances, needs.support_answers
    with st.form(f"circumstances {session.survey.digest} {current}", border=False):
        left, right = st.columns([1, 2], gap="large")
        price = left.number_input(
            "Price of a kWh", 0.0, value=current.price_per_kwh, step=0.01, format="%g", placeholder="From the bills"
        )
        low_income = left.text_input(
            "A low income", needs.low_income_answers, help=ANSWERS_HELP, disabled=not session.survey.having(Role.INCOME)
        )
        right.caption("Answers that report hardship or a medical need")
        support = right.data_editor(
            pd.DataFrame({"column": list(counted), "answers": list(counted.values())}, dtype="str"),
            num_rows="dynamic",
            hide_index=True,
            column_config={
                "column": st.column_config.SelectboxColumn("Column", options=list(session.survey.columns)),
                "answers": st.column_config.TextColumn("Answers", help=ANSWERS_HELP),
            },
        )
        if not left.form_submit_button("Apply"):
            return
        answers = dict.fromkeys(counted, "") | dict(support.dropna(subset="column").fillna("").to_numpy())
        changed = dict(current.support) | {name: text for name, text in answers.items() if text != counted.get(name)}
        try:
            wanted = Circumstances(price or None, tuple(changed.items()), current.low_income)
            session.set_circumstances(
                wanted if low_income == needs.low_income_answers else replace(wanted, low_income=low_income or None)
            )
        except InputError as problem:
            show.error(problem)
        else:
            st.rerun()
