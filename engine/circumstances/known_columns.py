"""The meaning of coded columns of well-known public surveys, read from `known_columns.toml`."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from engine.arrays import Flags
from engine.intake.column import Column


@dataclass(frozen=True, kw_only=True)
class KnownColumn:
    """The fields are described in `known_columns.toml`. `need_codes` is None where the file does not give them."""

    need_codes: Collection[str] | None = None
    is_disconnection: bool = False
    retired_codes: Collection[str] = ()


def get_known_column(column: Column) -> KnownColumn:
    """Return the entry for the column's name, or an empty entry."""
    return _load_known_columns().get(column.name.casefold(), KnownColumn())


def get_level_codes(column: Column) -> list[str]:
    """Return each level as the file spells it, which a codebook may have replaced by a label."""
    code_by_label = {label: code for code, label in column.coded_as}
    labels = map(column.label, range(column.level_count))
    return [code_by_label.get(label, label) for label in labels]


def mark_levels_by_code(column: Column, codes: Collection[str]) -> Flags:
    return np.array([code in codes for code in get_level_codes(column)], bool)


@cache
def _load_known_columns() -> dict[str, KnownColumn]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name.casefold(): KnownColumn(**entry) for name, entry in entries.items()}
