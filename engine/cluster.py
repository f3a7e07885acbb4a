"""Run the parts of a large job on this machine's cores, or on a Dask cluster, with the same code."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from engine.batch import MOST_THREADS
from engine.problems import InputError

_CONNECT_TIMEOUT_SECONDS = 5
# How long a scheduler may stay silent, or have no workers, before the job fails.
_CLUSTER_TIMEOUT_SECONDS = 20
_POLL_INTERVAL_SECONDS = 1
_DASK_LOGGERS = ("distributed", "tornado")


@dataclass(frozen=True, kw_only=True)
class Workers:
    """`submit(work, part)` returns a future, and `get_result(future)` waits for it."""

    submit: Callable[[Callable[[Any], Any], Any], Any]
    get_result: Callable[[Any], Any]
    threads: int

    def map[Part, Result](self, work: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
        """Results come in order. Only a few parts are under way at once, so memory does not grow with the job."""
        futures = deque[Any]()
        for part in parts:
            futures.append(self.submit(work, part))
            if len(futures) > self.threads:
                yield self.get_result(futures.popleft())
        while futures:
            yield self.get_result(futures.popleft())


@contextmanager
def workers_at(scheduler: str | None) -> Iterator[Workers]:
    """The scheduler keeps each task until it is done, so one whose worker dies is run again on another."""
    if scheduler is None:
        pool = ThreadPoolExecutor(MOST_THREADS)
        try:
            yield Workers(submit=pool.submit, get_result=lambda future: future.result(), threads=MOST_THREADS)
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        import distributed
    except ImportError:
        raise InputError("no-cluster", 'A scheduler needs Dask: install it with pip install ".[cluster]".') from None
    with _silence_dask_logs():
        try:
            client = distributed.Client(scheduler, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError("no-cluster", f"No Dask scheduler answers at {scheduler}.") from error
        try:
            cluster = _DaskCluster(client=client, address=scheduler)
            thread_count = cluster.wait_for_workers()
            yield Workers(submit=cluster.submit_task, get_result=cluster.get_result, threads=2 * thread_count)
        finally:
            _close_client(client)


@dataclass(frozen=True, kw_only=True)
class _DaskCluster:
    """A `distributed.Client` whose waits end with an `InputError` when the scheduler or every worker is lost."""

    client: Any
    address: str

    def wait_for_workers(self) -> int:
        """Return the cluster's thread count, once it is above zero."""
        deadline = time.monotonic() + _CLUSTER_TIMEOUT_SECONDS
        while not (thread_count := self._count_threads()):
            if time.monotonic() > deadline:
                raise InputError("no-cluster", f"The scheduler at {self.address} has no workers.")
            time.sleep(_POLL_INTERVAL_SECONDS)
        return thread_count

    def submit_task(self, work: Callable[[Any], Any], part: Any) -> Any:
        with self._translate_errors():
            return self.client.submit(work, part, pure=False)

    def get_result(self, future: Any) -> Any:
        while True:
            with self._translate_errors():
                try:
                    return future.result(timeout=_POLL_INTERVAL_SECONDS)
                except TimeoutError:
                    if future.status == "error":
                        return future.result()
            self.wait_for_workers()

    def _count_threads(self) -> int:
        with self._translate_errors():
            if self.client.status != "running":
                raise ConnectionError(f"client status is {self.client.status}")
            threads_by_worker = self.client.sync(
                self.client.scheduler.ncores, callback_timeout=_CLUSTER_TIMEOUT_SECONDS
            )
        return sum(threads_by_worker.values())

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        import distributed

        try:
            yield
        except distributed.KilledWorker as error:
            message = "Workers died again and again on one part: give them more memory."
            raise InputError("no-cluster", message) from error
        except InputError:
            raise
        except Exception as error:
            # A client that has lost its scheduler raises several types, a bare `Exception` among them.
            if self.client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            message = f"The scheduler at {self.address} stopped answering before the job was done."
            raise InputError("no-cluster", message) from error


def _close_client(client: Any) -> None:
    try:
        client.close(timeout=_POLL_INTERVAL_SECONDS)
    except OSError:
        # The job's outcome is already known, and a scheduler that is gone cannot acknowledge the close.
        client.status = "closed"


@contextmanager
def _silence_dask_logs() -> Iterator[None]:
    """Dask logs a traceback for each lost connection, which the `InputError` reports in one sentence."""
    with ExitStack() as stack:
        for name in list(logging.root.manager.loggerDict):
            if name.partition(".")[0] in _DASK_LOGGERS:
                logger = logging.getLogger(name)
                stack.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL + 1)
        yield
