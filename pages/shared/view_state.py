"""Widget values that outlive a change of page or tab and a reload, but are not saved in a study.

Streamlit drops the value of a widget that a run does not draw. Each `bind_*` function returns the keyword arguments
that make a widget show its stored value and store a new one. Pass the widget no default of its own.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

import streamlit as st

from pages.shared.state import current_session

type Scope = Literal["session", "survey", "log", "readings"]
type Store = dict[str, Any]


def get_store(scope: Scope) -> Store:
    """Return the values of `scope`. The engine drops them when it replaces the data that `scope` names."""
    return current_session().view_state.setdefault(scope, {})


def bind_value(store: Store, key: str, default: object = None) -> dict[str, Any]:
    return _bind(store, key, store.get(key, default))


def bind_option(store: Store, key: str, options: Sequence[Any], default: object = None) -> dict[str, Any]:
    """For a widget that selects one of `options`. It shows `default` while the stored value is not among them."""
    stored = store.get(key, default)
    is_valid = stored is None or stored in options
    return {"options": options, **_bind(store, key, stored if is_valid else default)}


def bind_required_option(store: Store, key: str, options: Iterable[Any]) -> dict[str, Any]:
    """As `bind_option`, with the first of `options` as the default."""
    values = list(options)
    return bind_option(store, key, values, default=values[0] if values else None)


def bind_options(store: Store, key: str, options: Collection[Any], default: Iterable[Any] = ()) -> dict[str, Any]:
    """For a multiselect. Stored values that are not among `options` are hidden."""
    selected = [value for value in store.get(key, default) if value in options]
    return {"options": list(options), **_bind(store, key, selected)}


def _bind(store: Store, key: str, shown_value: object) -> dict[str, Any]:
    def store_value() -> None:
        store[key] = st.session_state[key]

    st.session_state[key] = shown_value
    return {"key": key, "on_change": store_value}
