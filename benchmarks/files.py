"""Reading each format beside the usual reader, and reading at the sizes that the limits allow."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow.parquet as pq
import pyreadstat

from benchmarks.inputs import as_csv, half_hours, more_households
from benchmarks.measure import RECS_2015, RECS_2020, Work, heading, measure, ratio, real, row
from engine import Session
from engine.intake.table import read_source

_PEERS: dict[str, Callable[[Path], object]] = {
    ".csv": partial(pd.read_csv, low_memory=False),
    ".parquet": pd.read_parquet,
    ".xlsx": partial(pd.read_excel, engine="calamine"),
    ".sav": pd.read_spss,
    ".dta": pd.read_stata,
}


def timed(read: Callable[[Path], object], path: Path) -> Work:
    return lambda: "" if read(path) is not None else "nothing"


def survey(path: Path) -> object:
    return Session().load(path)


def readings(path: Path) -> object:
    return Session().load_readings(path)


def compare(name: str, path: Path, understand: Callable[[Path], object]) -> None:
    cells, whole, peer = (measure(partial(timed, one, path)) for one in (read_source, understand, _PEERS[path.suffix]))
    row(name, cells, whole, peer, ratio(peer.seconds, cells.seconds))
    path.unlink()


def run() -> None:
    heading("File", "To checked cells", "To kinds, roles and findings", "pandas, parsing only", "Cells against pandas")
    with TemporaryDirectory() as name:
        folder, small = Path(name), pd.read_csv(real(RECS_2015))
        small.to_csv(folder / "a.csv", index=False)
        small.to_parquet(folder / "a.parquet")
        small.to_excel(folder / "a.xlsx", index=False, engine="xlsxwriter")
        pyreadstat.write_sav(small, str(folder / "a.sav"))
        pyreadstat.write_dta(small, str(folder / "a.dta"))
        for suffix in _PEERS:
            compare(f"RECS 2015, 5,686 by 56, `{suffix}`", folder / f"a{suffix}", survey)
        for households in (18_496, 184_960, 1_000_000):
            table = more_households(real(RECS_2020), households)
            compare(f"{households:,} by 162, synthetic, `.csv`", as_csv(table, folder / "b.csv"), survey)
        pq.write_table(table, folder / "b.parquet")
        del table
        compare("The same, `.parquet`", folder / "b.parquet", survey)
        for homes in (290, 2_900):
            compare(f"{homes * 17_520:,} readings, synthetic, `.csv`", half_hours(homes, folder / "c.csv"), readings)
