"""Score a customer file of any length, a part at a time, here or on a cluster."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import pandas as pd

from engine.batch import Progress
from engine.cluster import Workers
from engine.intake.edits import find_column
from engine.intake.evidence import FileDecisions, FileEvidence
from engine.intake.files.containers import Stored
from engine.intake.table import Table, read_in_parts
from engine.problems import Finding, counted, quoted
from engine.service.accuracy import PatternSamples, merge_samples
from engine.service.scorer import NEW, FilePlan, ScoredPart, Scorer
from engine.service.settings import ScoreOptions

_CELLS_A_PART, _MOST_ROWS_A_PART = 3_000_000, 50_000


@dataclass(frozen=True, eq=False)
class Scored:
    """`accuracy` is that of each model in each band of blanks. `counts` are of the households written."""

    counts: Counter[str]
    accuracy: pd.DataFrame
    findings: tuple[Finding, ...]

    @property
    def headline(self) -> str:
        counts = self.counts
        return (
            f"Scored {counted(counts['households'], 'household')}, {counts['surveyed']:,} of them in the survey: "
            f"{counts['flagged']:,} are out-profiled, and {counts['high_risk']:,} are at high risk of fuel poverty."
        )


type WritePart = Callable[[pd.DataFrame], None]


class CustomerFile:
    """A file that can be read more than once. Its first part is read at once, so that a bad file is refused early."""

    def __init__(self, source: Stored, options: ScoreOptions) -> None:
        self._read = partial(
            read_in_parts, source, options.encoding, _CELLS_A_PART, options.rows_a_part or _MOST_ROWS_A_PART
        )
        parts = self._read()
        first = next(parts)
        self._started: Iterator[tuple[Table, float]] | None = chain(iter([first]), parts)
        self.plan = FilePlan(decimal=options.decimal, id_column=options.id and find_column(options.id, first[0].names))

    def read_parts(self) -> Iterator[tuple[Table, float]]:
        parts = self._started or self._read()
        self._started = None
        return parts


@dataclass(eq=False)
class _Totals:
    """What one pass over the file adds up. `decisions` are those that its parts were read by."""

    counts: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    findings: dict[tuple[object, ...], Finding] = field(default_factory=dict)
    supplied: frozenset[str] = frozenset()
    answered: frozenset[str] = frozenset()
    evidence: FileEvidence = field(default_factory=FileEvidence)
    decisions: list[FileDecisions] = field(default_factory=list)
    use_samples: PatternSamples = field(default_factory=dict)
    hardship_samples: PatternSamples = field(default_factory=dict)

    def add_part(self, part: ScoredPart, decisions: FileDecisions) -> None:
        table = part.table
        self.counts.update(
            households=len(table),
            surveyed=int((table["basis"] != NEW).sum()),
            flagged=int(table["flagged"].sum()),
            high_risk=int((table["risk"] == "high").sum()),
            no_expected_use=int(table["expected"].isna().sum()),
            no_risk=int(table["risk"].isna().sum()),
        )
        self.unseen += part.unseen
        for finding in part.findings:
            self.findings.setdefault((finding.code, finding.columns), finding)
        self.supplied |= part.supplied
        self.answered |= part.answered
        self.evidence += part.evidence
        if decisions not in self.decisions:
            self.decisions.append(decisions)
        self.use_samples = merge_samples(self.use_samples, part.use_samples)
        self.hardship_samples = merge_samples(self.hardship_samples, part.hardship_samples)


class _DiscardOutputError(Exception):
    """Leaves the output's context by an exception, so that the file does not appear."""


def score_file(
    get_scorer: Callable[[], Scorer],
    remote_score: Callable[[Table, FilePlan], ScoredPart] | None,
    customers: CustomerFile,
    open_output: Callable[[], AbstractContextManager[WritePart]],
    workers: Workers,
    progress: Progress,
) -> Scored:
    """`remote_score` stands in for `Scorer.score` on a cluster. The models are fitted once the output is writable.

    Each part is first read by its own evidence, which saves a pass over most files. If the whole file's evidence
    decides otherwise for any part, the output is discarded and the file is scored again by those decisions. There are
    at most three passes: the number formats are final after the first, and so the id evidence after the second.
    """
    plan = customers.plan
    while True:
        with suppress(_DiscardOutputError), open_output() as write:
            scorer = get_scorer()
            totals = _Totals()
            for part, share in _score_parts(remote_score or scorer.score, customers, plan, workers):
                write(part.table)
                totals.add_part(part, plan.decisions or scorer.decide(part.evidence, plan))
                progress(share)
            plan = replace(plan, decisions=(decisions := scorer.decide(totals.evidence, plan)))
            if not all(used.agree_with(decisions) for used in totals.decisions):
                raise _DiscardOutputError
            return _summarize(scorer, totals)


def _score_parts(
    score: Callable[[Table, FilePlan], ScoredPart], customers: CustomerFile, plan: FilePlan, workers: Workers
) -> Iterator[tuple[ScoredPart, float]]:
    """Yield each part's scores in order, with the share of the file that has been read."""
    shares = list[float]()

    def read_tables() -> Iterator[Table]:
        for table, share in customers.read_parts():
            shares.append(share)
            yield table

    for index, part in enumerate(workers.map(partial(score, plan=plan), read_tables())):  # type: ignore[call-arg]
        yield part, shares[index]


def _summarize(scorer: Scorer, totals: _Totals) -> Scored:
    counts = totals.counts
    if not counts["surveyed"]:
        scorer.check_columns(totals.supplied)
    findings = [_in_all(finding, totals.unseen) for finding in totals.findings.values()]
    if counts["surveyed"] < counts["households"]:
        findings += scorer.find_lacking_support(totals.answered)
    accuracy = scorer.measure_accuracy(totals.use_samples, totals.hardship_samples)
    return Scored(counts, accuracy, (*findings, *_gaps(counts)))


def _in_all(finding: Finding, unseen: Counter[str]) -> Finding:
    """A part's finding counts only that part's rows."""
    if finding.code != "unseen-answer":
        return finding
    (name,), first = finding.columns, f"first {quoted(finding.value or '')} in row {finding.row:,}"
    rows = counted(unseen[name], "row")
    return replace(finding, message=f"{name} has an answer not seen before in {rows}, {first}; it is left out there.")


def _gaps(counts: Counter[str]) -> Iterator[Finding]:
    for key, what in (("no_expected_use", "expected use"), ("no_risk", "risk band")):
        if counts[key]:
            message = f"No {what} for {counted(counts[key], 'household')}, whose answers are too few to go by."
            yield Finding(key.replace("_", "-"), message, warning=True)
