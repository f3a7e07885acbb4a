"""Train the regressors side by side, pooled and by part, on a random split and on a split by group."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints
from engine.batch import Batch, Progress
from engine.intake.edits import find_column
from engine.learners.blas import one_blas_thread
from engine.learners.m5p import M5P
from engine.poverty.regressors.examples import Examples
from engine.poverty.regressors.models import REGRESSORS
from engine.problems import Finding, listing

RANDOM = "random"
ADEQUATE_R2 = 0.95
SWEEP_ROWS, SWEEP_FOLDS = 2_000, 10
_TRAINING_SHARE, _MOST_JUDGED, _FEWEST_IN_A_PART = 0.75, 20_000, 8


@dataclass(frozen=True, eq=False)
class _Fit:
    judged: Ints
    predicted: Floats
    seconds: float


@dataclass(frozen=True, eq=False)
class Regressors:
    """`fits` are keyed by model, split and part, which is None for the pooled model. A failure keeps its exception."""

    examples: Examples
    names: Sequence[str]
    splits: Sequence[str]
    fits: Mapping[tuple[str, str, object], _Fit | Exception]
    findings: tuple[Finding, ...]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The pooled models, best first."""
        rows = []
        for split, name in product(self.splits, self.names):
            fit, regressor = self.fits.get((name, split, None)), REGRESSORS[name]
            row = {"model": name, "title": regressor.title, "split": split, **self._figures(fit)}
            row["error"] = f"Failed: {fit}" if isinstance(fit, Exception) else None
            if self.examples.simulated and split == RANDOM:
                names = (f"published_{one}" for one in ("r2", "mae", "rmse", "seconds"))
                row |= dict(zip(names, regressor.published, strict=False))
            rows.append(row)
        return pd.DataFrame(rows).sort_values(["split", "r2"], ascending=False, ignore_index=True)

    @cached_property
    def by_part(self) -> pd.DataFrame:
        """Each part's own model, beside the pooled one on the same rows."""
        rows = []
        for (name, split, part), fit in self.fits.items():
            if (
                part is not None
                and isinstance(fit, _Fit)
                and isinstance(pooled := self.fits.get((name, split, None)), _Fit)
            ):
                same = _Fit(fit.judged, pooled.predicted[np.isin(pooled.judged, fit.judged)], pooled.seconds)
                rows.append(
                    {
                        "model": name,
                        "split": split,
                        "part": part,
                        **self._figures(fit),
                        "pooled_r2": self._figures(same)["r2"],
                    }
                )
        columns = ["model", "split", "part", "r2", "mae", "rmse", "seconds", "pooled_r2"]
        return pd.DataFrame(rows, columns=columns).sort_values(columns[:3], ignore_index=True)

    def predictions(self, name: str, split: str = RANDOM) -> pd.DataFrame:
        fit = self.fits.get((name, split, None))
        judged, predicted = (fit.judged, fit.predicted) if isinstance(fit, _Fit) else (np.empty(0, int), np.empty(0))
        return pd.DataFrame({"actual": self.examples.target.to_numpy()[judged], "predicted": predicted})

    @property
    def headline(self) -> str:
        r2 = self.table.dropna(subset="r2").pivot_table("r2", "title", "split")
        if RANDOM not in r2:
            return "No model has finished."
        best, adequate = str(r2[RANDOM].idxmax()), int((r2[RANDOM] >= ADEQUATE_R2).sum())
        others = "".join(
            f", and {one:.4f} on a split {split}" for split, one in r2.loc[best].drop(RANDOM).dropna().items()
        )
        return (
            f"{best} is best, with an R² of {r2[RANDOM].max():.4f} on a random split{others}. "
            f"{adequate} of {len(self.names)} models pass the paper's line of {ADEQUATE_R2}."
        )

    def _figures(self, fit: _Fit | Exception | None) -> dict[str, float]:
        if not isinstance(fit, _Fit):
            return dict.fromkeys(("r2", "mae", "rmse", "seconds"), np.nan)
        return _errors(self.examples.target.to_numpy()[fit.judged], fit.predicted) | {"seconds": fit.seconds}


class RegressorRun:
    def __init__(self, examples: Examples, names: Sequence[str], seed: int) -> None:
        self._examples, self._names, self._splits = examples, names, splits(examples, seed)
        inputs, target, parts = examples.inputs.to_numpy(), examples.target.to_numpy(), examples.parts
        members = {None: np.ones(len(target), bool)} | (
            {} if parts is None else {one: (parts == one).to_numpy() for one in parts.unique().tolist()}
        )
        tasks = {}
        for (part, member), (split, sides), name in product(members.items(), self._splits.items(), names):
            learners, judged = (rows[member[rows]] for rows in sides)
            if part is None or min(len(learners), 4 * len(judged)) >= _FEWEST_IN_A_PART:
                tasks[name, split, part] = partial(_fit, name, inputs, target, learners, judged, seed)
        self.batch: Batch[tuple[str, str, object], _Fit] = Batch(tasks)

    def result(self, progress: Progress | None = None) -> Regressors:
        """Wait for the end or for a stop."""
        self.batch.wait(progress)
        rows = len(self._splits[RANDOM][0])
        capped = [
            f"{one.title} {one.most_rows:,}" for one in map(REGRESSORS.__getitem__, self._names) if one.most_rows < rows
        ]
        sampled = (
            [Finding("sampled", f"To save time, some learn from fewer than {rows:,} rows: {listing(capped, 8)}.")]
            if capped
            else []
        )
        return Regressors(
            self._examples, self._names, list(self._splits), self.batch.outcomes, (*self._examples.findings, *sampled)
        )


