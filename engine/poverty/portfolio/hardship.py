"""The chance that a household is in hardship, given the fields that it supplies."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from engine.arrays import Flags, Floats, Ints
from engine.batch import Progress, silent
from engine.cache import Cache
from engine.intake.alignment import Aligned
from engine.intake.column import Column, Role
from engine.intake.others import Others
from engine.intake.survey import Survey
from engine.learners.boosted_chance import BoostedChance, auc, fit_boosted_chance
from engine.learners.marginal import Conditional
from engine.outprofiled.folds import FOLDS, ROWS_AT_ONCE, Folds
from engine.outprofiled.partial import PartialPredictor
from engine.poverty.portfolio.labels import Labels
from engine.problems import Finding, InputError, amount, counted, listing
from engine.selection.groups import groups_of
from engine.selection.households import MOST_HOUSEHOLDS, first_rows
from engine.selection.missing import find_missing

NEAR_CHANCE = 0.6
_LOSS_GRID = np.linspace(0, 1, 201)
_AUC_DIGITS = 3
_FEWEST_EACH_WAY = 20
_MOST_REASONS, _WORTH_NAMING = 3, 0.1


@dataclass(frozen=True, eq=False)
class Model:
    fields: tuple[str, ...]
    fitted: BoostedChance

    @property
    def is_useful(self) -> bool:
        return self.fitted.auc >= self.min_useful_auc

    @property
    def min_useful_auc(self) -> float:
        return max(NEAR_CHANCE, 0.5 + 2 * self.fitted.auc_error)


@dataclass(frozen=True, eq=False)
class Hardship:
    """`learners` are the households that were asked, once each. The others have a fold of -1."""

    survey: Survey
    labels: Labels
    learners: Ints
    folds: Ints
    seed: int
    cache: Cache

    @classmethod
    def of(cls, survey: Survey, labels: Labels, seed: int, cache: Cache) -> Hardship:
        rows, order = np.arange(survey.rows), np.random.default_rng(seed).permutation(survey.rows)
        first = first_rows(labels.fields, survey.having(Role.ID), None, rows)
        learners = order[(labels.asked & (first == rows))[order]][:MOST_HOUSEHOLDS]
        yes = int(labels.reported[learners].sum())
        if min(yes, len(learners) - yes) < _FEWEST_EACH_WAY or not labels.fields:
            have = f"{yes:,} with it, {len(learners) - yes:,} without, and {counted(len(labels.fields), 'field')}"
            raise InputError(
                "too-few-rows", f"A model of hardship needs {_FEWEST_EACH_WAY} households each way; there are {have}."
            )
        folds = np.full(survey.rows, -1)
        folds[learners[np.argsort(labels.reported[learners], kind="stable")]] = np.arange(len(learners)) % FOLDS
        return cls(survey, labels, learners, folds[first], seed, cache)

    def model(self, progress: Progress = silent) -> Model:
        columns = self.labels.fields
        reported = self.labels.reported[self.learners]

        def fit() -> Model:
            unordered = [not len(one.scale) and one.level_count > 2 for one in columns]
            inputs = _inputs(columns, self.learners)
            fitted = fit_boosted_chance(inputs, unordered, reported, self.folds[self.learners], self.seed, progress)
            return Model(tuple(one.name for one in columns), fitted)

        return self.cache.get(("hardship", *self._cache_key), fit)

    @cached_property
    def _cache_key(self) -> tuple[Hashable, ...]:
        digests = (field.digest for field in self.labels.fields)
        return (*digests, self.learners.tobytes(), self.labels.reported[self.learners].tobytes(), self.seed)

    @property
    def partial(self) -> PartialPredictor:
        """Predicts the log-odds of households with missing fields."""

        def build_predictor() -> PartialPredictor:
            fitted = self.model().fitted

            def predict_logits(answers: Sequence[Column], fold: int) -> Floats:
                rows = np.arange(len(answers[0].codes))
                return np.asarray(logit(fitted.chances(_inputs(answers, rows), np.full(len(rows), fold))))[:, None]

            importance = self.importance[[field.name for field in self.labels.fields]].to_numpy(float)
            folds = Folds(self.folds, self.learners, ())
            return PartialPredictor(self.labels.fields, folds, predict_logits, importance**2)

        return self.cache.get(("hardship with missing fields", *self._cache_key), build_predictor)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every household, in the file's order, each by a model that never saw it."""
        table = self.predict(Others.surveyed(self.survey, self.labels.fields))
        table.insert(0, "reported", pd.Series(self.labels.reported, dtype="boolean").where(self.labels.asked))
        return table

    def predict(self, others: Others, explain: bool = True, missing: Flags | None = None) -> pd.DataFrame:
        """Return `probability`, the `auc` reached with as much missing as the row has, and `reasons`.

        A surveyed id gets the model that did not see it. `missing` is rows by fields, by default `find_missing`'s.
        """
        model = self.model()
        fields = self.labels.fields
        given = [others.given.get(field.name) or Aligned.blank(field, len(others)) for field in fields]
        answers = [aligned.column for aligned in given]
        missing = find_missing(others, fields) if missing is None else missing
        # Where only the first fold's model answers new households, they share its marginal model too.
        folds = others.of_survey(self.folds, -1)
        folds = folds.clip(0) if model.fitted.averaged == 1 else folds
        probabilities = np.full(len(others), np.nan)
        aucs = np.full(len(others), model.fitted.auc)
        reasons = np.full(len(others), "", object)
        is_partial = self.partial.find_partial_rows(missing)
        for rows in _split_rows(np.flatnonzero(~is_partial)) if model.is_useful else []:
            inputs = _inputs(answers, rows)
            probabilities[rows] = model.fitted.chances(inputs, folds[rows])
            if explain:
                reasons[rows] = _reasons(given, rows, model.fitted.pulls(inputs, folds[rows]))
        for rows in _split_rows(np.flatnonzero(is_partial)) if model.is_useful else []:
            conditional = self.partial.predict(answers, rows, missing[rows], folds[rows], explain)
            probabilities[rows] = expit(_marginalize_logit(conditional))
            aucs[rows] = np.interp(conditional.loss, _LOSS_GRID, self._auc_by_loss).round(_AUC_DIGITS)
            if explain:
                reasons[rows] = _reasons(given, rows, conditional.contributions)
        is_withheld = aucs < model.min_useful_auc
        probabilities[is_withheld] = np.nan
        reasons[is_withheld] = "Withheld: the answers that it gives predict hardship little better than chance."
        return pd.DataFrame({"probability": probabilities, "auc": aucs, "reasons": pd.Series(reasons, dtype="str")})

    @staticmethod
    def describe_predictions(table: pd.DataFrame) -> list[Finding]:
        """Count the rows of a `predict` table that have a probability, and those that have none."""
        findings = []
        if len(aucs := table["auc"][table["probability"].notna()]):
            span = " to ".join(dict.fromkeys([f"{aucs.min():.3f}", f"{aucs.max():.3f}"]))
            message = f"Judged {counted(len(aucs), 'row')} on the answers given, with an AUC of {span}."
            findings.append(Finding("own-fields", message))
        if withheld_count := len(table) - len(aucs):
            message = f"No chance of hardship for {counted(withheld_count, 'row')}, whose answers say too little of it."
            findings.append(Finding("own-fields", message, warning=True))
        return findings

    @cached_property
    def _auc_by_loss(self) -> Floats:
        """The AUC at each value of `_LOSS_GRID`, from masked households that the models did not see.

        In a binormal model, the AUC less 0.5 is nearly proportional to the standard deviation of the score, which is
        sqrt(1 - loss) of the full model's. The sample gives the ratio of the two.
        """
        sample = self.partial.get_calibration_sample()
        logits = _marginalize_logit(sample.prediction)
        reported = self.labels.reported[sample.rows]
        full_auc = self.model().fitted.auc
        full_scores = self.model().fitted.chances(_inputs(self.labels.fields, sample.rows), self.folds[sample.rows])

        # Relative to the full model on the same households, so that their sampling error cancels.
        def compute_ratio(indices: Ints) -> float:
            retained = np.sqrt(1 - sample.prediction.loss[indices]).mean()
            full_gain = auc(full_scores[indices], reported[indices])[0] - 0.5
            gain = auc(logits[indices], reported[indices])[0] - 0.5
            return float(gain / max(retained * full_gain, 1e-3))

        ratios = sample.interpolate(_LOSS_GRID, compute_ratio, at_zero=1)
        aucs: Floats = 0.5 + (full_auc - 0.5) * np.clip(ratios * np.sqrt(1 - _LOSS_GRID), 0, 1)
        return np.minimum.accumulate(aucs)

    @cached_property
    def importance(self) -> pd.Series:
        """Each field's share of the whole model's pull, largest first."""
        model, rows = self.model(), self.learners[:2_000]
        pulls = np.abs(model.fitted.pulls(_inputs(self.labels.fields, rows), self.folds[rows])).mean(axis=0)
        return pd.Series(pulls / (pulls.sum() or 1), model.fields).sort_values(ascending=False, kind="stable")

    @cached_property
    def prevalence(self) -> tuple[float, float]:
        """The weighted share of those asked who report hardship, and how many households they stand for."""
        weights = self.survey.weights.main if self.survey.weights else np.zeros(self.survey.rows)
        weights = weights if weights @ self.labels.asked else np.ones(self.survey.rows)
        total = float(weights @ (self.labels.reported & self.labels.asked))
        return total / float(weights @ self.labels.asked), total

    @property
    def verdict(self) -> str:
        (share, total), model = self.prevalence, self.model()
        count = f"{amount(total / 1e6)} million" if total >= 1e6 else amount(total, 4)
        opening = f"{share:.0%} of households, or {count}, report hardship."
        if not model.is_useful:
            return f"{opening} Their other answers predict it little better than chance (AUC {model.fitted.auc:.2f})."
        tenth = self.reach().iloc[10]
        return (
            f"{opening} Contacting the tenth with the highest chance reaches "
            f"{tenth['by_model'] / self.reach()['by_model'].iloc[-1]:.0%} "
            f"of those surveyed who do (AUC {model.fitted.auc:.3f} on unseen households)."
        )

    @property
    def findings(self) -> tuple[Finding, ...]:
        counts = listing(
            [f"{self.survey.title(name)} ({text})" for name, text in self.labels.answers.items()], 12, "or"
        )
        findings = [Finding("hardship-answers", f"Hardship is any of: {counts}.", tuple(self.labels.answers))]
        if excluded := self.labels.excluded:
            findings.append(
                Finding(
                    "excluded", f"Kept out of the model, with every sensitive column: {listing(excluded)}.", excluded
                )
            )
        if unasked := int((~self.labels.asked).sum()):
            findings.append(Finding("not-asked", f"{counted(unasked, 'household')} gave no answer about hardship."))
        return tuple(findings)

    def calibration(self, by: str | None = None) -> pd.DataFrame:
        """The mean chance beside the share that report hardship, in each tenth by chance or in each group."""
        judged = self._judged
        names, group = groups_of(self.survey, by) if by else ([str(tenth) for tenth in range(11)], self.folds)
        keys = group[judged.index] if by else 10 - 10 * np.arange(len(judged)) // max(1, len(judged))
        table = judged.groupby(keys).agg(
            households=("reported", "size"), predicted=("probability", "mean"), reported=("reported", "mean")
        )
        table["error"] = np.sqrt(table["reported"] * (1 - table["reported"]) / table["households"])
        return table.rename(index=names.__getitem__).rename_axis("group" if by else "tenth").reset_index()

    def reach(self, burden: Floats | None = None) -> pd.DataFrame:
        """How many of those in hardship are among the top N of the surveyed households that were asked."""
        judged = self._judged
        contacted = np.linspace(0, len(judged), 101).round().astype(int)
        orders = {"by_model": judged["reported"].to_numpy()}
        if burden is not None and not np.isnan(burden).all():
            by_row = judged["reported"].sort_index()
            orders["by_burden"] = by_row.to_numpy()[
                np.argsort(-np.nan_to_num(burden[by_row.index], nan=-1), kind="stable")
            ]
        reached = {name: np.append(0, order.cumsum())[contacted].astype(int) for name, order in orders.items()}
        return pd.DataFrame({"contacted": contacted, **reached, "at_random": contacted * judged["reported"].mean()})

    @cached_property
    def _judged(self) -> pd.DataFrame:
        judged = self.table.iloc[self.learners].dropna(subset="probability").astype({"reported": float})
        return judged.sort_values("probability", ascending=False, kind="stable")


