"""The assumptions of multinomial logit that Henriques and others (2024, section 4.2) check. None is weighted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from engine.arrays import Floats
from engine.drivers.terms import Terms, independent, is_amount, make_terms, with_intercept
from engine.learners.multinomial import Estimates, Multinomial
from engine.problems import counted, listing
from engine.selection.households import Households

MOST_VIF, HOUSEHOLDS_A_TERM = 5, 10
ALPHA = 0.05
_TEST_COLUMNS = ["chi_square", "degrees_of_freedom", "p_value"]


@dataclass(frozen=True, eq=False)
class Check:
    """`passed` is None where the check does not apply."""

    name: str
    title: str
    passed: bool | None
    sentence: str
    table: pd.DataFrame


def collinearity(households: Households, terms: Terms) -> Check:
    """Fox and Monette's (1992) generalised VIF, whose root by the number of terms is an ordinary VIF for one term."""
    owners, rows = np.array([term.question for term in terms.kept]), []
    correlation = np.atleast_2d(np.corrcoef(terms.design[1:]))
    inverse = np.linalg.inv(correlation)
    for name in dict.fromkeys(owners.tolist()):
        block = np.ix_(owners == name, owners == name)
        log_gvif = np.linalg.slogdet(correlation[block])[1] + np.linalg.slogdet(inverse[block])[1]
        rows.append((name, len(block[0]), np.exp(log_gvif / len(block[0]))))
    table = pd.DataFrame(rows, columns=["question", "terms", "vif"]).sort_values("vif", ascending=False, kind="stable")
    repeated = sorted({term.question for term in terms.repeats} - set(owners))
    high = [*repeated, *table["question"][table["vif"] > MOST_VIF]]
    sentence = (
        f"Other questions nearly or wholly repeat {_titles(households, high)} (VIF above {MOST_VIF}), so it "
        "is hard to tell their "
        "odds ratios apart; leave one out."
        if high
        else f"The highest VIF is {table['vif'].max():.1f}, and up to {MOST_VIF} is usually accepted."
    )
    if partly := sorted({term.question for term in terms.repeats} & set(owners)):
        sentence += f" This leaves out the answers to {_titles(households, partly)} that other questions settle."
    return Check("vif", "Overlap between questions (VIF)", not high, sentence, table.reset_index(drop=True))


def independence_of_alternatives(households: Households, terms: Terms, whole: Estimates) -> Check:
    """Hausman and McFadden's (1984) test, leaving out each profile in turn.

    Both covariances are worked out at the whole model's estimates. With each at its own, their difference is not a
    covariance, and the statistic comes out negative or far too large.
    """
    classes, labels, design, rows = households.classes, households.labels, terms.design, []
    chances = Multinomial(design, labels, classes).chances(whole.coefficients)
    for left_out in range(classes if classes > 2 else 0):
        others = np.delete(np.arange(classes), left_out)
        model = Multinomial(design, np.searchsorted(others, labels).clip(max=classes - 2), classes - 1)
        rebase = (np.eye(classes)[others[1:]] - np.eye(classes)[others[0]])[:, 1:]
        rebased, with_prior = rebase @ whole.coefficients, np.abs(rebase) @ whole.steadied > 0
        part = model.fit((labels != left_out).astype(float), rebased, with_prior)
        steadied = part.steadied | whole.steadied.any(axis=0)
        excess = model.covariance(rebased, 1 - chances[left_out], with_prior)
        excess -= np.einsum("ab,bicj,dc->aidj", rebase, whole.covariance, rebase, optimize=True)
        sound = ~steadied.ravel()
        sizes, directions = np.linalg.eigh(excess.reshape(len(sound), -1)[np.ix_(sound, sound)])
        real = sizes > 1e-9 * part.variances[~steadied].max()
        statistic = (((part.coefficients - rebased).ravel()[sound] @ directions[:, real]) ** 2 / sizes[real]).sum()
        p_value = chdtrc(real.sum(), statistic) if real.any() else 1.0
        rows.append((households.profile_names[left_out], statistic, real.sum(), p_value))
    table = pd.DataFrame(rows, columns=["left_out", *_TEST_COLUMNS])
    failing = list(table["left_out"][table["p_value"] < ALPHA / classes])
    noun = households.class_noun
    if not rows:
        sentence = f"With two {noun}s there is no third to leave out."
    elif failing:
        sentence = (
            f"The odds between the other {noun}s change when {listing(failing, last='or')} is left out. That is "
            f"common for {noun}s cut from one scale: read the odds ratios as a description of these {noun}s only."
        )
    else:
        sentence = f"Leaving out any one {noun} does not clearly change the odds between the others."
    title = "Independence of alternatives (Hausman-McFadden)"
    return Check("hausman_mcfadden", title, not failing if rows else None, sentence, table)


