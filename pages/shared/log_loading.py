"""Bring a building's log into the browser session."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from engine import InputError, LogOptions, Session
from engine.intake.meters import UNITS
from engine.intake.table import read_source
from engine.intake.times import DATE_ORDERS
from engine.workspace import NamedTable
from pages.shared.uploads import (
    DECIMAL_MARKS,
    FORMATS,
    Upload,
    ask_reading_option,
    load_and_retain,
    load_once,
    text_options,
    upload_or_sample,
)
from pages.shared.view_state import bind_options, get_store

_SAVED_LOG = "saved log"


def log_loader(session: Session) -> None:
    def take_sample() -> None:
        session.load_sample_log()
        if not session.has_survey:
            session.load_sample()

    label = f"A log with a time, the use and any sensors in each row: {FORMATS}"
    replaced_name = session.log.name if session.has_own_log else None
    if upload := upload_or_sample("log", label, take_sample, scope="log", replaced_name=replaced_name):
        _load_upload(session, upload)
    elif session.has_own_log and session.log_source:
        _reread_saved_log(session, *session.log_source)


def _load_upload(session: Session, upload: Upload) -> None:
    state = st.session_state
    file_key = f"log {upload.content_key}"
    encoding, decimal, dates = text_options(file_key)
    if state.get("log_file") != (file_key, encoding):
        state.update(log_file=(file_key, encoding), log_table=upload.source, log_names=[])
        with suppress(InputError):
            state.log_table = read_source(upload.source, encoding)
            state.log_names = state.log_table.names
    options = _ask_for_columns(state.log_names, file_key, LogOptions(dates=dates, decimal=decimal, encoding=encoding))
    load_and_retain("log", upload, options, lambda: session.load_log(state.log_table, upload.name, options))


def _reread_saved_log(session: Session, log: NamedTable, current: LogOptions) -> None:
    """Offer the options of a log from a study, which holds its cells but not its bytes."""
    with st.container(horizontal=True):
        decimal = ask_reading_option("Decimal mark", DECIMAL_MARKS, _SAVED_LOG, current.decimal)
        dates = ask_reading_option("Dates", DATE_ORDERS, _SAVED_LOG, current.dates)
    options = _ask_for_columns(log.table.names, _SAVED_LOG, replace(current, decimal=decimal, dates=dates))
    if options != current:
        load_once(_SAVED_LOG, (current, options), lambda: session.load_log(log.table, log.name, options))


def _ask_for_columns(names: list[str], file_key: str, defaults: LogOptions) -> LogOptions:
    with st.container(horizontal=True):
        time = ask_reading_option("Time", names, file_key, defaults.time)
        consumption = ask_reading_option("Consumption", names, file_key, defaults.consumption)
        unit = ask_reading_option("Unit", UNITS, file_key, defaults.unit)
    ignorable = dict.fromkeys([*names, *defaults.ignore])
    binding = bind_options(get_store("session"), f"ignore {file_key}", ignorable, defaults.ignore)
    ignore = st.multiselect("Columns to leave out", placeholder="None", **binding)
    return replace(defaults, time=time, consumption=consumption, unit=unit, ignore=tuple(ignore))
