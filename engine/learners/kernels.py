"""How every numerical kernel is compiled: cached on disk where possible, and free to run beside other threads."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit
from numba.core import event

from engine.compiling import announce


class _Listener(event.Listener):
    def on_start(self, event: Any) -> None:
        announce()

    def on_end(self, event: Any) -> None:
        """Nothing follows."""


event.register("numba:compile", _Listener())


def kernel[Function](**options: Any) -> Callable[[Function], Function]:
    """Return a decorator that compiles a function with numba's `options`, releasing the GIL."""

    def compile_lazily(function: Function) -> Function:
        try:
            dispatcher = njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            # numba found no writable cache directory. A shared temporary directory is no substitute, because numba
            # unpickles what it finds there, so each process compiles for itself.
            dispatcher = njit(nogil=True, **options)(function)
        return cast(Function, dispatcher)

    return compile_lazily
