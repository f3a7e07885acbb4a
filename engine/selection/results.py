"""What a comparison found, as figures, tables and one sentence."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from engine.problems import Finding, counted, listing
from engine.selection.contract import Selection, Selector
from engine.selection.households import Households
from engine.selection.scoring import Score, clearly_behind

CONSENSUS, ALL_QUESTIONS, MAJORITY = "Consensus", "All questions", "Commonest profile"
STOPPED = "Stopped."
_LOPSIDED = 0.75


def consensus_of(selections: Sequence[Iterable[str]]) -> tuple[str, ...]:
    """Return the questions that more than half of the selections hold, by votes and then by mean rank."""
    votes, ranks = Counter[str](), Counter[str]()
    for selection in selections:
        for rank, name in enumerate(selection):
            votes[name] += 1
            ranks[name] += rank
    agreed = (name for name in votes if votes[name] > len(selections) / 2)
    return tuple(sorted(agreed, key=lambda name: (-votes[name], ranks[name], name.casefold())))


@dataclass(frozen=True, eq=False)
class MethodResult:
    """`selection` is made on all households and comes first. The rest follows once every fold has chosen again.

    `by_length` scores the shortest questionnaire's first 1, 2, 3... questions, also chosen inside the folds.
    """

    selector: Selector
    selection: Selection | None = None
    in_folds: tuple[tuple[str, ...], ...] = ()
    score: Score | None = None
    stability: float | None = None
    seconds: float | None = None
    by_length: Mapping[int, Score] = field(default_factory=dict)
    error: str | None = None

    @property
    def running(self) -> bool:
        return self.score is None and self.error is None

    @property
    def folds_choosing(self) -> Counter[str]:
        return Counter(name for selected in self.in_folds for name in selected)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`baselines` holds the scores of the consensus, of all questions and of the commonest profile, once known."""

    data: Households
    methods: Mapping[str, MethodResult]
    shortest: MethodResult | None
    baselines: Mapping[str, Score]

    @property
    def households(self) -> int:
        return len(self.data.labels)

    @property
    def questions(self) -> tuple[str, ...]:
        return self.data.names

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.data.findings

    @property
    def everyone(self) -> list[MethodResult]:
        """The methods, and the shortest questionnaire."""
        return [*self.methods.values(), *filter(None, [self.shortest])]

    @property
    def complete(self) -> bool:
        return not any(method.running for method in self.everyone)

    @property
    def stopped(self) -> bool:
        return any(method.error == STOPPED for method in self.everyone)

    @property
    def selections(self) -> dict[str, tuple[str, ...]]:
        """The questions of each method that has chosen, by title."""
        return {one.selector.title: one.selection.selected for one in self.methods.values() if one.selection}

    @property
    def agreed(self) -> bool:
        """Whether the consensus is final: every method has chosen, failed or been stopped."""
        return not any(method.running and not method.selection for method in self.methods.values())

    @property
    def consensus(self) -> tuple[str, ...]:
        return consensus_of(list(self.selections.values()))

    @property
    def lists(self) -> dict[str, tuple[str, ...]]:
        """Every list of questions there is to take away, by title."""
        shortest = self.shortest
        own = {shortest.selector.title: shortest.selection.selected} if shortest and shortest.selection else {}
        return own | ({CONSENSUS: self.consensus} if self.agreed else {}) | self.selections

    @property
    def scores(self) -> dict[str, Score]:
        return {one.selector.title: one.score for one in self.everyone if one.score} | dict(self.baselines)

    @cached_property
    def behind(self) -> list[str]:
        """The titles of the methods that are clearly less accurate than the best."""
        scores = {one.selector.title: one.score for one in self.methods.values() if one.score}
        return clearly_behind(scores) if scores else []

    @property
    def all_findings(self) -> list[Finding]:
        """The comparison's own findings, then each method's under its title."""
        return [
            *self.findings,
            *(
                replace(finding, message=f"{method.selector.title}: {finding.message}")
                for method in self.methods.values()
                for finding in (method.selection.findings if method.selection else ())
            ),
        ]

    @property
    def headline(self) -> str:
        finished, agreed = len(self.selections), self.consensus
        if not self.agreed:
            return f"{finished} of {counted(len(self.methods), 'method')} finished choosing."
        if not finished:
            return "No method finished; the reasons are below."
        voters = (
            f"at least {finished // 2 + 1} of the {finished} methods"
            if finished > 2
            else listing(list(self.selections))
        )
        if any(method.error == STOPPED and not method.selection for method in self.methods.values()):
            voters += " before the run was stopped"
        if not agreed:
            return f"No question was chosen by {voters}."
        chosen = f"{len(agreed)} of {counted(len(self.questions), 'question')} {'was' if len(agreed) == 1 else 'were'}"
        return f"{chosen} chosen by {voters}: {listing(list(map(self.data.title, agreed)), 12)}."

    @property
    def verdict(self) -> str:
        """How well the consensus predicts, once that is known."""
        if CONSENSUS not in self.baselines:
            return ""
        ours, everything, naive = (self.baselines[name] for name in (CONSENSUS, ALL_QUESTIONS, MAJORITY))
        predicts = f"The consensus predicts {self.data.outcome_name} for {ours.accuracy:.0%} of unseen households"
        guessing = f"always guessing the commonest ({naive.accuracy:.0%})"
        if not self._beats_guessing(ours):
            lopsided = " Accuracy says little where one class is so common; the Drivers page can still find links."
            return f"{predicts}, which is not clearly better than {guessing}.{lopsided * (naive.accuracy > _LOPSIDED)}"
        return f"{predicts}, against all questions ({everything.accuracy:.0%}) and {guessing}."

    @property
    def ranking(self) -> str:
        """Which methods can be told apart by their accuracy, once all have been scored."""
        scored = [one.selector.title for one in self.methods.values() if one.score]
        if len(scored) < 2 or any(method.running for method in self.methods.values()):
            return ""
        if not any(self._beats_guessing(self.scores[title]) for title in scored):
            return "No method is clearly more accurate than guessing, so accuracy cannot tell them apart."
        level = [title for title in scored if title not in self.behind]
        behind = f"{listing(self.behind, 11)} {'is' if len(self.behind) == 1 else 'are'} clearly less accurate"
        if len(level) == 1:
            return f"{level[0]} is the most accurate method: {behind}."
        tied = f"The {'other ' * bool(self.behind)}{len(level)} methods cannot be told apart by accuracy"
        fewest = min(
            level, key=lambda title: (not self._beats_guessing(self.scores[title]), len(self.selections[title]))
        )
        prefer = f"of them, {fewest} needs the fewest questions ({len(self.selections[fewest])})"
        return f"{behind + '. ' if self.behind else ''}{tied}; {prefer}."

    @property
    def shortest_verdict(self) -> str:
        if not (self.shortest and self.shortest.selection and self.shortest.score):
            return ""
        kept, everything = len(self.shortest.selection.selected), self.baselines[ALL_QUESTIONS]
        return (
            f"The shortest questionnaire has {kept} of {counted(len(self.questions), 'question')}. Chosen this "
            f"way inside the folds, it is right for {self.shortest.score.accuracy:.1%} of unseen households, against "
            f"{everything.accuracy:.1%} with all of them."
        )

    def _beats_guessing(self, score: Score) -> bool:
        return clearly_behind({"": score, MAJORITY: self.baselines[MAJORITY]}) == [MAJORITY]

    def matrix(self) -> pd.DataFrame:
        """Questions by the methods that have chosen, true where chosen, with the most agreed first."""
        chosen = pd.DataFrame(
            {title: [name in selected for name in self.questions] for title, selected in self.selections.items()},
            index=pd.Index(self.questions, name="question"),
        )
        by_votes = chosen.sum(axis=1).sort_values(ascending=False, kind="stable").index
        return chosen.loc[list(dict.fromkeys([*self.consensus, *by_votes]))]

    def frequency(self) -> pd.DataFrame:
        """Questions by scored methods: in how many of the folds each was chosen."""
        order, scored = self.matrix().index, [method for method in self.methods.values() if method.score]
        counts = {method.selector.title: method.folds_choosing for method in scored}
        return pd.DataFrame({title: [folds[name] for name in order] for title, folds in counts.items()}, order)

    def agreement(self) -> pd.DataFrame:
        """Methods by methods: of the questions that either chose, the share that both did."""
        chosen = {title: set(selected) for title, selected in self.selections.items()}
        shares = [[len(a & b) / len(a | b) if a | b else 1 for b in chosen.values()] for a in chosen.values()]
        return pd.DataFrame(shares, pd.Index(list(chosen), name="method"), list(chosen), float)

    def confusion(self, title: str) -> pd.DataFrame:
        """Unseen households by actual profile and predicted profile, for a method or a baseline."""
        names = self.data.profile_names
        return pd.DataFrame(self.scores[title].confusion, pd.Index(names, name="actual profile"), list(names))

    def leaderboard(self) -> pd.DataFrame:
        """A row for every method, finished or not, and for each baseline."""
        sizes = {title: len(selected) for title, selected in self.lists.items()}
        sizes |= {ALL_QUESTIONS: len(self.questions), MAJORITY: 0}
        methods, scores, rows = {one.selector.title: one for one in self.everyone}, self.scores, []
        for title in (*methods, *self.baselines):
            score, method = scores.get(title), methods.get(title)
            note = "Running" if method and method.running else method and method.error
            rows.append(
                {
                    "method": title,
                    "questions": sizes.get(title),
                    "accuracy": score and score.accuracy,
                    "spread": score and score.spread,
                    "balanced_accuracy": score and score.balanced_accuracy,
                    "stability": method and method.stability,
                    "seconds": method and method.seconds,
                    "note": note or "Clearly behind the best" * (title in self.behind),
                }
            )
        table = pd.DataFrame(rows)
        return table.astype({"questions": "Int64"} | dict.fromkeys(table.columns[2:-1], "float"))
