"""Fuzzy-rough dependency and greedy selection by it (Jensen and Shen 2009), in memory linear in the table.

Points are inputs by rows, in float32. Two values are similar by `max(0, 1 - |a - b|) ** 2`, so a range-scaled
input is fuzzy and a whole-number code is crisp. Similarities combine by their product. A row belongs to the
positive region by one minus its greatest similarity to a row of another class.
"""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints
from engine.learners.kernels import kernel

_LANES = 16


class PositiveRegion:
    def __init__(self, points: Floats, labels: Ints, judged: Ints) -> None:
        """Memberships are found for the `judged` rows, each against every row of the other classes."""
        self._inputs = len(points)
        self._judged = judged
        self._sides = []
        for label in np.unique(labels):
            own, rivals = np.flatnonzero(labels[judged] == label), points.compress(labels != label, axis=1)
            self._sides.append((own, points[:, judged[own]].T.copy(), rivals, rivals.T.copy()))

    def memberships(self, chosen: Ints, candidates: Ints) -> Floats:
        """Return judged rows by candidates: each row's membership under `chosen` plus that one candidate."""
        result = np.empty((len(self._judged), len(candidates)))
        for own, rows, rivals, by_rival in self._sides:
            result[own] = 1 - _closest_rival(rows, rivals, by_rival, chosen, candidates).astype(float) ** 2
        return result

    def grow(self, enough: float) -> Iterator[tuple[int, float]]:
        """Yield the input that raises the dependency most, and that dependency, until it reaches `enough`.

        Ties go to the earlier input.
        """
        left, chosen = np.arange(self._inputs), np.arange(0)
        while len(left):
            dependency = self.memberships(chosen, left).mean(axis=0)
            best = int(np.argmax(dependency >= dependency.max() - 1e-9))
            yield int(left[best]), float(dependency[best])
            if dependency[best] >= enough:
                return
            chosen, left = np.append(chosen, left[best]), np.delete(left, best)


@kernel(fastmath=True)
def _closest_rival(rows: Floats, rivals: Floats, by_rival: Floats, chosen: Ints, candidates: Ints) -> Floats:
    """Return the root of each row's greatest similarity to a rival, for each candidate.

    `rivals` is inputs by rows and `by_rival` its transpose, so that every inner loop runs along memory.
    """
    zero, one = np.float32(0), np.float32(1)
    count = rivals.shape[1]
    result = np.zeros((len(rows), len(candidates)), np.float32)
    relation = np.zeros(count + _LANES, np.float32)
    # Non-negative floats sort as their bits do, and integer comparisons vectorise.
    relation_bits = relation.view(np.int32)
    first, second, near = np.empty(_LANES, np.int32), np.empty(_LANES, np.int32), np.empty(_LANES, np.int32)
    near_value, among_near = first.view(np.float32), np.empty(len(rivals), np.float32)
    for row in range(len(rows)):
        for rival in range(count):
            relation[rival] = one
        for column in chosen:
            value, others = rows[row, column], rivals[column]
            for rival in range(count):
                relation[rival] *= max(zero, one - abs(value - others[rival]))

        # The rivals are dealt out to lanes. Each lane's most similar is near, and `bound` is the best of the rest.
        for lane in range(_LANES):
            first[lane], second[lane], near[lane] = 0, 0, 0
        for start in range(0, count, _LANES):
            for lane in range(_LANES):
                offered, held = relation_bits[np.uint32(start + lane)], first[lane]
                near[lane] = start + lane if offered > held else near[lane]
                first[lane], second[lane] = max(held, offered), max(second[lane], min(held, offered))
        bound = np.int32(second.max()).view(np.float32)

        # Another input can only lower a similarity, so if one of the nearest rivals stays above `bound`,
        # no other rival can pass it.
        for column in range(len(rivals)):
            among_near[column] = zero
        for lane in range(_LANES):
            close, similar = np.uint32(near[lane]), near_value[lane]
            for column in range(len(rivals)):
                after = similar * (one - abs(rows[row, column] - by_rival[close, column]))
                among_near[column] = after if after > among_near[column] else among_near[column]
        for position in range(len(candidates)):
            best = among_near[candidates[position]]
            if best < bound:
                value, others = rows[row, candidates[position]], rivals[candidates[position]]
                bits = np.int32(0)
                for rival in range(count):
                    bits = max(bits, np.float32(relation[rival] * (one - abs(value - others[rival]))).view(np.int32))
                best = np.int32(bits).view(np.float32)
            result[row, position] = best
    return result
