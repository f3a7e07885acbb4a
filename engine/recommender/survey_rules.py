"""Learn rules from a survey's answers to its consumption, and the changes that go with lower use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.batch import silent
from engine.circumstances.needs import Needs
from engine.intake.column import Column, Role
from engine.intake.edits import find_column
from engine.intake.meters import resolution
from engine.intake.survey import FEWEST_HOUSEHOLDS, Survey
from engine.outprofiled.expected import ExpectedUse
from engine.problems import InputError, counted
from engine.recommender.changes import Change, changeable_questions, find_changes
from engine.recommender.examples import Examples, survey_examples
from engine.recommender.fitted import fitted_rules
from engine.recommender.induction import learn_tree
from engine.recommender.settings import RecommenderSettings
from engine.recommender.system import RuleSystem


@dataclass(frozen=True, eq=False)
class SurveyRules:
    """What is learnt from a survey, whatever the price."""

    examples: Examples
    system: RuleSystem
    selection: pd.DataFrame


def learn_survey(
    survey: Survey,
    questions: Sequence[Column],
    expected: ExpectedUse,
    needs: Needs,
    settings: RecommenderSettings,
    fold: int,
) -> SurveyRules:
    """Income is in no rule, so a poorer home never gets a lower target. Homes in need, or too low, set no target."""
    if settings.preset or settings.period or settings.sensors:
        raise InputError("unknown-setting", "The paper's preset, sensors and a period are for a building's log.")
    kwh, shuffled = expected.actual, expected.folds.learners
    shuffled = shuffled[kwh[shuffled] > 0]
    inputs = {one.name: one for one in questions if survey.role(one.name) is not Role.INCOME}
    if len(shuffled) < FEWEST_HOUSEHOLDS or not inputs:
        have = f"{counted(len(shuffled), 'such household')} and {counted(len(inputs), 'such question')}"
        message = f"Rules need {FEWEST_HOUSEHOLDS} households that use something, and a question other than income"
        raise InputError("too-few-rows", f"{message}; there are {have}.")
    held_back = expected.folds.of_row[shuffled] == fold
    reachable = ~needs.support & (expected.side >= 0)
    examples = survey_examples(inputs, kwh, shuffled[~held_back], shuffled[held_back], reachable)
    tree = learn_tree(examples, settings.add, silent)
    step = max(resolution(kwh[shuffled]), 10.0 ** np.floor(np.log10(np.median(kwh[shuffled])) - 2))
    system = RuleSystem.of(fitted_rules(tree, examples), examples, "kWh", float(step), settings.defuzzifier)

    return SurveyRules(examples, system, tree.trials)


def learn_changes(
    survey: Survey, questions: Sequence[Column], expected: ExpectedUse, settings: RecommenderSettings
) -> list[Change]:
    names, kwh, learners = [one.name for one in questions], expected.actual, expected.folds.learners
    given = changeable_questions(questions) if settings.changeable is None else settings.changeable
    changeable = [find_column(name, names, "question") for name in given]
    if income := next((name for name in changeable if survey.role(name) is Role.INCOME), None):
        raise InputError("not-changeable", f"{income} is a household's income, so no advice may touch it.")
    by_importance = [questions[place] for place in np.argsort(-expected.importance, kind="stable")]
    return find_changes(by_importance, changeable, kwh, learners[kwh[learners] > 0])
