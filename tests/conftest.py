import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public predictions, which is not part of this project."""
    folder = os.environ.get("CALIB_REAL_DATA")
    if not folder:
        pytest.skip("CALIB_REAL_DATA does not name the folder of public predictions")
    return Path(folder)


def pytest_sessionfinish(session):
    """With CALIB_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CALIB_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
