"""One household beside its similar homes and the lowest-using fifth of them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.arrays import Ints
from engine.intake.column import NO_ANSWER, Column
from engine.intake.survey import Survey
from engine.outprofiled.expected import ExpectedUse
from engine.outprofiled.reasons import Explainer, Mark
from engine.outprofiled.similar import FEWEST_SIMILAR, similar_homes
from engine.problems import amount, listing

_QUESTIONS_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Household:
    """`mark` is None unless it is flagged. `beside` holds kWh or, without any, the similar homes' shares by profile."""

    id: str
    row: int
    mark: Mark | None
    reasons: tuple[str, ...]
    similar: Ints
    comparison: str
    beside: pd.Series
    answers: pd.DataFrame


def open_household(survey: Survey, explainer: Explainer, row: int, flagged: bool) -> Household:
    same = survey.rows_of(own_id := survey.names.iloc[row])
    household = replace(compared(explainer, row, flagged, explainer, same), id=str(own_id))
    repeated = f"This id is in {len(same)} rows of the file; this is row {survey.file_rows[row]:,}."
    return replace(household, reasons=(*household.reasons, repeated)) if len(same) > 1 else household


def compared(own: Explainer, row: int, flagged: bool, explainer: Explainer, same: Ints) -> Household:
    """`own` has the household at `row`, and `explainer` has the survey's, of which those at `same` are itself."""
    scores, questions = explainer.scores, explainer.questions
    similar = similar_homes(
        questions, scores, [one.codes[row] for one in own.questions], own.scores.expected[row], same
    )
    groups = {"similar_homes": similar} if len(similar) else {}
    if not len(similar):
        beside, comparison = (
            pd.Series(dtype=float),
            f"Fewer than {FEWEST_SIMILAR} homes are like it, too few to compare.",
        )
    elif isinstance(scores, ExpectedUse):
        groups["lowest_fifth"] = similar[np.argsort(scores.actual[similar], kind="stable")[: len(similar) // 5]]
        usual, lowest = (float(np.median(scores.actual[rows])) for rows in groups.values())
        beside = pd.Series({"This home": own.scores.actual[row], "Similar homes": usual, "Their lowest fifth": lowest})
        comparison = (
            f"The {len(similar)} most similar homes typically use {amount(usual)} kWh, and the lowest-using fifth of "
            f"them {amount(lowest)}. Low use is not always good: it may be a cold home."
        )
    else:
        counts = np.bincount(scores.actual[similar].astype(int), minlength=len(explainer.profile_names))
        beside = pd.Series(counts / len(similar), list(explainer.profile_names))
        shares = listing([f"{name} {share:.0%}" for name, share in beside.items()], 10)
        comparison = f"The profiles of the {len(similar)} most similar homes are {shares}."

    pulls = own.scores.pulls(own.questions, np.array([row]))[0]
    shown = np.argsort(-np.abs(pulls), kind="stable")[:_QUESTIONS_SHOWN]
    answers = pd.DataFrame(
        {
            "question": [questions[place].name for place in shown],
            "this_home": [own.questions[place].answer(row) for place in shown],
            **{name: [_usual_answer(questions[place], rows) for place in shown] for name, rows in groups.items()},
            "effect": pulls[shown],
        }
    )
    reasons, mark = own.reasons(np.array([row]), flagged)[0], own.mark(row) if flagged else None
    return Household("", row, mark, tuple(reasons), similar, comparison, beside.dropna(), answers)


def _usual_answer(question: Column, rows: Ints) -> str:
    """The median where most answers lie on a scale, or else the commonest."""
    codes = question.codes[rows][question.codes[rows] >= 0]
    on_scale = codes[codes < len(question.scale)]
    if 2 * len(on_scale) > len(codes):
        return question.label(int(np.quantile(on_scale, 0.5, method="lower")))
    return question.spoken(int(np.bincount(codes).argmax())) if len(codes) else NO_ANSWER
