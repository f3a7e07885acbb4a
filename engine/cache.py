"""One user's results, computed once each and kept within a memory bound."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import cast

from engine.memory import measure_memory

MAX_CACHE_BYTES = 512 * 1024**2


class Cache:
    """Threads that ask for the same key wait for one computation. The least recently used results are evicted first."""

    def __init__(self, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._max_bytes = max_bytes
        self._size_bytes = 0
        self._counted_ids: set[int] = set()
        self._results: OrderedDict[Hashable, object] = OrderedDict()
        self._computing: set[Hashable] = set()
        self._changed = threading.Condition()

    @property
    def size_bytes(self) -> int:
        """The memory that the results keep alive. An object that several results share is counted once."""
        return self._size_bytes

    def get[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        with self._changed:
            self._changed.wait_for(lambda: key not in self._computing)
            if key in self._results:
                self._results.move_to_end(key)
                return cast(Result, self._results[key])
            self._computing.add(key)
        try:
            result = compute()
            self._store_result(key, result)
            return result
        finally:
            with self._changed:
                self._computing.remove(key)
                self._changed.notify_all()

    def clear(self) -> None:
        with self._changed:
            self._results.clear()
            self._counted_ids.clear()
            self._size_bytes = 0

    def _store_result(self, key: Hashable, result: object) -> None:
        with self._changed:
            if self._insert_if_fits(key, result):
                return
            # Evicting a result does not free what it shares, so the cache is refilled, most recently used first.
            older_results = list(reversed(self._results.items()))
            self.clear()
            self._insert_if_fits(key, result)
            for older_key, older_result in older_results:
                if not self._insert_if_fits(older_key, older_result):
                    break
                self._results.move_to_end(older_key, last=False)

    def _insert_if_fits(self, key: Hashable, result: object) -> bool:
        usage = measure_memory(result, boundary_type=Cache, counted_ids=self._counted_ids)
        if self._size_bytes + usage.size_bytes > self._max_bytes:
            return False
        self._results[key] = result
        self._counted_ids |= usage.object_ids
        self._size_bytes += usage.size_bytes
        return True
