"""All browsers' work, in memory only, within a retention period and a memory limit.

A browser's work is attached to one tab at a time, so that two tabs never change one `Session`.
"""

import threading
import time
from collections import OrderedDict

from pages.server.limits import Limits
from pages.server.streamlit_internals import Tab
from pages.server.work import LossReason, Work, WorkKey

# A record takes about 300 bytes.
MAX_LOSS_RECORD_COUNT = 10_000


class WorkStore:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._works: dict[WorkKey, Work] = {}
        self._loss_reasons: OrderedDict[WorkKey, LossReason] = OrderedDict()
        self._lock = threading.RLock()

    def list_works(self) -> list[Work]:
        with self._lock:
            return list(self._works.values())

    def find_connected_work(self, browser_id: str) -> Work | None:
        return next(
            (work for work in self.list_works() if work.key.browser_id == browser_id and work.is_connected), None
        )

    def claim_work(
        self, key: WorkKey, tab: Tab, *, previous_tab_id: str | None, take_over: bool, had_work_before_restart: bool
    ) -> Work | None:
        """Return the work for `key`, attached to `tab`, or None if it stays with another tab.

        Parameters
        ----------
        previous_tab_id : for a page that has reconnected, the id of the tab that it was before.
        take_over : whether the user asked for the work in this tab. A newly loaded page takes it without asking.
        had_work_before_restart : whether the browser reports work that another server process held.
        """
        with self._lock:
            work = self._works.get(key)
            if work is None:
                fallback_reason = LossReason.SERVER_RESTARTED if had_work_before_restart else None
                loss_reason = self._loss_reasons.pop(key, fallback_reason)
                work = self._works[key] = Work(key=key, tab=tab, last_tab_id=tab.id, loss_reason=loss_reason)
            elif work.last_tab_id != tab.id:
                is_reconnection = previous_tab_id == work.last_tab_id
                is_page_load = previous_tab_id is None and tab.id not in work.superseded_tab_ids
                if not (is_reconnection or is_page_load or take_over):
                    return None
                if superseded_tab := work.detach_tab():
                    work.superseded_tab_ids.add(superseded_tab.id)
                    superseded_tab.request_rerun()
                # A newly loaded page has empty uploaders, so nothing would refer to the uploads.
                work.attach_tab(tab, restore_uploads=is_reconnection)
            work.last_active_at = time.monotonic()
            return work

    def detach_disconnected_tabs(self) -> None:
        with self._lock:
            for work in self._works.values():
                if not work.is_connected:
                    work.detach_tab()

    def discard_expired_works(self, now: float) -> bool:
        """Return whether any work was discarded. `now` is on the clock of `time.monotonic`."""
        with self._lock:
            expired_works = [
                work
                for work in self._works.values()
                if work.tab is None and now - work.last_active_at > self.limits.retention_seconds
            ]
            for work in expired_works:
                self._discard_work(work, LossReason.EXPIRED)
            return bool(expired_works)

    def can_fit_upload(self, upload_bytes: int) -> bool:
        """Return whether `upload_bytes` more would fit without discarding the work of a connected browser."""
        connected_bytes = sum(work.data_bytes for work in self.list_works() if work.is_connected)
        return connected_bytes + upload_bytes <= self.limits.max_bytes

    def enforce_memory_limit(self) -> bool:
        """Clear caches, then discard work, until the total is within the limit. Return whether it was over."""
        with self._lock:
            if not self._is_over_limit():
                return False
            # Work that exceeds the limit alone must go anyway, so nobody else should lose anything for it.
            for work in self.list_works():
                if work.data_bytes > self.limits.max_bytes:
                    self._discard_work(work, LossReason.OUT_OF_MEMORY)
            for work in sorted(self._works.values(), key=lambda work: (work.is_connected, work.last_active_at)):
                if self._is_over_limit():
                    work.clear_caches()
            for work in sorted(self._works.values(), key=_rank_for_eviction):
                # A running analysis may be refilling its cache, which is no reason to discard work.
                if sum(kept.data_bytes for kept in self._works.values()) > self.limits.max_bytes:
                    self._discard_work(work, LossReason.OUT_OF_MEMORY)
            return True

    def _is_over_limit(self) -> bool:
        return sum(work.data_bytes + work.cache_bytes for work in self._works.values()) > self.limits.max_bytes

    def _discard_work(self, work: Work, reason: LossReason) -> None:
        del self._works[work.key]
        tab = work.detach_tab()
        if session := work.session:
            session.stop()
        if loss_reason := (reason if work.has_data or work.uploads else work.loss_reason):
            self._loss_reasons[work.key] = loss_reason
            if len(self._loss_reasons) > MAX_LOSS_RECORD_COUNT:
                self._loss_reasons.popitem(last=False)
        if tab:
            tab.request_rerun()


def _rank_for_eviction(work: Work) -> tuple[bool, bool, float]:
    """Idle work sorts first, saved before unsaved and then oldest first. Connected work follows, largest first."""
    if work.is_connected:
        return True, False, -work.data_bytes
    return False, work.is_unsaved, work.last_active_at
