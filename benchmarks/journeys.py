"""Every feature through `engine`, the command line and the pages, cold and warm, on three sizes of input."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from benchmarks.measure import APPLIANCES, RECS_2015, command, heading, peak_mb, real, row
from engine.home import SAMPLE_BILLS, SAMPLE_LOG, SAMPLE_SURVEY

if TYPE_CHECKING:
    from benchmarks.pages import Visit
    from engine import Session

# With every method the report would only repeat the comparison's time.
_REPORT_METHODS = "chi2,mic"
PATIENCE_MS = 600_000


@dataclass(frozen=True)
class Inputs:
    survey: Path
    log: Path
    bills: Path
    ids: tuple[str, str]


@dataclass(frozen=True)
class Feature:
    """`words` show on its `page` once the answer is there. In `arguments`, braces name a field of `Inputs`."""

    call: Callable[[Session, Inputs], object]
    arguments: str
    page: str
    words: str
    file: str = "survey"


def _contacts(session: Session, inputs: Inputs) -> object:
    from engine import ContactSettings

    return session.contacts(ContactSettings("efficiency"))


def _report(session: Session, inputs: Inputs) -> object:
    from engine import report_html
    from engine.selection.registry import resolve

    session.methods = resolve(_REPORT_METHODS.split(","))
    return report_html(session.report())


FEATURES = {
    "Read the survey": Feature(
        lambda one, _: one.survey.overview(), "inspect {survey}", "Data", "The first households"
    ),
    "Profiles": Feature(lambda one, _: one.profiles().table, "", "Profiles", "fall into"),
    "Comparison": Feature(
        lambda one, _: one.compare(), "select {survey}", "Method comparison", "shortest questionnaire has"
    ),
    "Drivers": Feature(lambda one, _: one.drivers(), "drivers {survey}", "Drivers", "goes with"),
    "Out-profiled": Feature(lambda one, _: one.out_profiled(), "outprofiled {survey}", "Out-profiled", "use far more"),
    "Rules for a log": Feature(
        lambda one, _: one.building_recommender(), "recommend {log}", "Recommender", "this building typically", "log"
    ),
    "Forecast": Feature(
        lambda one, _: one.forecast().total(), "forecast {bills}", "Forecast", "will use about", "bills"
    ),
    "Fuel poverty": Feature(
        lambda one, _: one.portfolio().table, "risk {survey}", "Fuel poverty", "of households spend"
    ),
    "Contact list": Feature(_contacts, "contacts {survey} --purpose efficiency", "Contact list", "Contact these"),
    "Household": Feature(
        lambda one, own: one.lookup().find(own.ids[0]),
        "lookup {survey} --household {ids[0]}",
        "Household",
        "Fuel-poverty risk",
    ),
    "Report": Feature(
        _report, f"report {{survey}} --methods {_REPORT_METHODS} --out {{out}}", "Report", "The findings"
    ),
}


def _through_engine(name: str, inputs: Inputs) -> str:
    """In a new process, so the first time includes the imports and the reading."""
    start, feature = time.perf_counter(), FEATURES[name]
    from engine import Session

    session = Session()
    loaders: dict[str, Callable[[Path], object]] = {
        "survey": session.load,
        "log": session.load_log,
        "bills": session.load_readings,
    }
    loaders[feature.file](getattr(inputs, feature.file))
    feature.call(session, inputs)
    again = time.perf_counter()
    feature.call(session, inputs)
    return f"{again - start:.1f} s; {time.perf_counter() - again:.2f} s; {peak_mb():,.0f} MB"


def _first_visit(user: Visit, name: str, inputs: Inputs) -> str:
    page, feature = user.page, FEATURES[name]
    if name == "Read the survey":
        return user.upload(inputs.survey)
    second_click = {
        "Rules for a log": page.get_by_role("radio", name="A building's log"),
        "Fuel poverty": page.get_by_role("radio", name="A survey's households"),
        "Contact list": page.get_by_text("Efficiency", exact=True),
        "Report": page.get_by_role("button", name="Write the report"),
    }.get(name)
    if feature.file != "survey":
        user.open(feature.page, ".")
        if second_click:
            second_click.click()
        return user.upload(getattr(inputs, feature.file), feature.words)
    opened = user.open(feature.page, "." if second_click else feature.words)
    return user.timed(second_click.click, feature.words) if second_click else opened


def _through_pages(inputs: Inputs) -> tuple[dict[str, str], list[str]]:
    """One session goes from page to page, so a later one reuses what earlier ones fitted."""
    from benchmarks.pages import visit

    with visit(PATIENCE_MS) as user:
        page, first = user.page, {}
        for name in FEATURES:
            first[name] = _first_visit(user, name, inputs)
        again = {name: user.open(one.page, one.words) for name, one in FEATURES.items()}
        user.open("Household", "Fuel-poverty risk")
        lookups = []
        for household in [*inputs.ids] * 3:
            page.get_by_label("Household id").fill(household)
            lookups.append(user.timed(lambda: page.keyboard.press("Enter"), f"Household {household}"))
        notes = [f"first page {user.first_page}", f"a household by id {sorted(lookups)[len(lookups) // 2]}"]
        return {name: f"{first[name]}; {again[name]}" for name in FEATURES}, [
            *notes,
            f"the server's peak {peak_mb(user.server):,.0f} MB",
        ]


def run() -> None:
    from benchmarks.inputs import as_csv, longer_log, more_households, more_meters

    with TemporaryDirectory() as name:
        folder, london = Path(name), real("london/monthly_1000homes_long.csv.gz")
        sizes = {
            "The synthetic sample": Inputs(SAMPLE_SURVEY, SAMPLE_LOG, SAMPLE_BILLS, ("SYN-0700", "SYN-1500")),
            "Real files": Inputs(real(RECS_2015), real(APPLIANCES), london, ("10700", "11500")),
            "Ten times those, synthetic": Inputs(
                as_csv(more_households(real(RECS_2015), 56_860), folder / "survey.csv"),
                longer_log(real(APPLIANCES), 10, folder / "log.csv"),
                more_meters(london, 10, folder / "bills.csv"),
                ("1000700", "1001500"),
            ),
        }
        for size, inputs in sizes.items():
            pages, notes = _through_pages(inputs)
            heading(size, "`engine`: cold; again; peak", "Command", "Page: first; again")
            for title, feature in FEATURES.items():
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    engine = pool.submit(_through_engine, title, inputs).result()
                arguments = [
                    one.format(**vars(inputs), out=folder / "report.html") for one in feature.arguments.split()
                ]
                row(title, engine, command(*arguments) if arguments else "", pages[title])
            print(f"\nOn the pages: {', '.join(notes)}.")
    print(f"\n`wattlens --help`: {command('--help')}")
