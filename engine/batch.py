"""Tasks that run on background threads, so that a page can show results as they come and can be left meanwhile."""

import os
import threading
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any, Protocol, cast

type Progress = Callable[[float], object]

# Each running task holds a copy of the data, so memory caps the threads as well as cores do.
MOST_THREADS = min(os.cpu_count() or 1, 4)


def silent(share: float) -> None:
    """Report progress to nobody."""


def part_of(progress: Progress | None, start: float, stop: float) -> Progress:
    """Report one step's progress as a stretch of the whole."""
    return lambda share: progress and progress(start + share * (stop - start))


class Batch[Key: Hashable, Result]:
    """Runs tasks in order, one a core. A task's outcome is its result or the exception that it raised."""

    def __init__(self, tasks: Mapping[Key, Callable[[], Result]]) -> None:
        self._total = len(tasks)
        self._waiting = deque(tasks.items())
        self._outcomes: dict[Key, Result | Exception] = {}
        self._changed = threading.Condition()
        self._threads, self._stopped = 0, False
        self.resume()

    @property
    def outcomes(self) -> dict[Key, Result | Exception]:
        with self._changed:
            return dict(self._outcomes)

    @property
    def stopped(self) -> bool:
        """Whether it was stopped short of its end."""
        return self._stopped and len(self._outcomes) < self._total

    def wait(self, progress: Progress | None = None, until: Callable[[], bool] = lambda: False) -> None:
        """Return at the end, on a stop or once `until` holds, reporting the share done a few times a second."""
        while (done := len(self._outcomes)) < self._total and not self._stopped and not until():
            if progress:
                progress(done / self._total)
            with self._changed:
                if len(self._outcomes) == done:
                    self._changed.wait(0.25)

    def stop(self) -> None:
        """Start no more tasks. Those under way run to their end."""
        self._stopped = True

    def resume(self) -> None:
        with self._changed:
            self._stopped = False
            while self._threads < min(len(self._waiting), MOST_THREADS):
                self._threads += 1
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._changed:
                if self._stopped or not self._waiting:
                    self._threads -= 1
                    return
                key, task = self._waiting.popleft()
            outcome: Result | Exception
            try:
                outcome = task()
            except Exception as error:
                outcome = error
            with self._changed:
                self._outcomes[key] = outcome
                self._changed.notify_all()


def side_by_side[Result](work: Callable[[int], Result], count: int, progress: Progress) -> list[Result]:
    """Do the work for each number below `count`, one a core, and raise the first failure."""
    batch = Batch({number: partial(work, number) for number in range(count)})
    try:
        batch.wait(progress)
    finally:
        batch.stop()
    outcomes = [batch.outcomes[number] for number in range(count)]
    if failure := next((one for one in outcomes if isinstance(one, Exception)), None):
        raise failure
    return cast(list[Result], outcomes)


class Running(Protocol):
    """An analysis under way."""

    @property
    def batch(self) -> Batch[Any, Any]: ...
