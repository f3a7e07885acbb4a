"""Say which household: by its id, by typing its answers, or from a row of any list."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from engine.home import HOME
from pages.shared import show
from pages.shared.typed_household import Typed, TypedForm, ask_for_household
from pages.shared.view_state import Store, bind_required_option, bind_value, get_store

_BY_ID = "By id"
_BY_ANSWERS = "Type its answers"
_ID = "household id"
_WAY = "household way"


def household_picker(
    get_form: Callable[[], TypedForm] | None, example: str = "", store: Store | None = None
) -> str | Typed | None:
    """Return an id, or typed answers, or None until there is either.

    Without `get_form` only an id is asked for. The values are kept in `store`, by default the survey's view state,
    which every page shares.
    """
    if store is None:
        store = get_store("survey")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        way = _BY_ID
        if get_form:
            binding = bind_required_option(store, _WAY, [_BY_ID, _BY_ANSWERS])
            way = st.segmented_control("Household", required=True, label_visibility="collapsed", **binding) or way
        if way == _BY_ID:
            hint = f"Showing {example}; type another id" if example else "Account number or id, then Enter"
            typed_id: str = st.text_input(
                "Household id",
                placeholder=hint,
                icon=":material/search:",
                width=320,
                label_visibility="collapsed",
                **bind_value(store, _ID, ""),
            )
            return typed_id.strip() or example or None
    return ask_for_household(get_form(), store) if get_form else None


def open_household(household: object) -> None:
    # Written to the store, since Streamlit refuses a write to the key of a widget that this run has drawn.
    get_store("survey").update({_ID: str(household), _WAY: _BY_ID})
    st.switch_page(HOME / "pages/household.py")


def household_list(table: pd.DataFrame, name: str, columns: Mapping[str, Any], **options: Any) -> None:
    """A table with an `id` column, each of whose rows opens on the Household page."""

    def clicked(place: int) -> None:
        st.session_state[f"opened {name}"] = table["id"].iloc[place]

    if (household := st.session_state.pop(f"opened {name}", None)) is not None:
        open_household(household)
    openable_grid(table, name, {"id": st.column_config.TextColumn("Id"), **columns}, clicked, **options)


def openable_grid(
    table: pd.DataFrame, name: str, columns: Mapping[str, Any], clicked: Callable[[int], None], **options: Any
) -> None:
    """A button in each row. Cell selection would not do: a grid selects its first cell when it regains the focus."""
    key = f"open {name}"
    button = st.column_config.ButtonColumn(
        "", width=70, pinned=True, type="tertiary", on_click=lambda: clicked(st.session_state[key]["row"]), key=key
    )
    show.grid(table.assign(open="Open")[["open", *table]], name, {**columns, "open": button}, **options)
