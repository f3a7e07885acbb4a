"""Match household ids across files. A spreadsheet drops leading zeros and may add ".0", and people change the case."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Flags, Ints
from engine.problems import InputError, quoted


def loosely(ids: Any) -> pd.Index:
    keys: pd.Index = (
        pd.Index(ids, dtype="str")
        .str.lower()
        .str.replace(r"^0+(.)", r"\1", regex=True)
        .str.replace(r"\.0+$", "", regex=True)
    )
    return keys


class Ids:
    """An id matches as typed or, where that leaves no doubt, loosely."""

    def __init__(self, ids: Any) -> None:
        self._ids = pd.Index(ids, dtype="str")

    def places(self, others: Any) -> Ints:
        """Return the first place of each other id, or -1."""
        given = pd.Index(others, dtype="str")
        exact, loose = (
            np.append(known.to_numpy(), -1)[known.index.get_indexer(wanted)]
            for known, wanted in ((self._exact, given), (self._loose, loosely(given)))
        )
        return np.where(exact >= 0, exact, loose)

    def find(self, household: object, what: str) -> Ints:
        """Return every place of one id."""
        (place,) = self.places([typed := str(household).strip()])
        if place < 0:
            raise InputError("unknown-household", f"No household {what} {quoted(typed)}.")
        return np.flatnonzero(self._ids == self._ids[place])

    def among(self, others: Any) -> Flags:
        """Mark each id that any of the others may stand for."""
        return loosely(self._ids).isin(loosely(others))

    @cached_property
    def _exact(self) -> pd.Series:
        places: pd.Series = pd.Series(np.arange(len(self._ids)), self._ids)
        return places.iloc[np.flatnonzero(~self._ids.duplicated() & self._ids.notna() & (self._ids != ""))]

    @cached_property
    def _loose(self) -> pd.Series:
        keys = loosely(self._exact.index)
        return self._exact.set_axis(keys)[~keys.duplicated(keep=False)]
