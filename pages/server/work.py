"""One browser's work: its `Session`, its other session-state values and its uploads."""

import time
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from engine import Session
from engine.cache import Cache
from engine.memory import measure_memory
from pages.server.streamlit_internals import Tab, UploadRecord
from pages.server.unsaved import has_data, has_unsaved_work

SESSION_KEY = "session"


class LossReason(Enum):
    EXPIRED = auto()
    OUT_OF_MEMORY = auto()
    SERVER_RESTARTED = auto()


@dataclass(frozen=True, kw_only=True)
class WorkKey:
    """`user_id` is None on a server without sign-in."""

    browser_id: str = field(repr=False)
    user_id: str | None


@dataclass(kw_only=True, eq=False)
class Work:
    """The values and uploads live in `tab` while one is attached, and in `values` and `uploads` otherwise."""

    key: WorkKey
    tab: Tab | None
    last_tab_id: str
    # Why the browser's previous work is gone, until the user has loaded something else.
    loss_reason: LossReason | None = None
    has_rejected_upload: bool = False
    # The value that `replace_session` had last stored when the page last ran.
    generation: int | None = None
    superseded_tab_ids: set[str] = field(default_factory=set)
    values: dict[str, Any] = field(default_factory=dict)
    uploads: list[UploadRecord] = field(default_factory=list)
    last_active_at: float = field(default_factory=time.monotonic)
    # Set by `measure_size`. `data_bytes` is the memory that cannot be recomputed.
    data_bytes: int = 0
    caches: list[Cache] = field(default_factory=list)
    measured_at: float = 0

    @property
    def is_connected(self) -> bool:
        tab = self.tab
        return tab is not None and tab.is_connected

    @property
    def session(self) -> Session | None:
        session: Session | None = self._read_values().get(SESSION_KEY)
        return session

    @property
    def has_data(self) -> bool:
        session = self.session
        return session is not None and has_data(session)

    @property
    def is_unsaved(self) -> bool:
        session = self.session
        return session is not None and has_unsaved_work(session)

    @property
    def cache_bytes(self) -> int:
        return sum(cache.size_bytes for cache in self.caches)

    def measure_size(self) -> None:
        self.measured_at = time.monotonic()
        tab = self.tab
        usage = measure_memory((self._read_values(), tab.read_uploads() if tab else self.uploads), boundary_type=Cache)
        self.data_bytes = usage.size_bytes
        self.caches = usage.boundaries

    def clear_caches(self) -> None:
        for cache in self.caches:
            cache.clear()

    def report_rejected_upload(self) -> None:
        """Rerun the page so that it gives the reason. The uploader itself shows only the HTTP status."""
        self.has_rejected_upload = True
        if tab := self.tab:
            tab.request_rerun()

    def attach_tab(self, tab: Tab, restore_uploads: bool) -> None:
        tab.restore_values(self.values)
        if restore_uploads:
            tab.restore_uploads(self.uploads)
        self.tab = tab
        self.last_tab_id = tab.id
        self.values = {}
        self.uploads = []

    def detach_tab(self) -> Tab | None:
        """Move the values and uploads out of the tab, and return it emptied. Background runs carry on."""
        tab = self.tab
        if tab is not None:
            tab.stop_script()
            self.values = tab.read_values()
            self.uploads = tab.read_uploads()
            self.tab = None
            self.last_active_at = time.monotonic()
            tab.clear()
        return tab

    def _read_values(self) -> dict[str, Any]:
        tab = self.tab
        return tab.read_values() if tab else self.values
