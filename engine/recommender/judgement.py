"""How the rules do on rows that they did not learn from, beside naive baselines."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.problems import Finding, amount


@dataclass(frozen=True, eq=False)
class Judgement:
    """Errors are mean absolute errors. All are of the `answered` rows, among the `rows` that were judged."""

    rows: int
    answered: int
    error: float
    baselines: Mapping[str, float]
    reached: float

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame([("The rules", self.error), *self.baselines.items()], columns=["model", "mean_error"])

    def verdict(self, where: str, what: str, unit: str) -> str:
        if not self.rows:
            return "Nothing is held back, so there is nothing to judge the rules on."
        if not self.answered:
            return f"The rules answer none of the {self.rows:,} {what} {where}."
        name, error = min(self.baselines.items(), key=lambda baseline: baseline[1])
        silent = f" They give no answer for {self.rows - self.answered:,}." * (self.answered < self.rows)
        return (
            f"On {self.rows:,} {what} {where}, typical use is out by {amount(self.error)} {unit} on average, against "
            f"{amount(error)} for {name.lower()}, and {self.reached:.0%} are at or below the target.{silent}"
        )


@dataclass(frozen=True, eq=False)
class Applied:
    """The answers for another file, judged if it has the use too."""

    table: pd.DataFrame
    judgement: Judgement | None
    findings: tuple[Finding, ...]


def judge(actual: Floats, answers: pd.DataFrame, baselines: Mapping[str, Floats | float]) -> Judgement:
    typical, target = answers["typical"].to_numpy(), answers["target"].to_numpy()
    known = ~np.isnan(actual)
    answered = known & ~np.isnan(typical)

    def mean(values: Floats) -> float:
        return float(values[answered].mean()) if answered.any() else np.nan

    errors = {name: mean(np.abs(actual - guess)) for name, guess in baselines.items()}
    reached = mean((actual <= target + 1e-9).astype(float))
    return Judgement(int(known.sum()), int(answered.sum()), mean(np.abs(actual - typical)), errors, reached)
