"""How long the server keeps a browser's work, and how much memory all browsers' work may take."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine import InputError

RETENTION_VARIABLE = "WATTLENS_RETENTION_MINUTES"
MEMORY_VARIABLE = "WATTLENS_MEMORY_MB"
DEFAULT_RETENTION_MINUTES = 60
# The other half is for the libraries, and for the temporary arrays of running analyses.
DEFAULT_MEMORY_SHARE = 0.5
# Assumed where the operating system does not report its memory, as on Windows.
FALLBACK_MACHINE_BYTES = 8 * 1024**3
_CGROUP_LIMIT_PATHS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@dataclass(frozen=True, kw_only=True)
class Limits:
    retention_seconds: float
    max_bytes: int


def read_limits() -> Limits:
    default_megabytes = DEFAULT_MEMORY_SHARE * _read_machine_bytes() / 1024**2
    return Limits(
        retention_seconds=60 * _read_positive_number(RETENTION_VARIABLE, DEFAULT_RETENTION_MINUTES),
        max_bytes=round(1024**2 * _read_positive_number(MEMORY_VARIABLE, default_megabytes)),
    )


def _read_positive_number(variable: str, default: float) -> float:
    text = os.environ.get(variable)
    if not text:
        return default
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InputError("unknown-setting", f"{variable} must be a positive number, got {text!r}.")


def _read_machine_bytes() -> int:
    """Return the physical memory, or the container's limit if that is lower."""
    try:
        machine_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except AttributeError, ValueError, OSError:
        return FALLBACK_MACHINE_BYTES
    for path in _CGROUP_LIMIT_PATHS:
        # The file holds "max" if there is no limit.
        with suppress(OSError, ValueError):
            machine_bytes = min(machine_bytes, int(path.read_text()))
    return machine_bytes
