"""Decide whether a table is a copy, or a light revision, of another."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from engine.intake.table import Table

# A revision corrects or adds a few rows or columns. Another wave of the same survey shares few whole rows.
MIN_SHARED_FRACTION = 0.8
_HASH_MULTIPLIER = np.uint64(1_000_003)


def is_same_table(first: Table, second: Table, ignored_names: Collection[str] = ()) -> bool:
    """Whether the tables share `MIN_SHARED_FRACTION` of their columns and, on those columns, of their rows."""
    first_names = set(first.names).difference(ignored_names)
    second_names = set(second.names).difference(ignored_names)
    shared_names = sorted(first_names & second_names)
    if len(shared_names) < MIN_SHARED_FRACTION * max(len(first_names), len(second_names)):
        return False
    first_hashes = _hash_rows(first, shared_names)
    second_hashes = _hash_rows(second, shared_names)
    shared_row_count = min(np.isin(first_hashes, second_hashes).sum(), np.isin(second_hashes, first_hashes).sum())
    return bool(shared_row_count >= MIN_SHARED_FRACTION * max(len(first_hashes), len(second_hashes)))


def _hash_rows(table: Table, names: list[str]) -> np.ndarray:
    columns = {column.name: column for column in table.columns}
    row_hashes = np.zeros(len(table.file_rows), np.uint64)
    for name in names:
        text_hashes = pd.util.hash_array(columns[name].texts.to_numpy(zero_copy_only=False), categorize=False)
        row_hashes = row_hashes * _HASH_MULTIPLIER + text_hashes[columns[name].codes]
    return row_hashes
