"""What a building, or a household, typically uses and could reach, by fuzzy rules."""

from pages.shared import advice, building, show
from pages.shared.state import current_session

session = current_session()
# Someone who has brought a survey of their own, and no log, has come for a household.
first = int(session.has_survey and not session.has_sample and not session.has_log)
show.views(
    "Recommender", {"A building's log": building.view, "A household in the survey": advice.view}, session, first=first
)
