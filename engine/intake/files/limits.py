"""How large an input may be. Each limit is checked before the memory that it guards is taken."""

from engine.problems import InputError

MOST_BYTES = 4 * 1024**3
MOST_XML_BYTES = 256 * 1024**2
MOST_ROWS = 60_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 400_000_000
MOST_HOUSEHOLDS = 5_000_000
# Real tables shrink to between a third and a fiftieth of their size.
MOST_EXPANSION, _ANY_EXPANSION_BYTES = 200, 32 * 1024**2


def too_large(what: str, limit: str) -> InputError:
    return InputError("too-large", f"The file {what}, and the limit is {limit}.")


def check_bytes(size: int, most: int = MOST_BYTES) -> None:
    if size > most:
        raise too_large("is too large", f"{most // 1024**2:,} MB, once unpacked")


def check_expansion(size: int, packed_size: int) -> None:
    if size > max(_ANY_EXPANSION_BYTES, MOST_EXPANSION * packed_size):
        raise too_large("expands far more than any real table does", f"{MOST_EXPANSION} times its size")


def check_shape(rows: int, columns: int) -> None:
    for count, most, what in (
        (columns, MOST_COLUMNS, "columns"),
        (rows, MOST_ROWS, "rows"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise too_large(f"has {count:,} {what}", f"{most:,}")
