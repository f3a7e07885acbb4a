"""A report as one HTML file that needs no network, or as a workbook of its tables."""

import platform
from collections.abc import Iterator, Mapping
from datetime import date
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import jinja2
import pandas as pd

from engine.export.report.content import Report
from engine.export.tables import cell_text, excel_bytes, heading

_LIBRARIES = ("wattlens", "numpy", "pandas", "scipy", "scikit-learn", "numba", "xgboost", "xgboost-cpu")
_MAX_HOUSEHOLD_ROWS = 500
# The household tables that the HTML shows, and their columns. The workbook has every table in full.
_LIST_NAMES = ("Flagged households", "Contact list")
_LIST_COLUMNS = ("group", "rank", "id", "direction", "mark", "reasons")


def report_html(report: Report) -> bytes:
    from plotly.offline import get_plotlyjs

    template = jinja2.Environment(autoescape=True).from_string(
        Path(__file__).with_name("report.html").read_text("utf-8")
    )
    return template.render(
        report=report,
        today=date.today(),
        plotly=get_plotlyjs(),
        settings=_settings(report),
        versions=_versions(),
        lists={name: table.filter(_LIST_COLUMNS) for name, table in report.households.items() if name in _LIST_NAMES},
        max_household_rows=_MAX_HOUSEHOLD_ROWS,
        heading=heading,
        cell=cell_text,
    ).encode()


def report_workbook(report: Report) -> bytes:
    findings = pd.DataFrame([(one.title, one.finding) for one in report.sections], columns=["analysis", "finding"])
    notes = pd.DataFrame([(one.message, one.warning) for one in report.notes], columns=["note", "to check"])
    return excel_bytes(
        {
            "Findings": findings,
            **{name: table for one in report.sections for name, table in one.tables.items()},
            **report.households,
            **({} if report.columns is None else {"Columns": report.columns}),
            "Data notes": notes,
            "Report text": _build_text_table(report),
            "Settings": _settings(report),
            "Versions": _versions(),
        }
    )


def _build_text_table(report: Report) -> pd.DataFrame:
    """Every sentence of the HTML that no other sheet has."""
    rows = [("Report", "source", sentence) for sentence in report.about]
    rows.append(("Report", "privacy", report.privacy))
    rows += [(title, "not covered", reason) for title, reason in report.left_out.items()]
    for section in report.sections:
        rows += [(section.title, "result", sentence) for sentence in section.sentences if sentence]
        rows += [(section.title, "left out", sentence) for sentence in section.omissions]
        rows.append((section.title, "method", section.method))
    return pd.DataFrame(rows, columns=["analysis", "kind", "text"])


def _settings(report: Report) -> pd.DataFrame:
    def flat(name: str, value: object) -> Iterator[tuple[str, str]]:
        if isinstance(value, Mapping):
            for key, inner in value.items():
                yield from flat(f"{name}: {key}" if name else str(key), inner)
        elif value is not None and value != []:
            yield (
                name.replace("_settings", "").replace("_", " "),
                ", ".join(map(str, value)) if isinstance(value, list) else str(value),
            )

    return pd.DataFrame(flat("", report.settings), columns=["setting", "value"])


def _versions() -> pd.DataFrame:
    rows = [("Python", platform.python_version())]
    for name in _LIBRARIES:
        try:
            rows.append((name, version(name)))
        except PackageNotFoundError:
            continue
    return pd.DataFrame(rows, columns=["software", "version"])
