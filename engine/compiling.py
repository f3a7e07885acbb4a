"""Tell whoever is waiting that a numerical kernel is being compiled, which happens once after installing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

NOTICE = "Compiling this analysis for your machine. That takes up to about 15 seconds, and only the first time."
_waiting: dict[object, Callable[[], object]] = {}


@contextmanager
def told_of_compiling(tell: Callable[[], object]) -> Iterator[None]:
    """`tell` is called at most once, on whichever thread starts compiling."""
    _waiting[key := object()] = tell
    try:
        yield
    finally:
        _waiting.pop(key, None)


def announce() -> None:
    for key in list(_waiting):
        if tell := _waiting.pop(key, None):
            tell()
