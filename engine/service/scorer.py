"""Score one part of a customer file: expected use, flags, a recommendation and risk."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Flags, Ints
from engine.intake.column import Role
from engine.intake.evidence import FileDecisions, FileEvidence
from engine.intake.numbers import DecimalMark
from engine.intake.others import Others
from engine.intake.table import Table
from engine.outprofiled.reasons import Explainer
from engine.poverty.portfolio.hardship import Hardship
from engine.problems import Finding, InputError, listing
from engine.selection.missing import find_missing
from engine.service.accuracy import PatternSamples, measure_accuracy, sample_patterns
from engine.service.results import Results, optional, required

_NUMBERS = ("actual", "expected", "low", "high", "score")
_ADVICE = ("typical", "target", "gap_kwh", "outcome")
_RISK = ("burden_low", "burden_high", "above_10", "eligible", "probability", "auc")
COLUMNS = ("id", "profile", *_NUMBERS, "flagged", "mark", *_ADVICE, *_RISK, "risk", "basis", "note")
_TEXTS = ("id", "profile", "mark", "outcome", "above_10", "eligible", "risk", "basis", "note")
SURVEY, CHANGED, NEW = "its surveyed answers", "this file and its surveyed answers", "this file"


@dataclass(frozen=True, kw_only=True)
class FilePlan:
    """The user's options, and the whole file's `decisions`, or None while each part goes by its own evidence."""

    decimal: DecimalMark | None
    id_column: str | None
    decisions: FileDecisions | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredPart:
    """`unseen` counts, by column, the answers that the survey never had. `answered` names those that new rows give."""

    table: pd.DataFrame
    findings: Sequence[Finding]
    unseen: Counter[str]
    supplied: frozenset[str]
    answered: frozenset[str]
    evidence: FileEvidence
    use_samples: PatternSamples
    hardship_samples: PatternSamples


@dataclass(frozen=True, eq=False)
class Scorer:
    results: Results

    def decide(self, evidence: FileEvidence, plan: FilePlan) -> FileDecisions:
        return evidence.decide(plan.decimal, has_ids=bool(required(self.results.survey).having(Role.ID)))

    def check_columns(self, supplied: frozenset[str]) -> None:
        """Refuse a file of new households whose `supplied` columns no model or indicator reads."""
        flags = optional(self.results.flags)
        portfolio = optional(self.results.portfolio)
        fields = [
            *(flags.explainer.questions if flags else ()),
            *(self._hardship.labels.fields if self._hardship else ()),
        ]
        if supplied.isdisjoint([*(field.name for field in fields), *(portfolio.risk.purse.names if portfolio else ())]):
            expected = listing([question.name for question in required(self.results.survey).questions])
            raise InputError("unknown-column", f"The customer file has none of the study's questions: {expected}.")

    def find_lacking_support(self, answered: frozenset[str]) -> list[Finding]:
        advice = optional(self.results.advice)
        return advice.lacking_support(answered) if advice else []

    def measure_accuracy(self, use_samples: PatternSamples, hardship_samples: PatternSamples) -> pd.DataFrame:
        flags = optional(self.results.flags)
        judge = flags.judge if flags else None
        return measure_accuracy(judge, optional(self.results.advice), self._hardship, use_samples, hardship_samples)

    def score(self, table: Table, plan: FilePlan) -> ScoredPart:
        survey = required(self.results.survey)
        flags = optional(self.results.flags)
        others, findings, evidence = Others.read_part(table, survey, plan.decimal, plan.id_column, plan.decisions)
        use_missing = flags.judge.find_missing(others) if flags else None
        same = others.unchanged
        scored = [self._surveyed.iloc[others.known[same]].set_axis(np.flatnonzero(same))] if same.any() else []
        if len(rows := np.flatnonzero(~same)):
            scored.append(
                self._judged(others.at(rows), None if use_missing is None else use_missing[rows]).set_axis(rows)
            )
        whole = (pd.concat(scored).sort_index() if len(scored) > 1 else scored[0]).assign(id=others.ids.astype("str"))

        keys = pd.util.hash_pandas_object(whole["id"], index=False, categorize=False).to_numpy()
        use_samples: PatternSamples = {}
        hardship_samples: PatternSamples = {}
        if use_missing is not None:
            use_samples = sample_patterns(use_missing, keys, whole["expected"].notna().to_numpy())
        if hardship := self._hardship:
            hardship_missing = find_missing(others, hardship.labels.fields)
            hardship_samples = sample_patterns(hardship_missing, keys, whole["probability"].notna().to_numpy())
        return ScoredPart(
            table=whole[list(COLUMNS)],
            findings=(*table.findings, *findings),
            unseen=+Counter({name: int(aligned.unseen.sum()) for name, aligned in others.given.items()}),
            supplied=others.supplied,
            answered=others.find_answered_by_new(),
            evidence=evidence,
            use_samples=use_samples,
            hardship_samples=hardship_samples,
        )

    @property
    def _hardship(self) -> Hardship | None:
        portfolio = optional(self.results.portfolio)
        return portfolio.hardship if portfolio else None

    @cached_property
    def _surveyed(self) -> pd.DataFrame:
        """The numbers that every page and command gives the survey's households."""
        survey, flags, advice = (
            required(self.results.survey),
            optional(self.results.flags),
            optional(self.results.advice),
        )
        columns: dict[str, Any] = {"basis": SURVEY}
        if flags:
            columns |= _standings(flags.explainer, flags.sides != 0)
            columns["profile"] = flags.profiles and np.array([*flags.profiles.names, None])[flags.profiles.labels]
        portfolio = optional(self.results.portfolio)
        return self._table(
            survey.rows, columns, advice.figures if advice else None, portfolio.table if portfolio else None
        )

    def _judged(self, others: Others, use_missing: Flags | None) -> pd.DataFrame:
        flags, advice = optional(self.results.flags), optional(self.results.advice)
        portfolio = optional(self.results.portfolio)
        columns: dict[str, Any] = {"basis": pd.array([NEW, CHANGED], "str")[(others.known >= 0).astype(int)]}
        judged = flags.judge.judge(others, use_missing) if flags else []
        if judged:
            own = (pd.DataFrame(_standings(one.own, one.flagged), one.rows) for one in judged)
            columns |= dict(pd.concat(own).reindex(range(len(others))).items())  # type: ignore[arg-type]
        if flags and flags.in_kwh:
            columns["actual"] = others.kwh
            if flags.profiles and not others.survey.having(Role.PROFILE):
                places = np.where(np.isnan(others.kwh), -1, flags.profiles.of_kwh(others.kwh))
                columns["profile"] = pd.array([*flags.profiles.names, None], "str")[places]
        columns["note"] = _notes(others, np.concatenate([np.empty(0, int), *(one.rows for one in judged)]))
        risk = portfolio.for_others(others, explain=False) if portfolio else None
        return self._table(len(others), columns, advice.for_others(others, judged) if advice else None, risk)

    def _table(
        self, rows: int, columns: dict[str, Any], advice: pd.DataFrame | None, risk: pd.DataFrame | None
    ) -> pd.DataFrame:
        """Every part has the same columns and types, whatever could be worked out."""
        flags = optional(self.results.flags)
        if advice is not None:
            columns |= {name: advice[name] for name in _ADVICE}
        if risk is not None:
            columns |= {name: risk[name] for name in _RISK if name in risk}
            columns["risk"] = required(self.results.portfolio).bands(risk)
        table = pd.DataFrame(columns, index=range(rows)).reindex(columns=list(COLUMNS))
        texts = [*_TEXTS, *(_NUMBERS[:4] if flags and not flags.in_kwh else ())]
        table["flagged"] = table["flagged"].eq(True)
        return table.astype({name: "str" if name in texts else float for name in COLUMNS if name != "flagged"})


def _standings(explainer: Explainer, flagged: Flags) -> dict[str, Any]:
    rows, marks = np.arange(len(flagged)), np.full(len(flagged), None, object)
    marks[flagged] = explainer.marks(rows[flagged])
    return explainer.figures(rows) | {"flagged": flagged, "mark": marks}


def _notes(others: Others, judged: Ints) -> pd.Series:
    notes = np.full(len(others), None, object)
    for name, own in reversed(list(others.given.items())):
        notes[own.unseen] = f"Its answer to {name} is not one that the survey has, so it is left out."
    notes[~np.isin(np.arange(len(others)), judged)] = "It gives too few answers for its use to be expected."
    return pd.Series(notes, dtype="str")