def _split_rows(rows: Ints) -> list[Ints]:
    return [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)]


def _marginalize_logit(conditional: Conditional) -> Floats:
    """Return the log-odds of the mean probability, by MacKay's (1992) probit approximation."""
    logits: Floats = conditional.mean[:, 0] / np.sqrt(1 + np.pi * conditional.variance[:, 0] / 8)
    return logits


def _inputs(columns: Sequence[Column], rows: Ints) -> Floats:
    """Trees need only an order, so a level's place serves as its value. Answers off a scale go below it."""
    inputs = np.empty((len(columns), len(rows)), np.float32)
    for own, column in zip(inputs, columns, strict=True):
        own[:] = column.codes.take(rows)
        own[own < 0] = np.nan
        if 0 < (steps := len(column.scale)) < column.level_count:
            np.subtract(steps - 1, own, out=own, where=own >= steps)
    return inputs.T


def _reasons(given: Sequence[Aligned], rows: Ints, pulls: Floats) -> list[str]:
    order = np.argsort(-np.abs(pulls), axis=1)[:, : 2 * _MOST_REASONS]
    sizes, answers = np.take_along_axis(pulls, order, 1), np.full(order.shape, "", object)
    # Each distinct answer is put in words once. An imaginary part keeps a level apart from any number.
    for place, own in enumerate(given):
        cells = np.nonzero((order == place) & (np.abs(sizes) > _WORTH_NAMING))
        named = rows[cells[0]]
        exact = np.where(np.isnan(own.numbers[named]), own.column.codes[named] + 1j, own.numbers[named])
        _, first, which = np.unique(exact, return_index=True, return_inverse=True)
        answers[cells] = np.array([f"{own.column.title} ({own.answer(row)})" for row in named[first]], object)[which]

    def sentences(way: str, counts: Flags) -> Iterator[str]:
        for row in np.where(counts, answers, "").tolist():
            yield f"{way} by {listing(list(filter(None, row))[:_MOST_REASONS])}." if any(row) else ""

    both = zip(sentences("Raised", sizes > 0), sentences("Lowered", sizes < 0), strict=True)
    return [f"{raised} {lowered}".strip() or "No answer stands out." for raised, lowered in both]
