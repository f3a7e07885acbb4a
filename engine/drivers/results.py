"""What the drivers' model found, in tables and in sentences that claim association and never cause."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.drivers.checks import ALPHA, Check
from engine.intake.weights import Weights
from engine.problems import Finding, quoted
from engine.selection.households import PROFILE

CAUTION = (
    "These are associations, with the other questions held equal. They do not show that an answer causes anything."
)
SENTENCE_RULE = (
    "Each question's clearest odds ratio is put into words, if it stays clear after allowing for how many were tested."
)


@dataclass(frozen=True, eq=False)
class Drivers:
    """`answers` lists, for each question that is not a straight line, the answers that could be its reference.

    `withheld_p_values` are those of rows removed from `odds`, which still count among the tests made.
    """

    households: int
    titles: Mapping[str, str]
    profile_names: tuple[str, ...]
    outcome_name: str
    ordered: bool
    odds: pd.DataFrame
    answers: Mapping[str, list[str]]
    checks: tuple[Check, ...]
    cells: pd.DataFrame
    weights: Weights | None
    findings: tuple[Finding, ...]
    withheld_p_values: tuple[float, ...] = ()

    @property
    def explains_profiles(self) -> bool:
        return self.outcome_name == PROFILE

    def label_classes(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return `table` for display: where the outcome is not the profile, its `profile` column is named `class`."""
        return table if self.explains_profiles else table.rename(columns={"profile": "class"})

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(self.titles)

    @property
    def references(self) -> dict[str, str]:
        """Each question's reference answer. A skip pattern can give single terms another."""
        known = self.odds[self.odds["question"].isin(list(self.answers))].drop_duplicates("question")
        return dict(zip(known["question"], known["reference"], strict=True))

    @property
    def weighting(self) -> str:
        """Which figures are weighted."""
        if self.weights is None:
            return "No figure is weighted: each household counts once."
        return (
            f"Coefficients, odds ratios and their intervals are weighted by {self.weights.name}. {self.weights.errors} "
            "Counts of households, MIC, the checks, the chi-square cells and the subsets are not weighted."
        )

    @property
    def lead(self) -> str:
        """The class to show first: the highest, unless there is no order or only another has a clear finding."""
        if self.odds.empty or (self.ordered and self.sentences(self.profile_names[-1])):
            return self.profile_names[-1]
        clearest = str(self.odds["profile"].iloc[_clarity(self.odds).to_numpy().argmax()])
        return clearest if self.sentences(clearest) else self.profile_names[-1]

    @property
    def headline(self) -> str:
        if sentences := self.all_sentences:
            return sentences[0]
        if any(p_value <= self._threshold for p_value in self.withheld_p_values):
            return f"The answers that go clearly with {self.outcome_name} are withheld, as they reveal small groups."
        return f"No answer goes clearly with {self.outcome_name}."

    @property
    def all_sentences(self) -> list[str]:
        return [one for name in dict.fromkeys([self.lead, *self.profile_names[:0:-1]]) for one in self.sentences(name)]

    def contrast(self, profile: str) -> pd.DataFrame:
        return self.odds[self.odds["profile"] == profile]

    def clearest_first(self, profile: str) -> pd.DataFrame:
        """One profile's rows, question by question from the clearest association to the least clear."""
        rows = self.contrast(profile)
        clearest = _clarity(rows).groupby(rows["question"]).transform("max")
        return rows.loc[clearest.sort_values(ascending=False, kind="stable").index]

    def sentences(self, profile: str) -> list[str]:
        """One sentence for each question's clearest odds ratio, clearest first, for a profile against the first.

        Only the ratios that pass `_threshold` are put into words.
        """
        rows = self.contrast(profile)
        clear = rows[rows["p_value"] <= self._threshold]
        clear = clear.loc[_clarity(clear).sort_values(ascending=False, kind="stable").index]
        sentences = []
        for row in clear.drop_duplicates("question").to_dict("records"):
            ratio, low, high = (ratio_label(row[name]) for name in ("odds_ratio", "low", "high"))
            odds = f"{ratio} times the odds of {self.describe_contrast(profile)}"
            if row["note"]:
                odds = f"{'higher' if row['coefficient'] > 0 else 'lower'} odds of {self.describe_contrast(profile)}"
            interval = "too few households to say how much" if row["note"] else f"95% interval {low} to {high}"
            if row["mixed_with"]:
                interval += f"; this includes what comes with it in {row['mixed_with']}"
            if pd.isna(row["reference"]):
                sentences.append(f"{self.titles[row['question']]}: {row['answer']} goes with {odds} ({interval}).")
            else:
                against = f"compared with {quoted(row['reference'])}"
                sentences.append(
                    f"{self.titles[row['question']]}: {quoted(row['answer'])} goes with {odds}, {against} ({interval})."
                )
        return sentences

    @property
    def _threshold(self) -> float:
        """Benjamini and Hochberg's bound on p-values, under which about one finding in twenty is false."""
        p_values = np.sort([*self.odds["p_value"], *self.withheld_p_values])
        return float(p_values[p_values <= ALPHA * np.arange(1, len(p_values) + 1) / len(p_values)].max(initial=-1))

    def describe_contrast(self, profile: str) -> str:
        if self.explains_profiles:
            return f"the {profile} profile rather than the {self.profile_names[0]}"
        return f"{self.outcome_name} being {quoted(profile)} rather than {quoted(self.profile_names[0])}"


def _clarity(rows: pd.DataFrame) -> pd.Series:
    return (rows["coefficient"] / rows["standard_error"]).abs()


def ratio_label(ratio: float) -> str:
    """Two or three significant digits, and enough decimals to tell a ratio from 1."""
    if ratio >= 10:
        return f"{float(f'{ratio:.2g}'):,.0f}"
    return (
        f"{ratio:.{1 if ratio >= 2 else 3 if abs(ratio - 1) < 0.02 else max(2, 1 - int(np.floor(np.log10(ratio))))}f}"
    )
