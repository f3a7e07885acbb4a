"""The shortest questionnaire that predicts as well as the whole one."""

from dataclasses import dataclass, replace

from engine.selection.contract import Selection, Selector
from engine.selection.households import Households
from engine.selection.rfe import RecursiveElimination


@dataclass(frozen=True)
class ShortestQuestionnaire(Selector):
    """It runs in the same folds as the methods, and has no vote in their consensus."""

    name = "shortest"
    title = "Shortest questionnaire"
    summary = "Drops questions as RFE does, down to the fewest that do as well as all of them."
    votes = False

    def select(self, households: Households, seed: int) -> Selection:
        return self.after(RecursiveElimination().select(households, seed))

    @staticmethod
    def after(rfe: Selection) -> Selection:
        return replace(rfe, selected=rfe.enough)


def lengths_to_try(households: Households) -> list[int]:
    """Every length up to 15, and then fewer and fewer, short of all the questions."""
    lengths = [*range(1, 16), 20, 25, 30, 40, 50, 75, 100, 200, 500]
    return [length for length in lengths if len(households.locked) <= length < len(households.questions)]
