"""Named lists of excluded ids, stored as one table.

The first column holds each id once. Each further column is a list, named as its file, and marks that list's ids.
"""

from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np
import pyarrow as pa

from engine.intake.table import Table, text_column

_ID_COLUMN = "id"
_MEMBER = "yes"
_FIRST_DATA_ROW = 2


def add_exclusion_list(lists: Mapping[str, list[str]], name: str, ids: list[str]) -> dict[str, list[str]]:
    """Return `lists` with `ids` added. Another list with the same `name` stays, and this one gets a number."""
    unique_name = name
    numbers = count(2)
    while unique_name == _ID_COLUMN or set(lists.get(unique_name, ids)) != set(ids):
        unique_name = f"{name} ({next(numbers)})"
    return {**lists, unique_name: ids}


def build_exclusion_table(lists: Mapping[str, Sequence[str]]) -> Table:
    all_ids = list(dict.fromkeys(household_id for ids in lists.values() for household_id in ids))
    columns = [text_column(_ID_COLUMN, pa.chunked_array([all_ids]))]
    for name, ids in lists.items():
        members = set(ids)
        marks = [_MEMBER if household_id in members else "" for household_id in all_ids]
        columns.append(text_column(name, pa.chunked_array([marks])))
    return Table(tuple(columns), file_rows=np.arange(len(all_ids)) + _FIRST_DATA_ROW, separator=",", findings=())


def split_exclusion_table(table: Table, table_name: str) -> dict[str, list[str]]:
    """Return each list's ids by its name. A table with only the id column is one list, called `table_name`."""
    id_column, *list_columns = table.columns
    all_ids = id_column.cells()
    if not list_columns:
        return {table_name: all_ids}
    return {
        column.name: [household_id for household_id, mark in zip(all_ids, column.cells(), strict=True) if mark]
        for column in list_columns
    }
