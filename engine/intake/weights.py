"""Survey weights, which turn the sample's figures into the population's, and the errors of those figures."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.intake.column import Column
from engine.problems import Finding, InputError, counted, quoted

METHODS = ("brr", "jackknife")
FEWEST_REPLICATES = 2
# Below this, the excess is as likely to come from calibrating each replicate as from a stratum of few units.
_SMALL_STRATUM = 0.18


@dataclass(frozen=True)
class Replication:
    """How replicate weights were made. What is left as None is read from the weights themselves."""

    method: str | None = None
    fay: float | None = None

    def __post_init__(self) -> None:
        if self.method not in (None, *METHODS):
            raise InputError(
                "unknown-setting", f"Replicate weights are brr or jackknife, not {quoted(self.method or '')}."
            )
        if self.fay is not None and (self.method == "jackknife" or not 0 <= self.fay < 1):
            raise InputError("unknown-setting", "Fay's coefficient belongs to BRR, and is from 0 to less than 1.")

    def settled(self, main: Floats, replicates: Floats) -> tuple[Replication, Floats]:
        """Return the method in full, and the factor on each replicate's squared deviation.

        A jackknife moves a weight mostly in one replicate. BRR moves it in all, by 1 less Fay's coefficient.
        """
        ratios = replicates[:, main > 0] / main[main > 0]
        moves, count = (ratios - 1) ** 2, len(ratios)
        if not moves.any():
            raise InputError("bad-replicates", "The replicate weights are all the same as the survey weight.")
        if not 0.8 < np.median(replicates.sum(axis=1)) / main.sum() < 1.25:
            raise InputError("bad-replicates", "The replicate weights are not on the scale of the survey weight.")
        in_one = np.sum(moves.max(axis=0)) > 0.45 * moves.sum() and count > 2
        if (self.method or ("jackknife" if in_one and self.fay is None else "brr")) == "jackknife":
            # Dropping one of a stratum's n units gives its households a sum of squared moves of n / (n - 1).
            dropped = ratios < 0.01
            excess = dropped @ moves.sum(axis=0) / dropped.sum(axis=1).clip(1) - 1
            units = np.where(excess > _SMALL_STRATUM, (1 + 1 / excess.clip(_SMALL_STRATUM)).round().clip(2), count)
            return Replication("jackknife"), (units - 1) / units
        fay = self.fay
        if fay is None:
            fay = min(0.9, max(0.0, round(1 - float(np.sqrt(np.median(moves.mean(axis=0)))), 1)))
        return Replication("brr", fay), np.full(count, 1 / (count * (1 - fay) ** 2))


@dataclass(frozen=True, eq=False)
class Weights:
    """`main` is 0 where a household has no usable weight. `replicates` is replicates by households."""

    name: str
    main: Floats
    replicates: Floats | None = None
    replication: Replication = field(default_factory=Replication)
    factors: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.name, self.replication)).encode() + self.main.tobytes())
        digest.update(b"" if self.replicates is None else self.replicates.tobytes())
        return digest.hexdigest()

    @property
    def errors(self) -> str:
        """Where the errors come from, as a sentence."""
        if self.replicates is None:
            return "Errors are approximate: without replicate weights they leave out the survey's strata and clusters."
        fay = self.replication.fay
        stratified = self.factors.min() < 1 - 1.001 / len(self.factors)
        method = "stratified " * bool(stratified) + "jackknife" if fay is None else f"BRR, Fay's coefficient {fay:g}"
        return f"Errors come from {len(self.replicates)} replicate weights ({method})."

    def take(self, rows: Ints) -> Weights:
        return replace(
            self, main=self.main[rows], replicates=None if self.replicates is None else self.replicates[:, rows]
        )

    def above_zero(self, rows: Ints) -> Floats:
        """Some households' weights for finding boundaries. One of zero still gets a class, and moves no boundary."""
        floored: Floats = np.maximum(self.main[rows] / self.main.mean(), 1e-9)
        return floored

    def variance(self, estimate: Floats, replicated: Floats) -> Floats:
        """Of an estimate, given it again under each replicate along the first axis."""
        variance: Floats = np.tensordot(self.factors, (replicated - estimate) ** 2, 1)
        return variance

    def mean(self, values: Floats) -> tuple[float, float]:
        """Return the mean of the values that are not NaN, and its standard error. Either is NaN if it is unknown."""
        rows = np.flatnonzero(~np.isnan(values) & (self.main > 0))
        if len(rows) < 2:
            return float(values[rows[0]]) if len(rows) else np.nan, np.nan
        part, values = self.take(rows), values[rows]
        mean = part.main @ values / part.main.sum()
        if part.replicates is None:
            households = np.count_nonzero(self.main)
            variance = ((part.main * (values - mean)) ** 2).sum() / part.main.sum() ** 2 * households / (households - 1)
        else:
            totals = part.replicates.sum(axis=1)
            means = np.divide(part.replicates @ values, totals, out=np.full(len(totals), mean), where=totals > 0)
            variance = np.float64(self.variance(mean, means))
        return float(mean), float(np.sqrt(variance))


def survey_weights(
    weight: Column, replicates: Floats | None, replication: Replication, file_rows: Ints
) -> tuple[Weights | None, list[Finding]]:
    usable, names = np.nan_to_num(weight.values) > 0, (weight.name,)
    if usable.mean() < 0.5:
        message = f"{weight.name} is blank, zero or negative for most households, so no figure is weighted."
        return None, [Finding("bad-weight", message, names, warning=True)]
    weights, findings = Weights(weight.name, np.where(usable, weight.values, 0)), []
    if not usable.all():
        row = int(file_rows[~usable][0])
        message = (
            f"{weight.name} is blank, zero or negative for {counted(int((~usable).sum()), 'household')}, first in row "
            f"{row:,}; they count for nothing in weighted figures."
        )
        findings.append(Finding("no-weight", message, names, row, warning=True))
    if replicates is not None:
        replicates = np.where(usable, replicates, 0)
        try:
            if not (replicates >= 0).all():
                row = int(file_rows[~(replicates >= 0).all(axis=0)][0])
                raise InputError(
                    "bad-replicates", f"A replicate weight is blank or negative for row {row:,} of the survey."
                )
            weights = Weights(weight.name, weights.main, replicates, *replication.settled(weights.main, replicates))
        except InputError as error:
            findings.append(Finding(error.code, str(error), names, warning=True))
    message = f"{weight.name} weights shares, means, profile boundaries and odds ratios. {weights.errors}"
    return weights, [*findings, Finding("weight", message, names)]


def stacked(replicates: Sequence[Column]) -> Floats | None:
    return np.array([column.values for column in replicates]) if len(replicates) >= FEWEST_REPLICATES else None
