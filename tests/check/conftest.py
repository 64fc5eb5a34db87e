import pytest
from click.testing import CliRunner

import calib_core as cc
from calib_core.cli import main

from .. import made


@pytest.fixture(scope="package")
def calibrator():
    return cc.fit(cc.read_predictions(made.binary_frame(8000)), "platt", precision=0.85)


@pytest.fixture
def calib(calibrator, tmp_path, monkeypatch):
    """Runs a command line in a folder with c.json, and with the frame as new.csv."""
    monkeypatch.chdir(tmp_path)
    calibrator.save("c.json")

    def run(line, frame, status):
        frame.to_csv("new.csv", index=False)
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
