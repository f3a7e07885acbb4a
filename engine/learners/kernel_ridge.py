"""Ridge regression that picks its own penalty, and a kernel regression built on it that also learns interactions.

Designs are centred inputs by rows, in float32.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh, solve

from engine.arrays import Flags, Floats, Ints, group_sums

LANDMARKS = 600
MOST_GROUPS = 150
_PENALTIES = np.geomspace(0.03, 1e5, 40)
# How fast similarity decays with distance, and how a group's share of the distance grows with its effect.
_DECAY, _STRETCH = 0.3, 0.75
# The penalties on the additive part and on the kernel, as multiples of the plain ridge's.
_ADDITIVE, _KERNEL = 2.0, 0.03
_FARTHEST_DEVIATIONS = 4.0
_ROWS_AT_ONCE = 2_000
# Coordinates are rounded to multiples of 1 / _GRID. Their products then sum exactly in float32, up to 16, so a row's
# distances do not depend on the order in which BLAS adds them, which varies with the row's position in the batch.
_GRID = 2**10


@dataclass(frozen=True, eq=False)
class Ridge:
    level: float
    weights: Floats
    penalty: float

    def predict(self, design: Floats) -> Floats:
        return np.asarray(self.weights @ design + self.level, float)


class RidgeSolver:
    """Fits any target on one design, with the penalty that minimises generalised cross-validation error."""

    def __init__(self, design: Floats) -> None:
        self._design, self._tall = design, len(design) <= design.shape[1]
        spreads, directions = eigh((design @ design.T if self._tall else design.T @ design).astype(float), driver="evd")
        real = spreads > 1e-5 * max(spreads[-1], 1e-9)
        self._spreads, self._directions = spreads[real], directions[:, real]

    def fit(self, target: Floats) -> Ridge:
        design, spreads, centred = self._design, self._spreads, (target - target.mean()).astype(np.float32)
        scale = np.sqrt(spreads) if self._tall else 1
        along = self._directions.T @ (design @ centred if self._tall else centred) / scale
        kept = spreads / (spreads + _PENALTIES[:, None])
        squares = np.maximum(float(centred @ centred) - (kept * (2 - kept)) @ along**2, 0)
        # Counting each degree of freedom 1.4 times stops the score from favouring a perfect fit (Kim and Gu 2004).
        left = np.maximum(len(target) - 1 - 1.4 * kept.sum(axis=1), 1e-6)
        penalty = float(_PENALTIES[np.argmin((squares + 1e-9) / left**2)])
        weights = (self._directions @ (along * scale / (spreads + penalty))).astype(np.float32)
        return Ridge(float(target.mean()), weights if self._tall else design @ weights, penalty)


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """An additive model plus Gaussian bumps on some training rows.

    It uses only some `inputs`, which belong to `groups`. `effects` is every group's spread in a plain ridge.
    """

    level: float
    inputs: Ints
    groups: Ints
    additive: Floats
    stretch: Floats
    landmarks: Floats
    heights: Floats
    effects: Floats

    def predict(self, design: Floats) -> Floats:
        design = design[self.inputs]
        bumps = _bumps(self.landmarks, design * self.stretch[:, None])
        return np.asarray(self.additive @ design + self.heights @ bumps + self.level, float)

    def contributions(self, design: Floats) -> Floats:
        """Return groups by rows: each prediction, less its mean if that group's inputs were other rows' instead."""
        design, shares = design[self.inputs], np.zeros((len(self.effects), design.shape[1]))
        logs = _log_bumps(self.landmarks, points := design * self.stretch[:, None])
        whole = self.heights @ np.exp(logs)
        # A bump is a product over the groups, so one group's factor can be swapped for its mean.
        for group, block, heights in self._swaps:
            others = _log_bumps(self.landmarks[block], points[block])
            np.exp(np.subtract(logs, others, out=others), out=others)
            shares[group] = self.additive[block] @ design[block] + whole - heights @ others
        return shares

    @cached_property
    def _swaps(self) -> list[tuple[int, Flags, Floats]]:
        blocks = {group: self.groups == group for group in np.unique(self.groups).tolist()}
        return [
            (group, block, self.heights * _bumps(self.landmarks[block], self.landmarks[block]).mean(axis=1))
            for group, block in blocks.items()
        ]


def fit_kernel_ridge(design: Floats, groups: Ints, target: Floats) -> tuple[KernelRidge, Floats, Floats]:
    """Return the model, the target as it was learnt, with wild values pulled in, and the fitted values.

    `groups` numbers the inputs from 0 in ascending runs. A first ridge says how much each group matters, and
    distances count each group accordingly. The first rows are the landmarks, so the rows should be shuffled.
    """
    low, high = np.quantile(target, [0.02, 0.98])
    ridge = RidgeSolver(design).fit(np.clip(target, 2 * low - high, 2 * high - low) if high > low else target)
    misses = target - (first := ridge.predict(design))
    reach = _FARTHEST_DEVIATIONS * np.quantile(np.abs(misses), 0.8) / 1.28
    # Hampel's rule: a large miss is cut short, and a wild one fades to nothing.
    target = first + np.sign(misses) * np.clip(np.minimum(np.abs(misses), 4 * reach - np.abs(misses)), 0, reach)

    effects = group_sums(design * ridge.weights[:, None], groups).std(axis=1)
    inputs = np.flatnonzero(np.isin(groups, np.argsort(-effects, kind="stable")[:MOST_GROUPS]))
    sizes, pull = np.sqrt(np.bincount(groups, np.square(design).mean(axis=1))), effects**_STRETCH
    stretch = (pull / np.maximum(np.linalg.norm(pull) * sizes, 1e-9))[groups[inputs]].astype(np.float32)
    landmarks = design[inputs, :LANDMARKS] * stretch[:, None]
    count = landmarks.shape[1]
    basis = np.empty((count + len(inputs), len(target)), np.float32)
    # Filled a stretch at a time, since the working copies of all rows at once would treble the memory.
    for start in range(0, len(target), _ROWS_AT_ONCE):
        part = np.s_[start : start + _ROWS_AT_ONCE]
        basis[count:, part] = design[inputs, part]
        basis[:count, part] = _bumps(landmarks, basis[count:, part] * stretch[:, None])
    basis -= (means := basis.mean(axis=1))[:, None]
    system = (basis @ basis.T).astype(float)
    system[:count, :count] += _KERNEL * ridge.penalty * _bumps(landmarks, landmarks)
    # Rows with the same answers make the same bump, and the sums above are only as exact as float32.
    floor = 1e-5 * system.diagonal() + 1e-2 * _KERNEL * ridge.penalty
    system[np.diag_indices_from(system)] += floor + _ADDITIVE * ridge.penalty * (np.arange(len(basis)) >= count)
    moments = basis @ (target - target.mean()).astype(np.float32)
    weights = solve(system, moments, assume_a="sym", check_finite=False).astype(np.float32)
    level = float(target.mean() - weights @ means)
    model = KernelRidge(level, inputs, groups[inputs], weights[count:], stretch, landmarks, weights[:count], effects)
    return model, target, target.mean() + weights @ basis


def _bumps(landmarks: Floats, points: Floats) -> Floats:
    """Return landmarks by points."""
    bumps = _log_bumps(landmarks, points)
    np.exp(bumps, out=bumps)
    return bumps


def _log_bumps(landmarks: Floats, points: Floats) -> Floats:
    """Minus the squared distances times `_DECAY`, as one matrix product."""
    left = _augment_coordinates(landmarks)
    left[-2:] = left[-2:][::-1]
    logs: Floats = left.T @ _augment_coordinates(points)
    logs *= 2 * _DECAY / _GRID**2
    return logs


def _augment_coordinates(points: Floats) -> Floats:
    """Return whole numbers in units of the grid: the coordinates, minus half their squared norm, and 1."""
    augmented = np.empty((len(points) + 2, points.shape[1]), np.float32)
    coordinates = augmented[:-2]
    np.rint(np.multiply(points, _GRID, out=coordinates), out=coordinates)
    augmented[-2] = np.rint(np.einsum("ij,ij->j", coordinates, coordinates) / -2)
    augmented[-1] = 1
    return augmented
