"""Take a file from the user, ask which sheet if it has several, and read it once.

An uploader is empty after a page switch or a reload. So the file behind the survey, the log and the readings is
retained in that data's scope of the view state, where its reading options can still be changed.
"""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine import InputError, Session
from engine.intake.files.containers import Book, Sheet, Stored
from engine.intake.numbers import DecimalMark
from engine.intake.times import DATE_ORDERS, DateOrder
from engine.problems import listing
from pages.server.unsaved import has_unsaved_work
from pages.shared import show
from pages.shared.state import current_session, export_study, replace_session
from pages.shared.view_state import Scope, bind_option, get_store

SURVEY = "upload"
FORMATS = "CSV, Excel, Parquet, SPSS or Stata"
DECIMAL_MARKS: list[DecimalMark] = [".", ","]
_ENCODINGS = ["utf-8", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "cp949", "mac-roman"]
_RETAINED = "retained upload"
_LOADED_FILE_IDS = "loaded file ids"


@dataclass(frozen=True, eq=False, kw_only=True)
class OpenedFile:
    name: str
    file_id: str
    digest: str
    book: Book


@dataclass(frozen=True, eq=False)
class Upload:
    file: OpenedFile
    sheet: str | None

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def key(self) -> str:
        """Changes with each upload, and with the sheet."""
        return f"{self.file.file_id} {self.sheet}"

    @property
    def content_key(self) -> str:
        """Stays the same when the same bytes are uploaded again, so that their reading options do."""
        return f"{self.file.digest} {self.sheet}"

    @property
    def source(self) -> Stored:
        return self.file.book if self.sheet is None else Sheet(self.file.book, self.sheet)


@dataclass(frozen=True, eq=False)
class _RetainedUpload:
    upload: Upload
    options: Hashable


def uploader(
    name: str,
    label: str,
    group: str | None = None,
    sheet_hint: str = "The largest",
    *,
    scope: Scope | None = None,
    use_retained: bool = True,
) -> Upload | None:
    """Return the uploader's file or else, with `use_retained`, the file that the data of `scope` was read from.

    The uploaders of one `group` are emptied together.
    """
    state = st.session_state
    group = group or name
    uploaded = st.file_uploader(
        label, key=f"{name} {state.get('studies opened', 0)} {state.get(f'{group} version', 0)}"
    )
    retained = get_retained_upload(scope) if scope else None
    file = _open_once(name, uploaded)
    if file and file.file_id in state.get(_LOADED_FILE_IDS, ()) and not (retained and retained.file is file):
        # Other data has replaced this file's, which must not be loaded back over it.
        empty_uploaders(group)
        st.rerun()
    if file is None and retained and use_retained:
        file = retained.file
    if file is None:
        return None
    sheet = None
    if len(file.book.names) > 1:
        binding = bind_option(get_store("session"), f"sheet {name} {file.digest}", file.book.names)
        sheet = st.selectbox("Sheet", index=None, placeholder=sheet_hint, width=420, **binding)
    return Upload(file, sheet)


def _open_once(name: str, uploaded: UploadedFile | None) -> OpenedFile | None:
    """Return the opened file, or show why it cannot be opened."""
    state = st.session_state
    key = f"{name} book"
    if uploaded is None:
        state.pop(key, None)
        return None
    if key not in state or state[key][0] != uploaded.file_id:
        try:
            with st.spinner("Opening the file"):
                state[key] = uploaded.file_id, _open_file(uploaded, takes_a_study=name == SURVEY)
        except InputError as problem:
            state[key] = uploaded.file_id, problem.with_traceback(None)
    result: OpenedFile | Session | InputError = state[key][1]
    if isinstance(result, Session):
        _confirm_opening_study(result, uploaded.name, uploader_group=name)
        return None
    if isinstance(result, InputError):
        show.error(result)
        return None
    return result


def _confirm_opening_study(study: Session, file_name: str, uploader_group: str) -> None:
    """Replace the session with `study`: at once, or after asking if the session has unsaved work."""
    session = current_session()
    if has_unsaved_work(session):
        with st.container(border=True):
            lost_work = "any work that you have not saved"
            if new_lists := [name for name in session.exclusion_lists if name not in study.exclusion_lists]:
                lost_work += f", and the excluded ids from {listing(new_lists)}"
            st.markdown(f"**{show.plain(f'Opening {file_name} discards {lost_work}.')}**")
            with st.container(horizontal=True, vertical_alignment="center"):
                show.file(partial(export_study, session), "previous-study.wattlens", "Save my work first")
                st.button("Keep my work", on_click=empty_uploaders, args=(uploader_group,))
                if not st.button("Open the study", type="primary"):
                    return
    replace_session(study)
    st.rerun()


