"""The array types that the engine passes around, and counts of coded values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]
type Moments = NDArray[np.datetime64]


def mid_ranks(codes: Ints) -> Floats:
    """Return each code's rank, with ties at the middle of their run."""
    counts = np.bincount(codes)
    ranks: Floats = (np.cumsum(counts) - counts / 2)[codes]
    return ranks


def crosstab(one: Ints, other: Ints) -> Ints:
    height, width = int(one.max()) + 1, int(other.max()) + 1
    return np.bincount(one.astype(int) * width + other, minlength=height * width).reshape(height, width)


def group_sums(values: Floats, groups: Ints) -> Floats:
    """Add up the rows of each group. `groups` numbers the rows from 0 in ascending runs."""
    edges = np.searchsorted(groups, np.arange(1, groups[-1] + 1))
    return np.array([block.sum(axis=0) for block in np.split(values, edges)])
