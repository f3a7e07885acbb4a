"""Least squares in which groups of inputs are moved in and out of the model by sweeping one Gram matrix."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import fdtrc

from engine.arrays import Floats

# A direction with less than `_SPENT` of its variance left repeats other inputs, and counts for nothing.
_RIDGE, _SPENT = 1e-7, 1e-5
_CHUNK_ROWS = 4_000


class Regression:
    """Starts with the intercept alone. Sums of squares are shares of the total, over all outcomes."""

    def __init__(self, groups: Sequence[Floats], outcomes: Floats) -> None:
        """Each group is inputs by rows, and so is `outcomes`."""
        parts, self.rows = [*groups, outcomes], outcomes.shape[1]
        edges = np.cumsum([0, *map(len, parts)])
        *self._places, self._outcomes = map(slice, edges, edges[1:], strict=False)
        means = np.concatenate([part.mean(axis=1, dtype=float) for part in parts])
        gram = np.zeros((len(means), len(means)))
        for at in range(0, self.rows, _CHUNK_ROWS):
            chunk = np.vstack([part[:, at : at + _CHUNK_ROWS] for part in parts]) - means[:, None]
            gram += chunk @ chunk.T
        scale = np.sqrt(np.where(gram.diagonal() > 1e-20 * self.rows * means**2, gram.diagonal(), np.inf))
        self._table = gram / np.outer(scale, scale) + _RIDGE * np.eye(len(gram))
        self._freedom: dict[int, int] = {}

    @property
    def inside(self) -> list[int]:
        """The groups in the model, in order of entry."""
        return list(self._freedom)

    @property
    def unexplained(self) -> float:
        return float(self._table.diagonal()[self._outcomes].mean())

    @property
    def spare_freedom(self) -> int:
        return int(self.rows) - 1 - sum(self._freedom.values())

    def effect(self, group: int) -> tuple[float, int]:
        """Return the sum of squares and the degrees of freedom that a group adds to all other groups in the model."""
        place = self._places[group]
        sizes, directions = np.linalg.eigh(self._table[place, place])
        sizes = np.abs(sizes)
        real = sizes < 1 / _SPENT if group in self._freedom else sizes > _SPENT
        along = directions[:, real].T @ self._table[place, self._outcomes]
        return float((along**2 / sizes[real, None]).sum(axis=0).mean()), int(real.sum())

    def f_test(self, group: int) -> tuple[float, float]:
        """Return the partial F statistic and its p-value. With several outcomes, their errors are pooled."""
        squares, freedom = self.effect(group)
        left, spare = self.unexplained, self.spare_freedom
        if group not in self._freedom:
            left, spare = left - squares, spare - freedom
        if not freedom or spare < 1 or squares < _SPENT / self.rows + 10 * _RIDGE:
            return 0.0, 1.0
        statistic, outcomes = (
            squares / freedom / (max(left, _RIDGE) / spare),
            self._outcomes.stop - self._outcomes.start,
        )
        return statistic, float(fdtrc(freedom * outcomes, spare * outcomes, statistic))

    def move(self, group: int) -> None:
        """Put a group into the model, or take it out."""
        place, leaving = self._places[group], group in self._freedom
        if leaving:
            del self._freedom[group]
        else:
            self._freedom[group] = self.effect(group)[1]
        pivot = np.linalg.inv(self._table[place, place])
        slopes = pivot @ self._table[place]
        self._table -= self._table[place].T @ slopes
        self._table[place] = -slopes if leaving else slopes
        self._table[:, place] = self._table[place].T
        self._table[place, place] = -pivot

    def forward(self) -> Iterator[tuple[int, float]]:
        """Keep yielding the group outside the model that would add most surely, and its p-value, for the caller to
        move in.
        """
        while outside := [group for group in range(len(self._places)) if group not in self._freedom]:
            tests = {group: self.f_test(group) for group in outside}
            least = min(p_value for _, p_value in tests.values())
            # On large data many p-values round to zero, and the gain in BIC still ranks them.
            tied = (group for group in outside if tests[group][1] == least)
            yield max(tied, key=lambda group: self.effect(group)[1] * (tests[group][0] - np.log(self.rows))), least
