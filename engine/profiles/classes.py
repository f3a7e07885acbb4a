"""Make profiles by clustering consumption (Henriques and others 2024), or take them from a column."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints
from engine.intake.column import Column, Kind
from engine.intake.order import is_non_answer
from engine.intake.weights import Weights
from engine.learners import clustering
from engine.problems import Finding, InputError, counted, listing, quoted

CLASS_COUNTS = range(2, 7)
FEWEST_IN_A_PROFILE = 5
_NAMES = {
    2: ("Low", "High"),
    3: ("Low", "Medium", "High"),
    4: ("Low", "Medium-low", "Medium-high", "High"),
    5: ("Very low", "Low", "Medium", "High", "Very high"),
    6: ("Very low", "Low", "Medium-low", "Medium-high", "High", "Very high"),
}


@dataclass(frozen=True)
class Clustering:
    title: str
    group: Callable[[Floats, int, int, Floats | None], Ints]


CLUSTERINGS = {
    "kmeans": Clustering("k-means", clustering.kmeans),
    "hierarchical": Clustering("hierarchical clustering", clustering.ward),
    "som": Clustering("SOM", clustering.som),
    "equal": Clustering("equal groups", clustering.equal_groups),
}


@dataclass(frozen=True)
class ProfileSettings:
    """How to make profiles from consumption. A survey with a profile column uses that column instead."""

    method: str = "kmeans"
    classes: int = 3

    def __post_init__(self) -> None:
        if self.method not in CLUSTERINGS:
            options = listing(list(CLUSTERINGS), last="or")
            raise InputError("unknown-setting", f"Profiles are made by {options}, not {quoted(self.method)}.")
        if self.classes not in CLASS_COUNTS:
            raise InputError("unknown-setting", f"The number of profiles is {CLASS_COUNTS[0]} to {CLASS_COUNTS[-1]}.")

    @classmethod
    def named(cls, method: str | None, classes: int | None) -> ProfileSettings:
        """Read settings as a user types them, where "tertiles" means three equal groups."""
        method, classes = (method or cls.method).casefold(), cls.classes if classes is None else classes
        if method == "tertiles" and classes != 3:
            raise InputError("unknown-setting", f"Tertiles are three groups: use equal for {classes}.")
        return cls("equal" if method == "tertiles" else method, classes)


@dataclass(frozen=True, eq=False)
class Profiles:
    """`labels` is each household's profile, 0 for the lowest, or -1 for none. `kwh` is its total, where known."""

    source: str
    labels: Ints
    names: tuple[str, ...]
    kwh: Floats | None
    findings: tuple[Finding, ...] = ()
    weights: Weights | None = None

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.names))

    @cached_property
    def table(self) -> pd.DataFrame:
        """With weights, shares, medians and means are the population's, and the errors take the boundaries as given."""
        rows = []
        for label, (name, size) in enumerate(zip(self.names, self.sizes, strict=True)):
            inside = self.labels == label
            row = {"profile": name, "households": size, "share": size / self.sizes.sum()}
            if self.weights:
                row["share"], row["share_error"] = self.weights.mean(np.where(self.labels >= 0, inside, np.nan))
            rows.append(row | (self._use(np.where(inside, self.kwh, np.nan)) if self.kwh is not None else {}))
        return pd.DataFrame(rows)

    def _use(self, kwh: Floats) -> dict[str, float]:
        known = ~np.isnan(kwh)
        if not known.any():
            return dict.fromkeys(("lowest_kwh", "highest_kwh"), np.nan)
        each = self.weights.above_zero(np.flatnonzero(known)) if self.weights else None
        median = clustering.quantiles(kwh[known], np.array([0.5]), each)[0]
        use = {"lowest_kwh": float(kwh[known].min()), "median_kwh": median, "highest_kwh": float(kwh[known].max())}
        if self.weights:
            return use | dict(zip(("mean_kwh", "mean_kwh_error"), self.weights.mean(kwh), strict=True))
        return use | {"mean_kwh": float(kwh[known].mean())}

    @property
    def boundaries_kwh(self) -> list[float]:
        """Midway between neighbouring profiles. Empty where there is no consumption or the ranges overlap."""
        if self.kwh is None:
            return []
        below, above = self.table["highest_kwh"].to_numpy()[:-1], self.table["lowest_kwh"].to_numpy()[1:]
        return [float(edge) for edge in (below + above) / 2] if (below < above).all() else []

    @property
    def headline(self) -> str:
        shares = [f"{name} {share:.0%}" for name, share in zip(self.names, self.table["share"], strict=True)]
        edges = listing([f"{edge:,.{0 if abs(edge) >= 100 else 2}f}" for edge in self.boundaries_kwh])
        split = f", split at {edges} kWh" if edges else ""
        made = f"{self.sizes.sum():,} households fall into {len(self.names)} profiles by {self.source}"
        weighted = f", weighted by {self.weights.name}" if self.weights else ""
        return f"{made}{weighted}{split}: {listing(shares, 10)}."

    def of_kwh(self, kwh: Floats) -> Ints:
        """Return the profile that goes with each amount, if the profiles were bands of use of the same sizes."""
        assert self.kwh is not None
        known = (self.labels >= 0) & ~np.isnan(self.kwh)
        below = np.searchsorted(np.sort(self.kwh[known]), kwh)
        return np.sort(self.labels[known]).take(below, mode="clip")

    def by_household(self, ids: pd.Series) -> pd.DataFrame:
        table = pd.DataFrame({"household": ids, "profile": np.array([*self.names, None])[self.labels]})
        return table if self.kwh is None else table.assign(kwh=self.kwh)


