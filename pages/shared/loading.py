"""Bring a survey into the browser session: upload it or take the sample, and say what it is to explain."""

from contextlib import suppress
from uuid import uuid4

import streamlit as st

from engine import InputError, Session
from engine.intake.builder import SurveyBuilder
from engine.intake.column import Role
from engine.intake.times import DATE_ORDERS
from engine.problems import counted
from pages.shared import show
from pages.shared.state import current_session, export_study
from pages.shared.survey_replacement import show_survey_replacement
from pages.shared.uploads import (
    DECIMAL_MARKS,
    FORMATS,
    SURVEY,
    Upload,
    get_retained_upload,
    load_and_retain,
    load_once,
    text_options,
    upload_or_sample,
    uploader,
)
from pages.shared.view_state import get_store

_PICKERS = {Role.CONSUMPTION: "Consumption in kWh", Role.PROFILE: "Or a ready-made profile"}
_DOUBTS = ("ambiguous-dates", "ambiguous-decimal")


def ready_session(needs_target: bool = True, captioned: bool = True) -> Session:
    """Return the session once it has a survey and a target. Until then, ask for them and end the page."""
    session = current_session()
    if not session.has_survey:
        show.need("This page needs a household survey. Upload one, or try the sample.")
        survey_loader(session, needs_target)
        st.stop()
    if session.survey.choices and needs_target:
        target_question(session)
        st.stop()
    warnings = sum(finding.warning for finding in session.survey.findings)
    to_check = f" :orange[The Data page has {counted(warnings, 'finding')} to check.]" if warnings else ""
    if captioned:
        survey = session.survey
        headline = survey.headline
        if session.selection_settings.outcome:
            # The survey's own headline says that its questions explain consumption.
            headline = f"{survey.name} has {counted(survey.rows, 'household')}."
        st.caption(show.plain(headline) + to_check)
    return session


def survey_loader(session: Session, needs_target: bool = True) -> None:
    label, kind = f"A survey as {FORMATS}, or a saved study", "secondary" if session.has_survey else "primary"
    replaced_name = session.survey.name if session.has_own_survey else None
    upload = upload_or_sample(
        SURVEY, label, session.load_sample, scope="survey", replaced_name=replaced_name, type=kind
    )
    if upload:
        load_survey_upload(session, upload, needs_target)
    elif session.has_own_survey and session.loaded:
        _show_saved_survey_options(session, session.loaded.builder)
    show_survey_replacement(session)


def get_survey_token() -> str:
    """Return a string that changes when a different survey is loaded. In an uploader's name, it then empties it."""
    token: str = get_store("survey").setdefault("token", uuid4().hex)
    return token


def study_download(session: Session) -> None:
    show.file(lambda: export_study(session), "study.wattlens", "Save the study")


def codebook_loader(session: Session) -> None:
    is_wanted = any(finding.code == "bare-codes" for finding in session.survey.findings)
    with st.expander("Codebook: put codes into words", expanded=is_wanted, icon=":material/menu_book:"):
        label = (
            "A table of column, label and answer labels, such as 1=Gas; 2=Oil. A publisher's codebook may do as it is"
        )
        name = f"codebook {get_survey_token()}"
        if upload := uploader(name, label, sheet_hint="The one that fits"):
            load_once("codebook", upload.key, lambda: session.load_codebook(upload.source))
        elif session.has_codebook:
            st.button("Stop using the codebook", on_click=show.attempt, args=("labels", session.drop_codebook))
            show.refusal("labels")


def target_question(session: Session) -> None:
    def choose() -> None:
        target = session.survey.choices[st.session_state.target_choice]
        if target.role is Role.PROFILE:
            session.choose_target(profile=target.columns[0])
        else:
            session.choose_target(consumption=target.columns)

    labels = [f"{show.plain(target.label)} ({target.role})" for target in session.survey.choices]
    st.container(border=True).radio(
        "**Several columns could be what the questions should explain. Which is it?**",
        range(len(labels)),
        index=None,
        format_func=labels.__getitem__,
        key="target_choice",
        on_change=choose,
        horizontal=len(labels) <= 4,
    )


def _show_saved_survey_options(session: Session, builder: SurveyBuilder) -> None:
    """Offer the options of a survey from a study, which holds its cells but not its bytes."""
    state = st.session_state

    def read_again() -> None:
        session.load(
            builder.table,
            builder.name,
            decimal=state.saved_decimal,
            dates=state.saved_dates,
            require_usable=False,
            keep_edits=True,
        )

    state.update(saved_decimal=builder.decimal, saved_dates=builder.dates)
    with st.expander("Reading options"), st.container(horizontal=True):
        for label, options, key in (
            ("Decimal mark", DECIMAL_MARKS, "saved_decimal"),
            ("Dates", DATE_ORDERS, "saved_dates"),
        ):
            st.selectbox(
                label,
                options,
                None,
                key=key,
                placeholder="Detect",
                on_change=show.attempt,
                args=("reading options", read_again),
            )
    show.refusal("reading options")


def load_survey_upload(session: Session, upload: Upload, needs_target: bool) -> None:
    """Draw the reading options of `upload`, and load it whenever it or they change."""
    state = st.session_state
    file = upload.key
    retained = get_retained_upload("survey")
    loaded = retained is not None and retained.key == file
    in_doubt = loaded and any(finding.code in _DOUBTS for finding in session.survey.findings)
    with st.expander("Reading options", expanded=in_doubt):
        encoding, decimal, dates = text_options(f"survey {upload.content_key}")
    # The pickers below are drawn only while the file is refused, and their answer is then part of the edits.
    roles = {name: role for role in _PICKERS if not loaded and (name := state.get(f"{role} {file}"))}

    def load(into: Session = session, usable: bool = needs_target, roles: dict[str, Role] = roles) -> None:
        into.load(
            upload.source,
            upload.name,
            roles=roles,
            decimal=decimal,
            encoding=encoding,
            dates=dates,
            require_usable=usable,
            keep_edits=True if loaded else None,
        )

    refusal = load_and_retain("survey", upload, (encoding, decimal, dates, *roles.items()), load)
    if refusal and not loaded and (roles or refusal.code == "no-target"):
        if state.get("untargeted", (None,))[0] != (file, encoding, decimal):
            state.untargeted = (file, encoding, decimal), Session()
            with suppress(InputError):
                load(state.untargeted[1], usable=False, roles={})
        if state.untargeted[1].has_survey:
            _ask_for_target(state.untargeted[1], file)
    else:
        state.pop("untargeted", None)


def _ask_for_target(trial: Session, file: str) -> None:
    with st.container(horizontal=True):
        for role, label in _PICKERS.items():
            if names := trial.survey.able_to_be(role):
                st.selectbox(label, names, None, trial.survey.title, f"{role} {file}", placeholder="Choose a column")
