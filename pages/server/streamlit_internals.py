"""Every use of Streamlit's private API by the server. Review this module when the bound on Streamlit is raised."""

import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from streamlit import net_util
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime import Runtime
from streamlit.runtime.fragment import FragmentStorage
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState
from streamlit.runtime.state.common import is_element_id
from streamlit.runtime.state.session_state import STREAMLIT_INTERNAL_KEY_PREFIX
from streamlit.runtime.uploaded_file_manager import UploadedFileRec
from streamlit.web.server.starlette.starlette_server_config import (
    SESSION_COOKIE_NAME,
    TOKENS_COOKIE_NAME,
    USER_COOKIE_NAME,
)
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

type UploadRecord = UploadedFileRec

DOWNLOAD_GRACE_SECONDS = 15
DOWNLOAD_ROUTE = "/media/"
UPLOAD_ROUTE = "/_stcore/upload_file/"  # followed by "{tab id}/{file id}"
HEALTH_ROUTE = "/_stcore/health"
SIGN_OUT_ROUTE = "/auth/logout"
# A cookie that is too long is split, and each chunk's name starts with the cookie's.
SIGN_IN_COOKIE_PREFIXES = (USER_COOKIE_NAME, TOKENS_COOKIE_NAME, SESSION_COOKIE_NAME)
# A reconnecting page appends its previous session's id to the WebSocket subprotocols, after a name and a token.
PREVIOUS_TAB_SUBPROTOCOL_INDEX = 2


@dataclass(frozen=True, kw_only=True)
class Tab:
    """One Streamlit session, which lasts for one WebSocket connection of one browser tab."""

    id: str
    state: SessionState
    fragments: FragmentStorage

    @property
    def is_connected(self) -> bool:
        return Runtime.instance().is_active_session(self.id)

    def read_values(self) -> dict[str, Any]:
        """Return the values that survive a page switch: plain ones, and those of `persist_state="session"` widgets."""
        # The dictionaries are copied because the tab's script thread may be writing to them.
        stored_keys = self.state._old_state.copy() | self.state._new_session_state.copy()
        keys = [key for key in stored_keys if not (is_element_id(key) or key.startswith(STREAMLIT_INTERNAL_KEY_PREFIX))]
        for widget_id, key in self.state._key_id_mapper.id_key_mapping.copy().items():
            if self.state._persist_tracker.scope_of(widget_id) == "session":
                keys.append(key)
        values = {}
        for key in keys:
            with suppress(KeyError):
                values[key] = self.state[key]
        return values

    def restore_values(self, values: Mapping[str, Any]) -> None:
        """Store `values` as if from an earlier run. Streamlit warns if this run sets a widget that has a default."""
        self.state._old_state.update(values)

    def read_uploads(self) -> list[UploadRecord]:
        manager = Runtime.instance().uploaded_file_mgr
        assert isinstance(manager, MemoryUploadedFileManager)
        return list(manager.file_storage.get(self.id, {}).values())

    def restore_uploads(self, uploads: Iterable[UploadRecord]) -> None:
        manager = Runtime.instance().uploaded_file_mgr
        assert isinstance(manager, MemoryUploadedFileManager)
        for upload in uploads:
            manager.add_file(self.id, upload)

    def release_widgets(self) -> None:
        """Drop the uploads, and the callbacks, fragments and downloads, whose closures refer to the tab's data."""
        runtime = Runtime.instance()
        self.state._new_widget_state.widget_metadata.clear()
        self.fragments.clear()
        runtime.uploaded_file_mgr.remove_session_files(self.id)
        runtime.media_file_mgr.clear_session_refs(self.id)

    def clear(self) -> None:
        """Drop all that the tab holds. Closing is not enough: the runtime's loop refers to the last session served."""
        self.state.clear()
        self.release_widgets()

    def stop_script(self) -> None:
        if app_session := Runtime.instance().get_app_session(self.id):
            app_session.request_script_stop()

    def request_rerun(self) -> None:
        """Rerun the tab's current page, if the tab is connected. Safe to call from any thread."""
        runtime = Runtime.instance()

        def rerun_page() -> None:
            if app_session := runtime.get_app_session(self.id):
                app_session.request_rerun(ClientState(page_script_hash=app_session.page_script_hash))

        runtime._get_async_objs().eventloop.call_soon_threadsafe(rerun_page)


def get_current_tab() -> Tab:
    context = get_script_run_ctx()
    if context is None:
        raise RuntimeError("get_current_tab must be called from a script thread.")
    return Tab(id=context.session_id, state=context.session_state._state, fragments=context.fragment_storage)


def close_disconnected_tabs() -> None:
    """Close the sessions that Streamlit keeps for a reconnection. Call it on the server's event loop."""
    runtime = Runtime.instance()
    for session_info in runtime._session_mgr.list_sessions():
        app_session = session_info.session
        if not runtime.is_active_session(app_session.id):
            runtime.close_session(app_session.id)
            Tab(id=app_session.id, state=app_session.session_state, fragments=app_session._fragment_storage).clear()


def delete_unreferenced_downloads() -> None:
    """Streamlit deletes a generated file on the second call that finds it unreferenced, and calls only after a run."""
    Runtime.instance().media_file_mgr.remove_orphaned_files()


class DownloadGracePeriod:
    """Keep each generated download for `DOWNLOAD_GRACE_SECONDS`, so that its browser has time to fetch it.

    Streamlit would delete it after the next two page runs of any user, which can be sooner.
    """

    def __init__(self, manager: MediaFileManager) -> None:
        self._manager = manager
        self._deadlines: dict[str, float] = {}
        self._store_file = manager._storage.load_and_get_id
        self._delete_file = manager._delete_file
        manager._storage.load_and_get_id = self._store_with_deadline  # type: ignore[method-assign]
        manager._delete_file = self._delete_after_deadline  # type: ignore[method-assign]

    @classmethod
    def install(cls) -> DownloadGracePeriod:
        return cls(Runtime.instance().media_file_mgr)

    def delete_overdue_files(self, now: float) -> None:
        """`now` is on the clock of `time.monotonic`."""
        with self._manager._lock:
            overdue_ids = [file_id for file_id, deadline in self._deadlines.items() if deadline <= now]
            for file_id in overdue_ids:
                del self._deadlines[file_id]
            for file_id in self._manager._get_inactive_file_ids().intersection(overdue_ids):
                self._delete_file(file_id)

    def _store_with_deadline(self, *arguments: Any, **options: Any) -> str:
        """Streamlit calls this, and `_delete_after_deadline`, with the manager's lock held."""
        file_id = self._store_file(*arguments, **options)
        self._deadlines[file_id] = time.monotonic() + DOWNLOAD_GRACE_SECONDS
        return file_id

    def _delete_after_deadline(self, file_id: str) -> None:
        if file_id not in self._deadlines:
            self._delete_file(file_id)


def read_sign_in_claims(cookies: dict[str, str]) -> dict[str, Any] | None:
    """Return the ID token's claims from Streamlit's sign-in cookie, or None if it is absent or wrongly signed."""
    payload = _get_signed_cookie_with_chunks(cookies, USER_COOKIE_NAME)
    try:
        claims = json.loads(payload) if payload else None
    except ValueError:
        return None
    return claims if isinstance(claims, dict) else None


def disable_address_lookup() -> None:
    """Streamlit would ask a public site for this machine's address: at the start, and on a cross-origin request."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
