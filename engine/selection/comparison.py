"""Run selectors side by side: once on all households for the answer, and again in each fold for its accuracy."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from engine.arrays import Ints
from engine.batch import Batch, Progress
from engine.cache import Cache
from engine.problems import Finding, InputError
from engine.selection.across import AcrossProfiles
from engine.selection.contract import Selection, Selector
from engine.selection.households import Households
from engine.selection.results import ALL_QUESTIONS, CONSENSUS, MAJORITY, STOPPED, Comparison, MethodResult, consensus_of
from engine.selection.rfe import RecursiveElimination
from engine.selection.scoring import FOLDS, Score, fold_predictions, split, stability
from engine.selection.shortest import ShortestQuestionnaire, lengths_to_try

_NEWS_SECONDS = 1.5


@dataclass(frozen=True, eq=False)
class _Attempt:
    selection: Selection
    seconds: float


type _Outcomes = Mapping[tuple[Selector, int | None], _Attempt | Exception]


@dataclass(frozen=True, eq=False)
class _Work:
    """The cached steps of a comparison. A fold of None means all households."""

    households: Households
    seed: int
    cache: Cache

    def select(self, selector: Selector, fold: int | None) -> _Attempt:
        def attempt() -> _Attempt:
            if isinstance(selector, ShortestQuestionnaire):
                rfe = self.select(RecursiveElimination(), fold)
                selection, seconds = selector.after(rfe.selection), rfe.seconds
            else:
                training = self.households if fold is None else split(self.households, fold, self.seed)[0]
                start = time.perf_counter()
                selection, seconds = selector.select(training, self.seed), time.perf_counter() - start
            selected = tuple(dict.fromkeys([*selection.selected, *sorted(self.households.locked)]))
            return _Attempt(replace(selection, selected=selected), seconds)

        return self.cache.get(("select", self.households.digest, self.seed, selector, fold), attempt)

    def predictions(self, selected: Collection[str], fold: int) -> Ints:
        key = ("score", self.households.digest, self.seed, frozenset(selected), fold)
        return self.cache.get(key, partial(fold_predictions, self.households, selected, fold, self.seed))

    def select_and_score(self, selector: Selector, fold: int | None) -> _Attempt:
        attempt = self.select(selector, fold)
        if fold is not None:
            shorter = [attempt.selection.order[:length] for length in self.lengths(selector)]
            for selected in (attempt.selection.selected, self.households.names, *shorter):
                self.predictions(selected, fold)
        return attempt

    def lengths(self, selector: Selector) -> list[int]:
        return [] if selector.votes else lengths_to_try(self.households)

    def score(self, by_fold: Sequence[Collection[str]]) -> Score:
        folds = [self.predictions(selected, fold) for fold, selected in enumerate(by_fold)]
        return Score(folds, self.households.classes)


def selected_by(selector: Selector, households: Households, seed: int, cache: Cache) -> tuple[str, ...]:
    """One method's answer, shared with any comparison that has it."""
    return _Work(households, seed, cache).select(selector, None).selection.selected


class ComparisonRun:
    """A comparison under way. It starts at once and goes on in the background, until `batch` is stopped.

    Every method's own answer comes first, and the folds that score them follow.
    """

    def __init__(self, households: Households, selectors: Sequence[Selector], seed: int, cache: Cache) -> None:
        self._work, self._selectors = _Work(households, seed, cache), selectors
        runs = [*((one, None) for one in selectors), *((one, fold) for one in selectors for fold in range(FOLDS))]
        self.batch = Batch({run: partial(self._work.select_and_score, *run) for run in runs})

    def result(self, progress: Progress | None = None) -> Comparison:
        self.batch.wait(progress)
        return self.so_far()

    def wait_for_news(self, shown: Comparison, progress: Progress | None = None) -> None:
        """Return once a method that was running in `shown` has its answer, its score or an error.

        After the first answer, news is gathered for a while, since drawing each piece would slow the run.
        """
        awaited = [
            [(method.selector, fold) for fold in (range(FOLDS) if method.selection else [None])]
            for method in shown.everyone
            if method.running
        ]
        due = time.monotonic() + _NEWS_SECONDS * bool(shown.selections)

        def is_news() -> bool:
            return time.monotonic() >= due and any(self.batch.outcomes.keys() >= set(runs) for runs in awaited)

        self.batch.wait(progress, is_news)

    def so_far(self) -> Comparison:
        stopped, outcomes, work, households = self.batch.stopped, self.batch.outcomes, self._work, self._work.households
        results = [self._method(selector, outcomes, stopped) for selector in self._selectors]
        methods = {result.selector.name: result for result in results if result.selector.votes}
        voters, baselines = [method for method in methods.values() if method.selection], {}
        if voters and all(method.score for method in voters) and not any(one.running for one in methods.values()):
            in_folds = zip(*(method.in_folds for method in voters), strict=True)
            baselines[CONSENSUS] = work.score([consensus_of(chosen) for chosen in in_folds])
        if any(result.score for result in results):
            baselines |= {ALL_QUESTIONS: work.score([households.names] * FOLDS), MAJORITY: work.score([()] * FOLDS)}
        shortest = next((result for result in results if not result.selector.votes), None)
        return Comparison(households, methods, shortest, baselines)

    def _method(self, selector: Selector, outcomes: _Outcomes, stopped: bool) -> MethodResult:
        runs = [outcomes.get((selector, fold)) for fold in (None, *range(FOLDS))]
        if error := next((run for run in runs if isinstance(run, Exception)), None):
            return MethodResult(selector, error=_reason(error))
        attempts = [run for run in runs if isinstance(run, _Attempt)]
        selection = attempts[0].selection if runs[0] else None
        if len(attempts) < len(runs):
            return MethodResult(selector, selection, error=STOPPED if stopped else None)
        work, folds = self._work, [attempt.selection for attempt in attempts[1:]]
        in_folds = tuple(one.selected for one in folds)
        return MethodResult(
            selector,
            selection,
            in_folds,
            work.score(in_folds),
            stability(in_folds, set(work.households.names) - work.households.locked),
            sum(attempt.seconds for attempt in attempts),
            {length: work.score([one.order[:length] for one in folds]) for length in work.lengths(selector)},
        )


class AcrossProfilesRun:
    """Every selector on all households, once for each way of making profiles."""

    def __init__(
        self,
        views: Mapping[str, Households],
        skipped: Sequence[Finding],
        selectors: Sequence[Selector],
        seed: int,
        cache: Cache,
    ) -> None:
        self._titles = {one.name: one.title for view in views.values() for one in view.questions}
        self._keys = [(source, selector) for source in views for selector in selectors if selector.votes]
        self._skipped = skipped
        self.batch = Batch({key: partial(_Work(views[key[0]], seed, cache).select, key[1], None) for key in self._keys})

    def result(self, progress: Progress | None = None) -> AcrossProfiles:
        self.batch.wait(progress)
        outcomes, findings = self.batch.outcomes, list(self._skipped)
        selections: dict[str, dict[str, tuple[str, ...]]] = {}
        for source, selector in self._keys:
            outcome = outcomes.get((source, selector))
            if isinstance(outcome, _Attempt):
                selections.setdefault(source, {})[selector.title] = outcome.selection.selected
            else:
                message = f"{selector.title} on {source}: {_reason(outcome) if outcome else STOPPED}"
                findings.append(Finding("method-failed", message, warning=True))
        return AcrossProfiles(selections, tuple(findings), self._titles)


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"Failed: {str(error) or type(error).__name__}."
