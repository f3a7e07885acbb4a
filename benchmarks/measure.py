"""Time a case in a fresh process, so that its peak memory is its own."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median

# A case prepares its input and returns the work to time. The work returns a remark, or a function that makes one.
type Work = Callable[[], str | Callable[[], str]]
type Case = Callable[[], Work]
RECS_2015, RECS_2020 = "recs2015/recs2015_joined.csv.gz", "recs2020/recs2020_joined.csv.gz"
WATTLENS = Path(sys.executable).with_name("wattlens")
APPLIANCES = "appliances/energydata_complete.csv.zip"


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    remark: str

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB{self.remark and '; '}{self.remark}"


def real(name: str) -> Path:
    path = Path(os.environ.get("WATTLENS_DATA", "")) / name
    if not path.is_file():
        raise SystemExit(f"The benchmarks need {name} in the folder that WATTLENS_DATA names.")
    return path


def measure(case: Case) -> Measured:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_run, case).result()


def command(*arguments: object) -> Measured:
    """GNU time reports the command's own peak, where a child of this process would inherit ours."""
    timed = ["time", "--format", "%e %M", str(WATTLENS), *map(str, arguments)]
    seconds, peak_kb = subprocess.run(timed, check=True, capture_output=True, text=True).stderr.split()[-2:]
    return Measured(float(seconds), int(peak_kb) / 1024, "")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def peak_mb(process: int | str = "self") -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def ratio(theirs: float, ours: float) -> str:
    return f"{float(f'{theirs / ours:.3g}'):,g}×"


def beside(task: str, ours: Case, peer_name: str, peer: Case) -> None:
    mine, theirs = measure(ours), measure(peer)
    row(task, mine, f"{peer_name}: {theirs}", ratio(theirs.seconds, mine.seconds))


def _run(case: Case) -> Measured:
    """Work of under three seconds is warmed up and then run three times, for the median."""
    work, times = case(), list[float]()
    while len(times) < 4 and not (times and times[0] > 3):
        start = time.perf_counter()
        remark = work()
        times.append(time.perf_counter() - start)
    from joblib.externals.loky import get_reusable_executor

    # A peer's idle workers would keep this process alive for minutes.
    get_reusable_executor().shutdown(kill_workers=True)
    return Measured(median(times[1:] or times), peak_mb(), remark if isinstance(remark, str) else remark())
