import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

NO_REAL_DATA = "CALIB_REAL_DATA does not name the folder of public predictions"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public predictions, which is not part of this project."""
    folder = os.environ.get("CALIB_REAL_DATA")
    if not folder:
        pytest.skip(NO_REAL_DATA)
    return Path(folder)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def pytest_sessionfinish(session):
    """With CALIB_NO_SKIPS set, as in CI, only the lack of the public predictions may skip."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    reasons = [str(report.longrepr) for report in reporter.stats.get("skipped", ())]
    if os.environ.get("CALIB_NO_SKIPS") and any(NO_REAL_DATA not in why for why in reasons):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
