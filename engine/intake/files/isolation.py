"""Convert a workbook, or a statistical package's file, in a process of its own.

Their readers are native code. One stray cell far down a sheet, or a damaged header, makes them ask for all memory or
crash, which in the server's own process would end every user's session.
"""

import subprocess
import sys
from pathlib import Path

from engine.problems import InputError

_CONVERTER = Path(__file__).with_name("converter.py")
_BASE_BYTES, _BYTES_A_BYTE, _MOST_BYTES = 1024**3, 100, 12 * 1024**3
_BASE_SECONDS, _SECONDS_A_MB = 60, 5


def converted(kind: str, data: bytes) -> bytes:
    """Return a zip of one CSV a sheet for a workbook, or else Parquet. Both ways go through pipes, never the disk."""
    memory = min(_BASE_BYTES + _BYTES_A_BYTE * len(data), _MOST_BYTES)
    command = [sys.executable, "-P", str(_CONVERTER), kind, str(memory)]
    seconds = _BASE_SECONDS + _SECONDS_A_MB * len(data) / 1024**2
    try:
        return subprocess.run(command, input=data, capture_output=True, timeout=seconds, check=True).stdout
    except subprocess.SubprocessError:
        what = "workbook" if kind == "workbook" else f"{kind} file"
        cause = "has a cell far outside its table" if kind == "workbook" else "is far larger than it seems"
        message = f"The {what} is damaged or locked, or {cause}: save the table again, or as CSV."
        raise InputError("damaged-file", message) from None