def cluster_profiles(kwh: Floats, settings: ProfileSettings, seed: int, weights: Weights | None = None) -> Profiles:
    """Cluster households by their consumption columns.

    Unlike the paper, a handful of extreme households never get a profile to themselves: they are left out, the rest
    are clustered again, and they join the lowest or the highest profile.
    """
    method, totals = CLUSTERINGS[settings.method], kwh.sum(axis=1)
    known = np.flatnonzero(~np.isnan(totals))
    fewest = max(FEWEST_IN_A_PROFILE, len(known) // 200)
    fitted = known
    for _ in range(10):
        if len(np.unique(totals[fitted])) < settings.classes:
            break
        grouped = method.group(kwh[fitted], settings.classes, seed, weights.above_zero(fitted) if weights else None)
        groups = np.unique(grouped, return_inverse=True)[1]
        sizes = np.bincount(groups)
        centres = np.bincount(groups, totals[fitted]) / sizes
        labels = np.full(len(totals), -1)
        labels[known] = np.abs(totals[known, None] - np.sort(centres)).argmin(axis=1)
        labels[fitted] = np.argsort(np.argsort(centres))[groups]
        too_small = np.bincount(labels[known]) < fewest
        if len(sizes) == settings.classes and not too_small.any():
            findings = _clustering_findings(settings, kwh.shape[1], len(fitted), len(known))
            return Profiles(method.title, labels, _NAMES[settings.classes], totals, findings, weights)
        fitted = fitted[~too_small[labels[fitted]]]
    raise InputError(
        "too-few-for-profiles",
        f"This consumption does not give {settings.classes} profiles of at least {fewest} households each by "
        f"{method.title}: choose fewer profiles or another method.",
    )


def column_profiles(column: Column, kwh: Floats | None, weights: Weights | None = None) -> Profiles:
    """Order a column's classes by their consumption if there is any, or else as the column orders them."""
    has_order = len(column.scale) > 0
    classes = len(column.scale) if has_order else column.level_count
    levels = [level for level in range(classes) if not is_non_answer(column.label(level))]
    if len(levels) < 2:
        raise InputError("bad-role", f"{column.name} has fewer than the two classes that a profile needs.")

    totals = None if kwh is None else kwh.sum(axis=1)
    means = None if totals is None else pd.Series(totals).groupby(column.codes).mean().reindex(levels)
    if means is not None and means.notna().all():
        levels, basis = list(means.sort_values(kind="stable").index), "by their consumption"
    else:
        basis = "in their own order" if column.kind is Kind.ORDERED else ""
    texts = [column.label(level) for level in levels]
    message = (
        f"The classes of {column.name} run from low to high {basis}: {listing(texts, 10)}."
        if basis
        else f"Took the classes of {column.name} to run {listing(texts, 10)} from low to high; set the order if not."
    )
    finding = Finding("profile-order", message, (column.name,), warning=not basis)

    place = np.full(column.level_count + 1, -1)
    place[levels] = np.arange(len(levels))
    coded = all(text.lstrip("-").isdigit() for text in texts)
    names = _NAMES[len(levels)] if coded and len(levels) in _NAMES else tuple(texts)
    return Profiles(column.name, place[column.codes], names, totals, (finding,), weights)


def _clustering_findings(settings: ProfileSettings, months: int, fitted: int, known: int) -> tuple[Finding, ...]:
    findings = []
    if fitted < known:
        message = (
            f"Left {counted(known - fitted, 'household')} with extreme use out of the clustering, where so few would "
            "have had a profile to themselves, and then gave them the nearest profile."
        )
        findings.append(Finding("extreme-households", message))
    if months > 1 and settings.method != "equal":
        message = f"Clustered the {months} columns as a pattern, so the profiles' totals may overlap."
        findings.append(Finding("monthly-pattern", message))
    if months > 1 and settings.method == "hierarchical" and fitted > clustering.WARD_MOST_ROWS:
        message = (
            f"Built the tree on {clustering.WARD_MOST_ROWS:,} households spread from low to high use; "
            "each of the others has the profile of the one most like it."
        )
        findings.append(Finding("sampled", message))
    return tuple(findings)