def box_tidwell(households: Households) -> pd.DataFrame:
    """Add x log x for every number at once, and return the Wald test of each. A number is first shifted above 0."""
    amounts = [question for question in households.questions if is_amount(question)]
    rows = []
    if amounts:
        inputs = [term.values for term in make_terms(households, (), {}).kept]
        names = dict(enumerate((question.name for question in amounts), len(inputs)))
        inputs += [_bend(question.values) for question in amounts]
        kept = independent(inputs)
        fit = Multinomial(with_intercept([inputs[at] for at in kept]), households.labels, households.classes).fit()
        for place, at in enumerate(kept, 1):
            if at in names:
                bend = fit.coefficients[:, place]
                statistic = bend @ np.linalg.solve(fit.covariance[:, place, :, place], bend)
                rows.append((names[at], statistic, len(bend), chdtrc(len(bend), statistic)))
    return pd.DataFrame(rows, columns=["question", *_TEST_COLUMNS])


def bent(tests: pd.DataFrame) -> list[str]:
    return list(tests["question"][tests["p_value"] < ALPHA / max(1, len(tests))])


def linearity(households: Households, tests: pd.DataFrame, banded: set[str]) -> Check:
    curved = bent(tests)
    straightened = [name for name in curved if name not in banded]
    if tests.empty:
        sentence = "No question is a number with more than two values."
    elif straightened:
        sentence = (
            f"The log odds bend with {_titles(households, straightened)}, so a single odds ratio misleads; use bands."
        )
    elif curved:
        sentence = f"The log odds bend with {_titles(households, curved)}, so the model uses bands there."
    else:
        sentence = "No number clearly departs from a straight line in the log odds."
    table = tests.assign(banded=tests["question"].isin(banded))
    return Check(
        "linearity", "Linearity of the logit (Box-Tidwell)", None if tests.empty else not straightened, sentence, table
    )


def sample_size(households: Households, terms: Terms) -> Check:
    sizes, count = np.bincount(households.labels), len(terms.kept)
    table = pd.DataFrame({"profile": households.profile_names, "households": sizes, "households_a_term": sizes / count})
    enough = bool(sizes.min() >= HOUSEHOLDS_A_TERM * count)
    sentence = (
        f"The smallest {households.class_noun} has {counted(int(sizes.min()), 'household')} "
        f"for {counted(count, 'term')}, "
        f"{'which meets' if enough else 'short of'} the usual {HOUSEHOLDS_A_TERM} a term"
    )
    advice = "." if enough else "; odds ratios may be too far from 1, and fewer questions would help."
    return Check("sample_size", "Sample size", enough, sentence + advice, table)


def _bend(values: Floats) -> Floats:
    """Return x log x without its straight part, which the model already has and which would swamp it."""
    known = ~np.isnan(values)
    given, bend = values[known], np.zeros(len(values))
    given = given if given.min() > 0 else given - given.min() + 1
    curve = given * np.log(given)
    bend[known] = curve - np.polynomial.Polynomial.fit(given, curve, 1)(given)
    return bend / (bend.std() or 1)


def _titles(households: Households, names: list[str]) -> str:
    return listing(list(map(households.title, names)))