class SweepRun:
    """The paper's search over each model's settings, by ten folds of some of the rows that are learnt from."""

    def __init__(self, examples: Examples, names: Sequence[str], seed: int) -> None:
        rows = splits(examples, seed)[RANDOM][0][:SWEEP_ROWS]
        inputs, target = examples.inputs.to_numpy()[rows], examples.target.to_numpy()[rows]
        tasks = {
            (name, settings): partial(_validate, name, dict(settings), inputs, target, seed)
            for name in names
            if (sweep := REGRESSORS[name].sweep)
            for settings in product(*([(setting, value) for value in values] for setting, values in sweep.items()))
        }
        self._order = list(tasks)
        self.batch = Batch(tasks)

    def result(self, progress: Progress | None = None) -> pd.DataFrame:
        """A setting that cannot be fitted, such as more neighbours than rows, is left out."""
        self.batch.wait(progress)
        outcomes = self.batch.outcomes
        rows = [
            {"model": name, "settings": ", ".join(f"{key} {value:g}" for key, value in settings), **figures}
            for name, settings in self._order
            if isinstance(figures := outcomes.get((name, settings)), dict)
        ]
        table = pd.DataFrame(rows, columns=["model", "settings", "r2", "mae", "rmse"])
        return table.assign(best=table["rmse"] == table.groupby("model")["rmse"].transform("min"))


def resolve(names: Iterable[str] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(find_column(name, list(REGRESSORS), "model") for name in names or REGRESSORS))


def splits(examples: Examples, seed: int) -> dict[str, tuple[Ints, Ints]]:
    """The rows to learn from, in random order, and the rows to judge on."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(examples.target))
    held_back = {RANDOM: np.arange(len(order)) >= _TRAINING_SHARE * len(order)}
    if examples.groups is not None:
        group, names = pd.factorize(examples.groups)
        held_back[f"by {examples.groups.name}"] = rng.permutation(len(names))[group[order]] >= int(
            _TRAINING_SHARE * len(names)
        )
    return {name: (order[~held], order[held][:_MOST_JUDGED]) for name, held in held_back.items()}


@dataclass(frozen=True, eq=False)
class ModelTree:
    """M5P as it is compared: learnt from the random split's rows, with blanks at their mean."""

    model: M5P
    examples: Examples

    @cached_property
    def rules(self) -> pd.DataFrame:
        table = pd.DataFrame(
            self.model.rules(list(self.examples.inputs.columns)), columns=["conditions", "equation", "rows"]
        )
        return table.assign(equation=f"{self.examples.target.name} = " + table["equation"])

    @property
    def text(self) -> str:
        return "".join(
            f"If {conditions} ({rows:,} rows):\n    {equation}\n"
            for conditions, equation, rows in self.rules.to_numpy()
        )


def model_tree(examples: Examples, seed: int) -> ModelTree:
    rows = splits(examples, seed)[RANDOM][0][: REGRESSORS["m5p"].most_rows]
    return ModelTree(
        REGRESSORS["m5p"].build(seed).fit(examples.inputs.to_numpy()[rows], examples.target.to_numpy()[rows])[-1],
        examples,
    )


def _fit(name: str, inputs: Floats, target: Floats, learners: Ints, judged: Ints, seed: int) -> _Fit:
    regressor, start = REGRESSORS[name], time.perf_counter()
    with one_blas_thread():
        rows = learners[: regressor.most_rows]
        predicted = regressor.build(seed).fit(inputs[rows], target[rows]).predict(inputs[judged])
    return _Fit(judged, predicted, time.perf_counter() - start)


def _validate(name: str, settings: Mapping[str, float], inputs: Floats, target: Floats, seed: int) -> dict[str, float]:
    predicted, folds = np.empty(len(target)), np.arange(len(target)) % SWEEP_FOLDS
    with one_blas_thread():
        for fold in range(SWEEP_FOLDS):
            model = REGRESSORS[name].build(seed, settings).fit(inputs[folds != fold], target[folds != fold])
            predicted[folds == fold] = model.predict(inputs[folds == fold])
    return _errors(target, predicted)


def _errors(actual: Floats, predicted: Floats) -> dict[str, float]:
    squared = float(np.mean((actual - predicted) ** 2))
    r2 = 1 - squared / float(actual.var()) if actual.var() else np.nan
    return {"r2": r2, "mae": float(np.abs(actual - predicted).mean()), "rmse": squared**0.5}
