import pytest

from tests.support import as_bytes, monthly_bills, session_with, utility_survey


@pytest.fixture(scope="package")
def survey():
    return utility_survey()


@pytest.fixture(scope="package")
def session(survey):
    session = session_with(survey)
    session.load_readings(as_bytes(monthly_bills([*survey["id"][:40], "METER-ONLY"])))
    return session


@pytest.fixture(scope="package")
def study(session, tmp_path_factory):
    session.save(path := tmp_path_factory.mktemp("study") / "study.wattlens")
    return path