def _open_file(uploaded: UploadedFile, takes_a_study: bool) -> OpenedFile | Session:
    """Open a table or a study."""
    content = uploaded.getvalue()
    if _is_study(content, uploaded.name):
        if not takes_a_study:
            raise InputError("not-a-table", "This is a saved study: open it on the Data page.")
        return Session.open(content)
    digest = hashlib.sha256(content).hexdigest()
    return OpenedFile(name=uploaded.name, file_id=uploaded.file_id, digest=digest, book=Book.of(content))


def _is_study(content: bytes, file_name: str) -> bool:
    if file_name.endswith(".wattlens"):
        return True
    if not content.startswith(b"PK"):
        return False
    from engine.study.archive import is_study

    return is_study(content)


def empty_uploaders(group: str) -> None:
    """An uploader would otherwise go on naming a file that is no longer in use."""
    st.session_state[f"{group} version"] = st.session_state.get(f"{group} version", 0) + 1


def sample_button(
    group: str, load_sample: Callable[[], object], replaced_name: str | None, scope: Scope | None = None, **look: Any
) -> None:
    """Offer the sample. If it would replace the user's own `replaced_name`, ask first."""

    def take_sample() -> None:
        load_sample()
        empty_uploaders(group)
        if scope:
            get_store(scope).pop(_RETAINED, None)

    @st.dialog("Replace your data with the sample?")
    def confirm(name: str) -> None:
        st.markdown(show.plain(f"The sample would take the place of {name}, and the settings that go with it."))
        with st.container(horizontal=True):
            if st.button("Keep my data", type="primary"):
                st.rerun()
            if st.button("Replace it"):
                take_sample()
                st.rerun()

    on_click = None if replaced_name else take_sample
    label = "Load the synthetic sample"
    if st.button(label, on_click=on_click, icon=":material/science:", width="stretch", **look) and replaced_name:
        confirm(replaced_name)


def upload_or_sample(
    name: str, label: str, load_sample: Callable[[], object], *, scope: Scope, replaced_name: str | None, **look: Any
) -> Upload | None:
    upload_side, sample_side = st.columns([5, 2], vertical_alignment="bottom")
    with sample_side:
        sample_button(name, load_sample, replaced_name, scope, **look)
    with upload_side:
        return uploader(name, label, scope=scope)


def get_retained_upload(scope: Scope) -> Upload | None:
    retained: _RetainedUpload | None = get_store(scope).get(_RETAINED)
    return retained.upload if retained else None


def load_and_retain(scope: Scope, upload: Upload, options: Hashable, load: Callable[[], object]) -> InputError | None:
    """Call `load` unless the data of `scope` was read from `upload` with `options`. Return any refusal."""
    state = st.session_state
    retained: _RetainedUpload | None = get_store(scope).get(_RETAINED)
    if retained and retained.upload.key == upload.key and retained.options == options:
        # Only a refused request needs to be remembered, and only until another is made.
        state.pop(f"{scope} request", None)
        return None

    def load_upload() -> None:
        load()
        get_store(scope)[_RETAINED] = _RetainedUpload(upload, options)
        state.setdefault(_LOADED_FILE_IDS, set()).add(upload.file.file_id)

    return load_once(scope, (upload.key, options), load_upload)


def load_once(name: str, request: Hashable, load: Callable[[], object]) -> InputError | None:
    """Read an upload once, and again when an answer about it changes. A refused file replaces nothing."""
    state = st.session_state
    if state.get(f"{name} request") != request:
        try:
            with st.spinner("Reading the file", show_time=True):
                load()
                # Noted before the spinner closes, since a rerun can cut the page short there.
                state.update({f"{name} request": request, f"{name} refusal": None})
        except InputError as error:
            state.update({f"{name} request": request, f"{name} refusal": error.with_traceback(None)})
        else:
            st.rerun()
    refusal: InputError | None = state.get(f"{name} refusal")
    if refusal:
        show.error(refusal)
    return refusal


def table_loader(session: Session, use: str, label: str, group: str | None = None) -> None:
    """For one of the session's other `tables`."""
    if upload := uploader(use, label, group):
        load_once(use, upload.key, lambda: session.load_table(use, upload.source, upload.name))


def ask_reading_option(label: str, options: Any, file_key: str, default: object = None) -> Any:
    """Draw a selectbox for one reading option of the file that `file_key` identifies. None means detect."""
    values = list(options)
    if default is not None and default not in values:
        values.append(default)
    binding = bind_option(get_store("session"), f"{label} {file_key}", values, default)
    return st.selectbox(label, index=None, placeholder="Detect", **binding)


def text_options(file_key: str) -> tuple[str | None, DecimalMark | None, DateOrder | None]:
    with st.container(horizontal=True):
        encoding = ask_reading_option("Text encoding", _ENCODINGS, file_key)
        decimal = ask_reading_option("Decimal mark", DECIMAL_MARKS, file_key)
        dates = ask_reading_option("Dates", DATE_ORDERS, file_key)
    return encoding, decimal, dates
