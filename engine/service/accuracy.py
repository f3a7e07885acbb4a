"""The accuracy to expect on a customer file: that of surveyed households, masked as the file's rows are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Flags, Ints
from engine.intake.column import Column, answers_of
from engine.intake.others import Others
from engine.learners.boosted_chance import auc
from engine.outprofiled.others import Judge
from engine.poverty.portfolio.hardship import Hardship
from engine.recommender.households import HouseholdRecommender

COLUMNS = ("model", "fields", "measure", "value", "baseline", "blanks", "households")
# The upper edges of the bands, as shares of a model's fields that a row lacks, with their labels.
BLANK_BANDS = {0.0: "none", 0.2: "up to 20%", 0.5: "20% to 50%", 1.0: "over 50%"}
MAX_PATTERNS = 1_000
MIN_MASKED_ROWS = 2_000
_KWH_MEASURES = ("R²", "Share in range")

type AccuracyRow = tuple[str, tuple[str, ...], str, float, float]


@dataclass(frozen=True, eq=False, kw_only=True)
class PatternSample:
    """A uniform sample of the patterns of missing answers in `row_count` rows: those with the smallest `keys`.

    Keys are hashes of ids, so the sample depends neither on the order of the rows nor on the part size. `patterns` is
    sampled rows by fields, and `is_answered` marks the fields that any of the rows answers.
    """

    row_count: int
    keys: Ints
    patterns: Flags
    is_answered: Flags

    def __add__(self, other: PatternSample) -> PatternSample:
        keys = np.concatenate([self.keys, other.keys])
        kept = _select_smallest(keys)
        return PatternSample(
            row_count=self.row_count + other.row_count,
            keys=keys[kept],
            patterns=np.concatenate([self.patterns, other.patterns])[kept],
            is_answered=self.is_answered | other.is_answered,
        )

    def get_field_names(self, fields: Sequence[Column]) -> tuple[str, ...]:
        return tuple(field.name for field, is_answered in zip(fields, self.is_answered, strict=True) if is_answered)

    def mask_rows(self, validation_rows: Ints) -> tuple[Ints, Flags]:
        """Return survey rows, each at least once, and a pattern for each."""
        rows = np.tile(validation_rows, -(-MIN_MASKED_ROWS // len(validation_rows)))
        return rows, self.patterns[np.random.default_rng(0).permutation(len(rows)) % len(self.patterns)]


type PatternSamples = Mapping[float, PatternSample]
"""By the upper edge of the band."""


def sample_patterns(missing: Flags, keys: Ints, is_scored: Flags) -> PatternSamples:
    """Sample the rows that `is_scored` marks. `missing` is rows by fields, and `keys` has a hash for each row."""
    edges = list(BLANK_BANDS)
    bands = np.searchsorted(edges, np.count_nonzero(missing, axis=1) / missing.shape[1])
    samples = {}
    for band in np.unique(bands[is_scored]).tolist():
        rows = np.flatnonzero(is_scored & (bands == band))
        kept = rows[_select_smallest(keys[rows])]
        samples[edges[band]] = PatternSample(
            row_count=len(rows), keys=keys[kept], patterns=missing[kept], is_answered=~missing[rows].all(axis=0)
        )
    return samples


def merge_samples(first: PatternSamples, second: PatternSamples) -> PatternSamples:
    return {**first, **second, **{band: first[band] + second[band] for band in first.keys() & second.keys()}}


def _select_smallest(keys: Ints) -> Ints:
    return np.argsort(keys, kind="stable")[:MAX_PATTERNS]


def measure_accuracy(
    judge: Judge | None,
    recommender: HouseholdRecommender | None,
    hardship: Hardship | None,
    use_samples: PatternSamples,
    hardship_samples: PatternSamples,
) -> pd.DataFrame:
    """Return `COLUMNS`, with rows for each band of blanks that the file has."""
    rows: list[tuple[object, ...]] = []
    for band, sample in sorted(use_samples.items()):
        if judge:
            rows += [(*row, BLANK_BANDS[band], sample.row_count) for row in _measure_use(judge, recommender, sample)]
    for band, sample in sorted(hardship_samples.items()):
        if hardship:
            rows.append((*_measure_hardship(hardship, sample), BLANK_BANDS[band], sample.row_count))
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _measure_use(
    judge: Judge, recommender: HouseholdRecommender | None, sample: PatternSample
) -> Iterator[AccuracyRow]:
    scores = judge.whole.scores
    fields = sample.get_field_names(judge.whole.questions)
    if scores.partial.find_partial_rows(sample.patterns).any():
        rows, missing = sample.mask_rows(scores.partial.validation_rows)
        answers = answers_of(judge.whole.questions, rows)
        scores = scores.for_others(answers, scores.actual[rows], scores.folds.of_row[rows], missing)
    accuracy = scores.accuracy
    if (is_shown := accuracy["measure"].isin(_KWH_MEASURES)).any():
        accuracy = accuracy[is_shown]
    for measure, value, baseline in accuracy.itertuples(index=False):
        yield "Expected use", fields, measure, value, baseline
    if recommender:
        judgement = recommender.judge_masked(*sample.mask_rows(scores.partial.validation_rows))
        (baseline,) = judgement.baselines.values()
        yield "Recommendation", fields, "Mean error (kWh)", judgement.error, baseline


def _measure_hardship(hardship: Hardship, sample: PatternSample) -> AccuracyRow:
    fields = hardship.labels.fields
    area = hardship.model().fitted.auc
    if hardship.partial.find_partial_rows(sample.patterns).any():
        rows, missing = sample.mask_rows(hardship.partial.validation_rows)
        households = Others.surveyed(hardship.survey, fields).at(rows)
        probabilities = hardship.predict(households, explain=False, missing=missing)["probability"].to_numpy()
        is_scored = ~np.isnan(probabilities)
        reported = hardship.labels.reported[rows][is_scored]
        area = auc(probabilities[is_scored], reported)[0] if 0 < reported.sum() < len(reported) else np.nan
    return "Hardship", sample.get_field_names(fields), "AUC", area, 0.5
