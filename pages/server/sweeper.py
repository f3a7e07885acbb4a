"""The background task that closes disconnected tabs, applies the store's limits and collects garbage."""

import asyncio
import gc
import logging
import math
import time

import pyarrow

from pages.server.store import WorkStore
from pages.server.streamlit_internals import DownloadGracePeriod, close_disconnected_tabs, delete_unreferenced_downloads

SWEEP_INTERVAL_SECONDS = 1
# Measuring a large survey takes tens of milliseconds, so unchanged work is measured only this often. That catches
# growth which no page run announces: background runs and fragment reruns.
MEASURE_INTERVAL_SECONDS = 30
# A collection holds back every page for 0.1 s or more, so it waits until no page has run for this long.
IDLE_SECONDS_BEFORE_COLLECTION = 10
# Tasks that were running when their work was discarded hold its data a little longer.
COLLECTION_COUNT_AFTER_DISCARD = 3

_logger = logging.getLogger(__name__)


class Sweeper:
    def __init__(self, store: WorkStore) -> None:
        self._store = store
        self._idle_collection_at = math.inf
        self._pending_collection_count = 0

    def postpone_collection(self) -> None:
        self._idle_collection_at = time.monotonic() + IDLE_SECONDS_BEFORE_COLLECTION

    def request_collection(self) -> None:
        self._pending_collection_count = COLLECTION_COUNT_AFTER_DISCARD

    async def run_forever(self) -> None:
        """Run on the server's event loop, the only place where a Streamlit session may be closed."""
        downloads = DownloadGracePeriod.install()
        while True:
            await asyncio.sleep(SWEEP_INTERVAL_SECONDS)
            try:
                downloads.delete_overdue_files(time.monotonic())
                await self._sweep_once()
            except Exception:
                _logger.exception("A sweep of the work store failed; the next one will retry.")

    async def _sweep_once(self) -> None:
        self._store.detach_disconnected_tabs()
        close_disconnected_tabs()
        await asyncio.to_thread(self._apply_limits)
        if time.monotonic() > self._idle_collection_at:
            self._idle_collection_at = math.inf
            _collect_garbage()
        elif self._pending_collection_count:
            self._pending_collection_count -= 1
            _collect_garbage()

    def _apply_limits(self) -> None:
        now = time.monotonic()
        for work in self._store.list_works():
            if work.last_active_at > work.measured_at or now - work.measured_at > MEASURE_INTERVAL_SECONDS:
                work.measure_size()
        has_expired_work = self._store.discard_expired_works(now)
        was_over_limit = self._store.enforce_memory_limit()
        if has_expired_work or was_over_limit:
            self.request_collection()


def _collect_garbage() -> None:
    delete_unreferenced_downloads()
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
