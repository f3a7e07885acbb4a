"""Print the tables of docs/benchmarks.md. Name some of the parts to run only those."""

import sys
from importlib import import_module

PARTS = [
    "selection",
    "fitness",
    "mic",
    "truth",
    "drivers",
    "profiles",
    "files",
    "journeys",
    "scoring",
    "outprofiled",
    "recommender",
    "poverty",
    "forecast",
]

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    for name in sys.argv[1:] or PARTS:
        import_module(f"benchmarks.{name}").run()
