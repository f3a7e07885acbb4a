"""Show sentences, findings, tables and charts. Text from a user's file passes through here and stays text."""

import mimetypes
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

import streamlit as st
from streamlit.runtime.scriptrunner import add_script_run_ctx

from engine.batch import Batch, Progress
from engine.compiling import NOTICE, told_of_compiling
from engine.export.tables import csv_bytes, heading
from engine.problems import Finding, InputError
from pages.shared.state import current_session
from pages.shared.view_state import bind_option, get_store

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

# Addresses, :emoji: and arrows are recognised after escapes are undone, so an invisible joiner breaks them up.
_RECOGNISED = re.compile(r"(?i)(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])")


def plain(text: str) -> str:
    """Return text that Markdown shows as typed."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", _RECOGNISED.sub("\u2060", text))


def answer(sentence: str) -> None:
    st.markdown(f"##### {plain(sentence)}", anchors=False)


def error(problem: InputError) -> None:
    st.error(plain(str(problem)), icon=":material/error:")


def need(sentence: str) -> None:
    st.info(plain(sentence), icon=":material/info:")


def title(name: str) -> str:
    """A column of the session's survey by its label, if it has one."""
    session = current_session()
    return session.survey.title(name) if session.has_survey else name


def attempt(widget: str, change: Callable[[], object]) -> None:
    """Make a change from a widget's callback. If it is refused, keep the reason for `refusal` to show."""
    try:
        change()
    except InputError as problem:
        st.session_state[f"refused {widget}"] = problem.with_traceback(None)


def refusal(widget: str) -> None:
    if problem := st.session_state.pop(f"refused {widget}", None):
        error(problem)


@contextmanager
def stopping_on_error() -> Iterator[None]:
    try:
        yield
    except InputError as problem:
        error(problem)
        st.stop()


def findings(found: Iterable[Finding], most: int = 25) -> None:
    found = list(found)
    lines = [
        f"{':orange[:material/warning:]' if one.warning else ':gray[:material/info:]'} {plain(one.message)}"
        for one in found
    ]
    if lines:
        st.markdown("  \n".join(lines[:most]))
    if lines[most:]:
        st.expander(f"{len(lines) - most} more").markdown("  \n".join(lines[most:]))


@contextmanager
def progress(text: str) -> Iterator[Progress]:
    slot = st.empty()
    yield lambda share: slot.progress(share, text)
    slot.empty()


@contextmanager
def compile_notice() -> Iterator[None]:
    # The thread that compiles may belong to no page, or to another user's, so this one is tied to the page beforehand.
    toast = threading.Thread(target=lambda: st.toast(NOTICE, icon=":material/hourglass_top:", duration=15))
    with told_of_compiling(add_script_run_ctx(toast).start):
        yield


def chart(figure: go.Figure, description: str, **selection: Any) -> None:
    config = {"displaylogo": False, "showSendToCloud": False}
    st.plotly_chart(figure, alt=description, key=selection.pop("key", description), config=config, **selection)


def table(
    frame: pd.DataFrame,
    name: str,
    columns: Mapping[str, Any] | None = None,
    height: Literal["auto", "content"] = "auto",
) -> None:
    session = current_session()
    frame = session.survey.labelled(frame) if session.has_survey else frame
    grid(frame, name, columns, height=height)
    download(frame, name)


def grid(frame: pd.DataFrame, name: str, columns: Mapping[str, Any] | None = None, **options: Any) -> None:
    """Columns that `columns` does not describe get a heading made from their name, and three significant digits."""
    headings = {str(one): heading(one) for one in frame}
    decimals = {str(one): number(headings[str(one)], "%.3g") for one in frame.select_dtypes(float)}
    config = headings | decimals | dict(columns or {})
    st.dataframe(frame, hide_index=True, column_config=config, placeholder="", alt=name, **options)


def views(name: str, drawers: Mapping[str, Callable[..., None]], *arguments: object, first: int = 0) -> None:
    """A page of several views, of which one is drawn."""
    st.title(name, anchor=False)
    names = list(drawers)
    store = get_store("session")
    # Stored at once, since `first` may change with the data while the user is in a view.
    binding = bind_option(store, name, names, default=store.setdefault(name, names[first]))
    drawers[st.segmented_control(name, required=True, label_visibility="collapsed", **binding)](*arguments)


def waiting_for[Result](batch: Batch[Any, Any], result: Callable[[Progress], Result], text: str, key: str) -> Result:
    """Wait with a progress bar and a stop button. The work goes on if the user leaves the page."""
    button = st.empty()
    with button:
        stop_or_resume(batch, True, key)
    with progress(text) as report:
        finished = result(report)
    if not batch.stopped:
        button.empty()
    return finished


def tabs(key: str, drawers: Mapping[str, Callable[..., None]], *arguments: object) -> None:
    """Only the open tab is drawn."""
    for tab, draw in zip(st.tabs(list(drawers), key=key, on_change="rerun"), drawers.values(), strict=True):
        if tab.open:
            with tab:
                draw(*arguments)


def stop_or_resume(batch: Batch[Any, Any], running: bool, key: str) -> None:
    if batch.stopped:
        st.button("Resume comparing", f"resume {key}", on_click=batch.resume, icon=":material/play_arrow:")
    elif running:
        st.button("Stop comparing", f"stop {key}", on_click=batch.stop, icon=":material/stop:")


def download(frame: pd.DataFrame | Callable[[], pd.DataFrame], name: str, label: str = "Download table") -> None:
    file(lambda: csv_bytes(frame() if callable(frame) else frame), f"{name}.csv", label)


def file(content: Callable[[], bytes | str], name: str, label: str) -> None:
    """Offer a download, made only when it is asked for."""
    name = name.lower().replace(" ", "-")
    kind = mimetypes.guess_type(name)[0]
    st.download_button(label, content, name, kind, name, on_click="ignore", type="tertiary", icon=":material/download:")


def number(label: str, form: str = "%.3f", meaning: str | None = None) -> Any:
    return st.column_config.NumberColumn(label, format=form, help=meaning, step=0.001 if form == "percent" else None)
