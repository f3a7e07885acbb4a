"""Build a survey's portfolio, keeping each part for as long as what it depends on stays the same."""

from dataclasses import replace

from engine.batch import Progress
from engine.circumstances.needs import add_hardship_columns
from engine.circumstances.settings import Circumstances
from engine.poverty.portfolio.hardship import Hardship
from engine.poverty.portfolio.households import Portfolio
from engine.poverty.portfolio.labels import find_labels, proposed_hardship
from engine.poverty.portfolio.money import find_purse
from engine.poverty.portfolio.risk import Risk
from engine.poverty.portfolio.settings import RiskSettings
from engine.views import Views


def find_risk(views: Views, settings: RiskSettings) -> Risk:
    survey, own = views.survey, replace(settings, hardship=None, exclude=(), keep=())
    unshocked = replace(own, price_shock=0, limits=())
    purse = views.cache.get(("purse", survey.digest, unshocked), lambda: find_purse(survey, unshocked))
    return views.cache.get(
        ("risk", survey.digest, survey.weights and survey.weights.digest, own), lambda: Risk(survey, purse, own)
    )


def find_portfolio(views: Views, settings: RiskSettings, circumstances: Circumstances, progress: Progress) -> Portfolio:
    """It has a model of hardship if any column reports that."""
    circumstances = add_hardship_columns(views.survey, circumstances, settings.hardship or ())
    survey, needs, hardship = views.survey, views.needs(circumstances), None
    if settings.hardship or (settings.hardship is None and proposed_hardship(survey, needs)):
        key = (
            "labels",
            survey.digest,
            circumstances.support,
            settings.hardship,
            settings.exclude,
            settings.keep,
            views.seed,
        )
        hardship = views.cache.get(
            key, lambda: Hardship.of(survey, find_labels(survey, needs, settings), views.seed, views.cache)
        )
        hardship.model(progress=progress)
    return Portfolio(find_risk(views, settings), hardship, needs)
