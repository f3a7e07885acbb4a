"""Bring readings, and the temperatures and the survey that go with them, into the browser session."""

import streamlit as st

from engine import ReadingOptions, Session
from engine.intake.readings.records import FUELS, UNITS
from pages.shared import show
from pages.shared.loading import load_survey_upload
from pages.shared.survey_replacement import show_survey_replacement
from pages.shared.uploads import (
    FORMATS,
    Upload,
    ask_reading_option,
    load_and_retain,
    load_once,
    text_options,
    upload_or_sample,
    uploader,
)
from pages.shared.view_state import bind_value, get_store

_COUNTING = {"They count up": True, "They are amounts used": False}


def readings_loader(session: Session) -> None:
    def take_sample() -> None:
        if not session.has_survey:
            session.load_sample()
        session.load_sample_readings()

    dates = None
    label = f"Readings or bills: Green Button XML, {FORMATS}"
    replaced_name = session.readings.name if session.has_own_readings else None
    if upload := upload_or_sample("readings", label, take_sample, scope="readings", replaced_name=replaced_name):
        options = _ask_for_options(upload)
        load_and_retain("readings", upload, options, lambda: session.load_readings(upload.source, upload.name, options))
        dates = options.dates
    left, right = st.columns(2)
    with left:
        label = "Optional: a survey of the same households"
        if survey := uploader("their survey", label, "readings", scope="survey", use_retained=False):
            load_survey_upload(session, survey, needs_target=False)
        show_survey_replacement(session)
        if session.has_unrelated_readings:
            st.caption(show.plain(f"{session.survey.name} stays loaded. The synthetic bills are not joined to it."))
        elif session.has_survey and session.has_readings:
            st.caption(show.plain(session.survey.headline))
            label = "Use the readings as this survey's consumption"
            st.button(label, on_click=show.attempt, args=("join", session.use_readings))
            show.refusal("join")
    with right:
        if weather := uploader("temperature", "Optional: outdoor temperatures by date", "readings"):
            load_once("temperature", (weather.key, dates), lambda: session.load_temperature(weather.source, dates))
        elif session.has_temperature:
            st.button("Stop using the temperatures", on_click=session.load_temperature, args=(None,))


def _ask_for_options(upload: Upload) -> ReadingOptions:
    file_key = f"readings {upload.content_key}"

    def ask_for_column(content: str) -> str | None:
        binding = bind_value(get_store("session"), f"{content} {file_key}", "")
        return st.text_input(f"The column of {content}", placeholder="Detect", **binding) or None

    with st.container(horizontal=True):
        id_column = ask_for_column("ids")
        time_column = ask_for_column("dates")
        use_column = ask_for_column("use")
        unit = ask_reading_option("Unit", UNITS, file_key)
        fuel = ask_reading_option("Fuel", FUELS, file_key)
        is_cumulative = _COUNTING.get(ask_reading_option("The numbers", _COUNTING, file_key))
    encoding, decimal, dates = text_options(file_key)
    return ReadingOptions(id_column, time_column, use_column, unit, fuel, is_cumulative, dates, decimal, encoding)
