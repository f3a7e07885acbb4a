"""The table of odds ratios (Table 2 of Wang and others 2018), with errors that fit the survey's design."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from engine.arrays import Floats
from engine.batch import Progress
from engine.drivers.terms import Term, Terms
from engine.intake.weights import Weights
from engine.learners.multinomial import Estimates, Multinomial
from engine.problems import Finding, listing
from engine.selection.households import Households
from engine.selection.information import profile_mic

RARE_ANSWER = 10
SEPARATED, RARE = "separation", "rare answer"
_REPLICATE_TOLERANCE = 1e-5
# An odds ratio beyond e to this power says nothing more, and would overflow.
_LARGEST_LOG = 50


def odds_table(
    households: Households, terms: Terms, plain: Estimates, weights: Weights | None, progress: Progress
) -> pd.DataFrame:
    """Return a row for each term and each profile but the first, which the others are compared with."""
    estimates, variances = plain, plain.variances
    each = weights.main if weights else np.ones(len(households.labels))
    support = np.tile([_support(term, each) for term in terms.kept], households.classes - 1)
    freedom: Floats | float = np.inf
    if weights:
        model = Multinomial(terms.design, households.labels, households.classes)
        estimates, variances = _weighted(model, plain, weights, progress)
        # A robust error that rests on a few households is itself unsure.
        freedom = np.maximum(support - 1, 1) if weights.replicates is None else len(weights.replicates) - 1
    mics = {question.name: profile_mic(question, households) for question in households.questions}
    sizes, others = np.array([term.size for term in terms.kept]), households.classes - 1
    coefficients, errors = ((one[:, 1:] * sizes).ravel() for one in (estimates.coefficients, np.sqrt(variances)))
    reach = stdtrit(freedom, 0.975) * errors
    ratios = np.exp(np.clip([coefficients, coefficients - reach, coefficients + reach], -_LARGEST_LOG, _LARGEST_LOG))
    rows = terms.kept * others
    return pd.DataFrame(
        {
            "profile": np.repeat(households.profile_names[1:], len(terms.kept)),
            "question": [term.question for term in rows],
            "answer": [term.answer for term in rows],
            "reference": [term.reference for term in rows],
            "households": [term.households for term in rows],
            "coefficient": coefficients,
            "standard_error": errors,
            "odds_ratio": ratios[0],
            "low": ratios[1],
            "high": ratios[2],
            "p_value": 2 * stdtr(freedom, -np.abs(coefficients) / errors.clip(1e-300)),
            "mic": [mics[term.question] for term in rows],
            "note": np.where(estimates.steadied[:, 1:].ravel(), SEPARATED, np.where(support < RARE_ANSWER, RARE, "")),
            "mixed_with": [listing(term.mixed_with) for term in rows],
        }
    )


def odds_findings(households: Households, table: pd.DataFrame, repeats: tuple[Term, ...]) -> Iterator[Finding]:
    sentences = {
        SEPARATED: f"A {households.class_noun} has no household with the answer, or with its reference, in {{}}. "
        "The odds ratio would be zero or infinite, so a weak prior keeps it finite: trust its direction, not its "
        "size.",
        RARE: f"In effect fewer than {RARE_ANSWER} households stand behind {{}}, so those odds ratios are rough.",
    }
    for note, sentence in sentences.items():
        rows = table[table["note"] == note].drop_duplicates(["question", "answer"])
        if len(rows):
            named = listing(
                [
                    f"{households.title(question)}: {answer}"
                    for question, answer in zip(rows["question"], rows["answer"], strict=True)
                ],
                4,
            )
            yield Finding(
                note.replace(" ", "-"), sentence.format(named), tuple(rows["question"].unique()), warning=True
            )
    if repeats:
        named = listing([f"{households.title(term.question)}: {term.answer}" for term in repeats], 4)
        message = (
            f"The other answers settle {named} completely, so there is no odds ratio for that. Where this changes "
            "another one's meaning, the table gives its true reference and what it is mixed with."
        )
        yield Finding("repeated-term", message, tuple(dict.fromkeys(term.question for term in repeats)), warning=True)


def _support(term: Term, weights: Floats) -> float:
    """Kish's effective number of households on the thinner side of a term."""
    sides = [weights] if term.reference is None else [weights[term.values > 0], weights[term.values == 0]]
    return min(float(side.sum() ** 2 / (side @ side)) for side in sides)


def _weighted(model: Multinomial, plain: Estimates, weights: Weights, progress: Progress) -> tuple[Estimates, Floats]:
    scale = 1 / weights.main.mean()
    estimates = model.fit(weights.main * scale, plain.coefficients, plain.steadied)
    if weights.replicates is None:
        variances = model.sandwich_variances(estimates, weights.main * scale)
    else:
        replicated = []
        for replicate in weights.replicates:
            replicated.append(
                model.solve(replicate * scale, estimates.coefficients, estimates.steadied, _REPLICATE_TOLERANCE)[0]
            )
            progress(len(replicated) / len(weights.replicates))
        variances = weights.variance(estimates.coefficients, np.array(replicated))
    # Reweighting never fills an empty cell, so it cannot see how unsure such a coefficient is.
    return estimates, np.where(estimates.steadied, np.maximum(variances, estimates.variances), variances)
