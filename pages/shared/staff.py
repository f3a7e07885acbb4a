"""A study that is served to staff: fitted once, shared by all, and shown one household at a time."""

import sys
from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from engine.service.lookup import Lookup


def fitted(study: str) -> Lookup:
    from engine import Session

    session = Session.open(study)
    print("Fitting the study's models.", file=sys.stderr)
    return session.lookup(staff=True).warmed()


def staff_page(lookup: Lookup) -> None:
    from pages.shared.desk import desk

    st.title("Household", anchor=False)
    desk(lookup)
