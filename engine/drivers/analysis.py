"""Fit one multinomial logit on the chosen questions, and check it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.batch import Progress
from engine.cache import Cache
from engine.drivers import checks
from engine.drivers.cells import driving_cells
from engine.drivers.odds import odds_findings, odds_table
from engine.drivers.results import Drivers
from engine.drivers.settings import DriverSettings
from engine.drivers.terms import make_terms
from engine.intake.edits import find_column
from engine.intake.weights import Weights
from engine.learners.blas import one_blas_thread
from engine.learners.multinomial import Multinomial
from engine.problems import Finding, InputError, listing
from engine.selection.comparison import selected_by
from engine.selection.households import Households
from engine.selection.rfe import RecursiveElimination

MOST_UNSELECTED = 15


def driver_households(households: Households, chosen: Sequence[str], seed: int, cache: Cache) -> Households:
    """Keep the chosen questions. With none chosen, keep all of a short survey, and what RFE keeps of a long one."""
    names, findings = [name for name in chosen if name in households.names], []
    if unusable := tuple(name for name in chosen if name not in names):
        message = f"Cannot use {listing(unusable)}, which is barred or is the outcome."
        if not names:
            raise InputError("no-questions", message)
        findings.append(Finding("unusable-questions", message, unusable, warning=True))
    if not names and len(households.questions) > MOST_UNSELECTED:
        names = sorted(selected_by(RecursiveElimination(), households, seed, cache))
        if not names:
            raise InputError("no-questions", f"No question predicts {households.outcome_name}: choose some to look at.")
        message = f"Used the {len(names)} of {len(households.questions)} questions that RFE keeps, as none were chosen."
        findings.append(Finding("default-questions", message, tuple(names)))
    if 0 < len(names) < len(households.questions):
        message = (
            "Intervals do not allow for choosing the questions on the same households, so doubt the marginal ones."
        )
        findings.append(Finding("after-selection", message))
    return replace(households.only(names or households.names), findings=(*households.findings, *findings))


@one_blas_thread()
def find_drivers(
    households: Households, weights: Weights | None, settings: DriverSettings, progress: Progress
) -> Drivers:
    """`weights` has a place for every household of the survey."""
    if weights:
        households = households.take(np.flatnonzero(weights.main[households.rows] > 0))
        weights = weights.take(households.rows)
        if not np.bincount(households.labels, minlength=households.classes).all():
            raise InputError("bad-weight", f"One of the profiles has no household with a {weights.name} above zero.")
    references = {
        find_column(name, households.names, "question in the model"): answer for name, answer in settings.references
    }
    bends = checks.box_tidwell(households)
    banded = {*references, *{"auto": checks.bent(bends), "linear": (), "bands": households.names}[settings.numbers]}
    terms = make_terms(households, banded, references)
    plain = Multinomial(terms.design, households.labels, households.classes).fit()
    odds = odds_table(households, terms, plain, weights, progress)
    done = (
        checks.collinearity(households, terms),
        checks.independence_of_alternatives(households, terms, plain),
        checks.linearity(households, bends, banded),
        checks.sample_size(households, terms),
    )
    return Drivers(
        len(households.labels),
        {one.name: one.title for one in households.questions},
        households.profile_names,
        households.outcome_name,
        households.amounts is not None,
        odds,
        terms.answers,
        done,
        driving_cells(households),
        weights,
        (*households.findings, *odds_findings(households, odds, terms.repeats)),
    )
