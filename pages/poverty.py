"""Who cannot afford their energy: one home by simulation, a survey's households, an allocation, and the regressors."""

from pages.shared import allocation, calculator, portfolio, regressors, show
from pages.shared.state import current_session

show.views(
    "Fuel poverty",
    {
        "One home": calculator.view,
        "A survey's households": portfolio.view,
        "Allocation": allocation.view,
        "The paper's regressors": regressors.view,
    },
    current_session(),
)
