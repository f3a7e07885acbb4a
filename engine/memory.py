"""Estimate the memory that Python objects keep alive."""

import gc
import sys
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cache
from types import CodeType, FrameType, FunctionType, ModuleType, TracebackType

import numpy as np
import pyarrow as pa

_SCALAR_TYPES = frozenset({str, bytes, int, float, bool, type(None)})
# Recording an id costs about 60 bytes, so a scalar below this size is counted once for each reference to it.
_MIN_TRACKED_SCALAR_BYTES = 256
# Through these the traversal would reach memory that belongs to the whole process.
_PROCESS_TYPES = (type, ModuleType, CodeType, FrameType, TracebackType)
_PROCESS_PACKAGES = frozenset({"numba", "logging", "threading", "asyncio"})
_ARROW_TYPES = (pa.Array, pa.ChunkedArray, pa.RecordBatch, pa.Table)


@dataclass(frozen=True, kw_only=True)
class MemoryUsage[Boundary]:
    size_bytes: int
    object_ids: set[int]
    boundaries: list[Boundary]


def measure_memory[Boundary](
    root: object, boundary_type: type[Boundary], counted_ids: Set[int] = frozenset()
) -> MemoryUsage[Boundary]:
    """Return the size of everything reachable from `root`, counting a shared object or buffer once.

    NumPy and Arrow buffers are included. Other native memory, such as an XGBoost model's trees, is not.

    Parameters
    ----------
    boundary_type : instances account for their own memory, so they are returned in `boundaries` and not traversed.
    counted_ids : `object_ids` of earlier measurements, whose objects are not counted again.
    """
    size_bytes = 0
    object_ids: set[int] = set()
    boundaries: list[Boundary] = []
    pending = [root]
    while pending:
        value = pending.pop()
        value_type: type = type(value)
        if value_type in _SCALAR_TYPES and (scalar_bytes := sys.getsizeof(value)) < _MIN_TRACKED_SCALAR_BYTES:
            size_bytes += scalar_bytes
            continue
        if id(value) in object_ids or id(value) in counted_ids or _is_process_type(value_type):
            continue
        object_ids.add(id(value))
        if isinstance(value, boundary_type):
            boundaries.append(value)
        else:
            size_bytes += _get_shallow_size(value)
            pending.extend(_get_referents(value))
    return MemoryUsage(size_bytes=size_bytes, object_ids=object_ids, boundaries=boundaries)


@cache
def _is_process_type(value_type: type) -> bool:
    package = str(value_type.__module__).partition(".")[0]
    return issubclass(value_type, _PROCESS_TYPES) or package in _PROCESS_PACKAGES


def _get_shallow_size(value: object) -> int:
    if isinstance(value, np.ndarray):
        # An array's size includes its buffer only if it owns it. A foreign owner's buffer cannot be measured.
        has_foreign_owner = value.base is not None and not isinstance(value.base, np.ndarray | bytes)
        return sys.getsizeof(value) + (value.nbytes if has_foreign_owner else 0)
    if isinstance(value, _ARROW_TYPES):
        return int(value.get_total_buffer_size())
    if isinstance(getattr(type(value), "__sizeof__", None), FunctionType):
        # pandas overrides `__sizeof__` to include the arrays, which the traversal reaches anyway.
        return object.__sizeof__(value)
    return sys.getsizeof(value)


def _get_referents(value: object) -> Iterable[object]:
    if isinstance(value, np.ndarray):
        if isinstance(value.base, np.ndarray | bytes):
            return [value.base]
        return value.flat if value.dtype == object else ()
    if isinstance(value, FunctionType):
        return value.__closure__, value.__defaults__
    if isinstance(value, dict):
        # The garbage collector does not report string keys.
        items = dict.copy(value)
        return *items, *items.values()
    return gc.get_referents(value)
