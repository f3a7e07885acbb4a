"""The report's section on the comparison of selectors."""

from functools import partial

from engine.charts import selection as selection_charts
from engine.export.report.content import Chart, Gathered, Section
from engine.export.tables import label_leaderboard
from engine.problems import listing
from engine.selection.results import Comparison
from engine.selection.scoring import FOLDS
from engine.service.results import required


def build_comparison_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    """Every figure here is over all households or a class of at least five, so `suppress` changes nothing."""
    comparison = required(analyses.comparison)
    matrix = comparison.matrix().reset_index()
    charts = dict[str, Chart]()
    omissions = []
    if comparison.selections:
        charts["Questions chosen by each method"] = partial(selection_charts.matrix, comparison)
        if len(matrix) > selection_charts.MOST_ROWS:
            omissions.append(
                f"The chart has the {selection_charts.MOST_ROWS} most agreed of {len(matrix):,} questions; "
                "the table has all."
            )
    if comparison.scores:
        charts["Accuracy on unseen households"] = partial(selection_charts.accuracy, comparison)
    finding = comparison.headline
    if analyses.outcome_title:
        finding = f"The outcome is {analyses.outcome_title}, in place of the profiles. {finding}"
    return Section(
        title=title,
        finding=finding,
        method=_describe_method(comparison, analyses),
        sentences=(comparison.verdict, comparison.ranking, comparison.shortest_verdict),
        omissions=omissions,
        charts=charts,
        tables={"Methods": label_leaderboard(comparison).drop(columns="seconds"), "Questions by methods": matrix},
        notes=comparison.all_findings,
    )


def _describe_method(comparison: Comparison, analyses: Gathered) -> str:
    sentences = [
        f"The outcome is {analyses.outcome_title or 'the profile'}, in {comparison.data.classes} classes. Each method "
        f"chooses again in {FOLDS} folds, and one logit model predicts the class of the households left out."
    ]
    if weights := required(analyses.results.survey).weights:
        sentences.append(f"The methods and their accuracies are not weighted by {weights.name}.")
    if comparison.data.locked:
        locked_titles = sorted(map(comparison.data.title, comparison.data.locked))
        sentences.append(f"Every list had to hold {listing(locked_titles, len(locked_titles))}.")
    if barred_names := analyses.settings["selection_settings"]["barred"]:
        sentences.append(f"No list could hold {listing(barred_names, len(barred_names))}.")
    for method in comparison.everyone:
        summary = method.selector.summary
        if analyses.outcome_title:
            summary = summary.replace("profiles", "classes").replace("the profile", "the outcome")
        if not method.selection:
            summary = f"Gave no result. {method.error}"
        sentences.append(f"{method.selector.title}: {summary}")
    return " ".join(sentences)
