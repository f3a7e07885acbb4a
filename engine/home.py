"""Where the dashboard's own files are: beside `engine` when installed, or else in the checkout."""

from pathlib import Path

_BESIDE = Path(__file__).resolve().parent.parent
HOME = _BESIDE / "wattlens" if (_BESIDE / "wattlens" / "app.py").is_file() else _BESIDE
APP = HOME / "app.py"
SAMPLE_SURVEY = HOME / "sample_data" / "synthetic_survey.csv"
SAMPLE_LOG = HOME / "sample_data" / "synthetic_log.csv"
SAMPLE_FAMILIES = HOME / "sample_data" / "synthetic_families.csv"
SAMPLE_DWELLINGS = HOME / "sample_data" / "synthetic_dwellings.csv"
SAMPLE_BILLS = HOME / "sample_data" / "synthetic_bills.csv"
# Names the study that a server shows to staff.
STUDY_VARIABLE = "WATTLENS_STUDY"
