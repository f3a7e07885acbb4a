"""Match stored reference answers to the current model, whose questions and answers may have changed."""

from dataclasses import replace

import numpy as np

from engine.drivers.settings import DriverSettings
from engine.drivers.terms import make_terms
from engine.intake.column import Column
from engine.intake.weights import Weights
from engine.problems import Finding, quoted
from engine.selection.households import Households


def resolve_references(
    settings: DriverSettings, households: Households, weights: Weights | None
) -> tuple[DriverSettings, list[Finding]]:
    """Return `settings` with only the references that the model can use, and a finding for each of the others."""
    if weights and settings.references:
        # The model leaves out households with no weight, which can remove an answer or move a band.
        households = households.take(np.flatnonzero(weights.main[households.rows] > 0))
    questions = {question.name.casefold(): question for question in households.questions}
    usable_references = []
    findings = []
    for name, answer in settings.references:
        question = questions.get(name.strip().casefold())
        if question is None:
            message = f"The reference {quoted(answer)} for {name} is not in use: that question is not in the model."
            findings.append(Finding("unused-reference", message, (name,)))
        elif current_answer := _find_answer(question, answer, households):
            usable_references.append((name, current_answer))
        else:
            message = f"{question.title} no longer has the answer {quoted(answer)}, so it has its default reference."
            findings.append(Finding("unused-reference", message, (name,), warning=True))
    return replace(settings, references=tuple(usable_references)), findings


def _find_answer(question: Column, answer: str, households: Households) -> str | None:
    """Return `answer` if the model has it, or else the label that a codebook has since given to that code."""
    terms = make_terms(households.only([question.name]), banded={question.name}, references={})
    model_answers = {text.casefold() for text in terms.answers[question.name]}
    candidates = (answer, dict(question.coded_as).get(answer, answer))
    return next((text for text in candidates if text.strip().casefold() in model_answers), None)
