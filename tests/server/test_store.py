"""The store's retention period and eviction order."""

import time
from dataclasses import dataclass, field

import numpy as np
import pytest

from engine import InputError, Session
from engine.cache import Cache
from pages.server.limits import MEMORY_VARIABLE, RETENTION_VARIABLE, Limits, read_limits
from pages.server.store import WorkStore
from pages.server.unsaved import mark_saved, read_revision
from pages.server.work import LossReason, WorkKey

MEGABYTE = 1_000_000
RETENTION_SECONDS = 3_600


@dataclass
class FakeTab:
    id: str
    values: dict = field(default_factory=dict)
    uploads: list = field(default_factory=list)
    is_connected: bool = True

    def read_values(self):
        return dict(self.values)

    def read_uploads(self):
        return list(self.uploads)

    def restore_values(self, values):
        self.values.update(values)

    def clear(self):
        self.values.clear()
        self.uploads.clear()

    def stop_script(self):
        pass

    def request_rerun(self):
        pass


def create_store(max_megabytes):
    return WorkStore(Limits(retention_seconds=RETENTION_SECONDS, max_bytes=int(max_megabytes * MEGABYTE)))


def claim_work(store, browser_id, tab_id):
    key = WorkKey(browser_id=browser_id, user_id=None)
    return store.claim_work(key, FakeTab(tab_id), previous_tab_id=None, take_over=False, had_work_before_restart=False)


def add_work(store, browser_id, *, upload_megabytes=1, cache_megabytes=0, is_connected=True, is_saved=False):
    work = claim_work(store, browser_id, browser_id)
    session = Session()
    session.choices["price"] = 0.2
    if is_saved:
        mark_saved(session, read_revision(session))
    cache = Cache()
    cache.get("result", lambda: np.zeros(cache_megabytes * MEGABYTE, np.uint8))
    work.tab.values.update(session=session, cache=cache)
    work.tab.uploads.append(bytes(upload_megabytes * MEGABYTE))
    work.tab.is_connected = is_connected
    store.detach_disconnected_tabs()
    work.measure_size()
    return work


def list_browser_ids(store):
    return [work.key.browser_id for work in store.list_works()]


def test_only_disconnected_work_expires_and_only_after_the_retention_period():
    store = create_store(max_megabytes=10)
    add_work(store, "connected")
    add_work(store, "idle", is_connected=False)
    store.discard_expired_works(time.monotonic() + RETENTION_SECONDS - 60)
    assert list_browser_ids(store) == ["connected", "idle"]
    store.discard_expired_works(time.monotonic() + RETENTION_SECONDS + 60)
    assert list_browser_ids(store) == ["connected"]
    assert claim_work(store, "idle", "new tab").loss_reason is LossReason.EXPIRED


def test_caches_are_cleared_before_any_work_is_discarded_and_idle_caches_first():
    store = create_store(max_megabytes=5)
    connected = add_work(store, "connected", cache_megabytes=2)
    idle = add_work(store, "idle", cache_megabytes=2, is_connected=False)
    store.enforce_memory_limit()
    assert list_browser_ids(store) == ["connected", "idle"]
    assert idle.cache_bytes == 0
    assert connected.cache_bytes >= 2 * MEGABYTE


@pytest.mark.parametrize(
    ("max_megabytes", "expected_ids"),
    [
        (6.5, ["large", "small", "old", "recent", "saved"]),
        (5.5, ["large", "small", "old", "recent"]),
        (4.5, ["large", "small", "recent"]),
        (3.5, ["large", "small"]),
        (2.5, ["small"]),
    ],
)
def test_idle_work_is_discarded_before_connected_work(max_megabytes, expected_ids):
    store = create_store(max_megabytes)
    add_work(store, "large", upload_megabytes=2)
    add_work(store, "small")
    add_work(store, "old", is_connected=False)
    add_work(store, "recent", is_connected=False)
    add_work(store, "saved", is_connected=False, is_saved=True)
    store.enforce_memory_limit()
    assert list_browser_ids(store) == expected_ids


def test_work_that_exceeds_the_limit_alone_costs_others_nothing():
    store = create_store(max_megabytes=3)
    add_work(store, "idle", is_connected=False)
    add_work(store, "oversized", upload_megabytes=4)
    store.enforce_memory_limit()
    assert list_browser_ids(store) == ["idle"]
    assert claim_work(store, "oversized", "new tab").loss_reason is LossReason.OUT_OF_MEMORY


def test_work_is_kept_for_at_least_thirty_minutes_by_default(monkeypatch):
    monkeypatch.delenv(RETENTION_VARIABLE, raising=False)
    assert read_limits().retention_seconds >= 30 * 60


@pytest.mark.parametrize("text", ["0", "-1", "nan", "inf", "4 GB"])
def test_an_invalid_memory_limit_is_rejected(monkeypatch, text):
    monkeypatch.setenv(MEMORY_VARIABLE, text)
    with pytest.raises(InputError, match=MEMORY_VARIABLE):
        read_limits()
