"""Results as the JSON documents that scripts rely on."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

import pandas as pd

from engine.intake.column import Column, Kind
from engine.intake.survey import Survey
from engine.problems import Finding, deduplicate_findings
from engine.profiles.classes import Profiles

if TYPE_CHECKING:
    from engine.drivers.results import Drivers
    from engine.export.report.content import Report
    from engine.forecast.results import Forecast, Total
    from engine.outprofiled.results import OutProfiled
    from engine.poverty.home.index import FuelPoverty
    from engine.poverty.portfolio.households import Portfolio, Standing
    from engine.poverty.regressors.comparison import Regressors
    from engine.recommender.building import BuildingRecommender
    from engine.recommender.households import HouseholdRecommender, Recommendation
    from engine.recommender.judgement import Applied
    from engine.recommender.system import RuleSystem
    from engine.selection.results import Comparison, MethodResult
    from engine.service.card import Card
    from engine.service.scoring import Scored

_SCORES = ("accuracy", "margin", "spread", "balanced_accuracy")


def survey_document(survey: Survey, findings: Iterable[Finding]) -> dict[str, object]:
    return {
        "rows": survey.rows,
        "columns": [_column(survey, column) for column in survey.columns.values()],
        "findings": _serialize_findings(findings),
    }


def comparison_document(
    comparison: Comparison, profiles: Profiles | None, dropped: pd.DataFrame, findings: Iterable[Finding]
) -> dict[str, object]:
    from engine.selection.results import ALL_QUESTIONS, CONSENSUS, MAJORITY

    accuracy = {name: score.accuracy for name, score in comparison.baselines.items()}
    shortest = comparison.shortest
    return {
        "households": comparison.households,
        "questions": comparison.questions,
        "outcome": comparison.data.outcome_name,
        "classes": comparison.data.profile_names,
        "profiles": profiles and _profiles(profiles),
        "baseline_accuracy": accuracy.get(MAJORITY),
        "all_questions_accuracy": accuracy.get(ALL_QUESTIONS),
        "consensus": comparison.consensus,
        "consensus_accuracy": accuracy.get(CONSENSUS),
        "methods": {
            name: _method(method) | {"behind_best": method.selector.title in comparison.behind}
            for name, method in comparison.methods.items()
        },
        "shortest": shortest
        and _method(shortest)
        | {
            "order": shortest.selection.order if shortest.selection else (),
            "accuracy_by_length": {length: score.accuracy for length, score in shortest.by_length.items()},
        },
        "dropped": _records(dropped),
        "findings": _serialize_findings(findings),
    }


def drivers_document(
    drivers: Drivers, profiles: Profiles | None, subsets: pd.DataFrame, findings: Iterable[Finding]
) -> dict[str, object]:
    weights = drivers.weights
    return {
        "households": drivers.households,
        "questions": drivers.questions,
        "outcome": drivers.outcome_name,
        "classes": drivers.profile_names,
        "profiles": profiles and _profiles(profiles),
        "weight": weights and weights.name,
        "errors": "model" if not weights else weights.replication.method or "approximate",
        "weighting": drivers.weighting,
        "odds_ratios": _records(drivers.odds),
        "sentences": drivers.all_sentences,
        "checks": {
            check.name: {"passed": check.passed, "sentence": check.sentence, "rows": _records(check.table)}
            for check in drivers.checks
        },
        "cells": _records(drivers.cells),
        "subsets": _records(subsets),
        "findings": _serialize_findings(findings),
    }


def outprofiled_document(result: OutProfiled, findings: Iterable[Finding]) -> dict[str, object]:
    return {
        "households": result.survey.rows,
        "scored": int(result.scores.scored.sum()),
        "profiles": result.profiles and _profiles(result.profiles),
        "accuracy": _records(result.scores.accuracy),
        "rules": _records(result.rules.table),
        "breaking_rules": {"above": result.rules.breaking_any(1), "below": result.rules.breaking_any(-1)},
        "flagged": _records(result.flagged),
        "findings": _serialize_findings(findings),
    }


def recommender_document(
    result: BuildingRecommender | HouseholdRecommender,
    applied: Applied | None,
    one: Recommendation | None,
    findings: Iterable[Finding],
) -> dict[str, object]:
    judgement = applied.judgement if applied else result.judgement
    figures = ("outcome", "sentence", "changes", "actual", "typical", "target", "gap_kwh", "gap_cost")
    return {
        "unit": result.system.unit,
        "inputs": list(result.system.columns),
        "rules": _records(result.system.rule_table),
        "selection": _records(result.selection),
        "accuracy": asdict(judgement) if judgement and judgement.answered else None,
        "household": one and _records(pd.DataFrame([{name: getattr(one, name) for name in figures}]))[0],
        "findings": _serialize_findings(findings),
    }


def rules_json(system: RuleSystem) -> str:
    """Everything that another fuzzy engine needs to give the same answers."""
    return json.dumps({"unit": system.unit, "defuzzifier": system.defuzzifier, **asdict(system.base)}, indent=2) + "\n"


def home_document(result: FuelPoverty) -> dict[str, object]:
    figures = _records(pd.DataFrame([result.figures]))[0]
    return {
        **{str(name): value for name, value in figures.items()},
        "reconstruction": True,
        "climate": result.climate.weather.name,
        "home": asdict(result.home),
        "months": _records(result.by_month),
        "what_ifs": _records(result.what_ifs),
        "findings": _serialize_findings(result.climate.weather.findings),
    }


def rows_document(name: str, table: pd.DataFrame, findings: Iterable[Finding]) -> dict[str, object]:
    return {name: _records(table), "findings": _serialize_findings(findings)}


def regressors_document(
    result: Regressors, sweeps: pd.DataFrame | None, findings: Iterable[Finding]
) -> dict[str, object]:
    models: dict[object, dict[Hashable, object]] = {}
    for row in _records(result.table):
        name, split = row.pop("model"), row.pop("split")
        if split == result.splits[0]:
            models[name] = row | {
                "by_part": _records(result.by_part[result.by_part["model"] == name].drop(columns="model"))
            }
        else:
            models[name]["by_group"] = {key: row[key] for key in ("r2", "mae", "rmse", "seconds", "error")}
    return {
        "rows": len(result.examples.target),
        "target": result.examples.target.name,
        "inputs": list(result.examples.inputs),
        "synthetic": result.examples.simulated,
        "models": models,
        "correlations": _records(result.examples.correlations.reset_index(names="")),
        "sweeps": None if sweeps is None else _records(sweeps),
        "findings": _serialize_findings(findings),
    }


def risk_document(
    result: Portfolio, shares: pd.DataFrame, one: Standing | None, findings: Iterable[Finding]
) -> dict[str, object]:
    hardship = result.hardship and {
        "answers": result.hardship.labels.answers,
        "excluded": result.hardship.labels.excluded,
        **dict(zip(("share", "households"), result.hardship.prevalence, strict=True)),
        "auc": result.hardship.model().fitted.auc,
        "calibration": _records(result.hardship.calibration()),
        "calibration_by": {
            name: _records(result.hardship.calibration(name)) for name in result.hardship.labels.groupings
        },
        "reach": _records(result.hardship.reach()),
    }
    return {
        "households": result.risk.survey.rows,
        "means": _records(result.risk.means),
        "hardship": hardship,
        "household": one and _records(one.figures.to_frame().T.infer_objects())[0],
        **rows_document("indicators", shares, findings),
    }


def forecast_document(
    result: Forecast,
    total: Total,
    chance: float | None,
    comparison: pd.DataFrame | None,
    findings: Iterable[Finding],
) -> dict[str, object]:
    sums = {"kwh": total.kwh, "low": total.range[0], "high": total.range[1], "cost": total.kwh * total.price_per_kwh}
    return {
        "households": len(result.readings.ids),
        "fuel": result.readings.fuel,
        "kwh_read": float(result.readings.kwh.sum()),
        "period": result.period,
        "blend": result.backtest.weights,
        "accuracy": _records(pd.DataFrame([result.accuracy]))[0] if result.accuracy else None,
        "total": _records(pd.DataFrame([sums | {"chance_over_budget": chance}]))[0],
        "comparison": None if comparison is None else _records(comparison),
        **rows_document("forecast", total.ahead.assign(time=total.ahead["time"].dt.strftime("%Y-%m-%d")), findings),
    }


def card_document(card: Card) -> dict[str, object]:
    parts = {
        key: {"sentence": one.sentence, "verdict": one.verdict, "details": one.details, "known": one.known}
        for key, one in card.parts.items()
    }
    return {
        "id": card.id or None,
        **{name: None if one != one else one for name, one in card.figures.items()},
        "parts": parts,
        "findings": _serialize_findings(card.findings),
    }


def scores_document(scored: Scored, findings: Iterable[Finding]) -> dict[str, object]:
    counts = {name: scored.counts[name] for name in ("households", "surveyed", "flagged", "high_risk")}
    return counts | rows_document("accuracy", scored.accuracy, findings)


def build_report_document(report: Report) -> dict[str, object]:
    return {
        "sections": {section.title: section.finding for section in report.sections},
        "left_out": report.left_out,
        "small_cells_suppressed": report.is_suppressed,
        "privacy": report.privacy,
        "findings": _serialize_findings(report.notes),
    }


def _serialize_findings(findings: Iterable[Finding]) -> list[dict[str, object]]:
    return [asdict(finding) for finding in deduplicate_findings(findings)]


def _records(table: pd.DataFrame) -> list[dict[Hashable, object]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _profiles(profiles: Profiles) -> dict[str, object]:
    return {
        "source": profiles.source,
        "names": profiles.names,
        "sizes": profiles.sizes.tolist(),
        "boundaries_kwh": profiles.boundaries_kwh,
        "weight": profiles.weights and profiles.weights.name,
        "table": _records(profiles.table),
    }


def _column(survey: Survey, column: Column) -> dict[str, object]:
    described: dict[str, object] = {
        "name": column.name,
        "label": column.described or None,
        "kind": column.kind,
        "role": survey.role(column.name),
        "why": survey.roles.of[column.name].reason,
        "missing": column.missing,
        "missing_share": column.missing / survey.rows,
        "not_applicable": survey.special_codes[column.name],
    }
    if column.kind is Kind.NUMBER:
        described["mean"] = column.mean
        if figures := survey.weighted_mean(column.name):
            described |= zip(("weighted_mean", "weighted_mean_error"), figures, strict=True)
    elif column.kind in (Kind.CATEGORY, Kind.ORDERED):
        described["levels"] = column.texts
    return described


def _method(method: MethodResult) -> dict[str, object]:
    return {
        "selected": method.selection.selected if method.selection else (),
        **{name: method.score and getattr(method.score, name) for name in _SCORES},
        "confusion": method.score and method.score.confusion.tolist(),
        "stability": method.stability,
        "folds_choosing": dict(method.folds_choosing.most_common()),
        "seconds": method.seconds,
        "error": method.error,
    }
