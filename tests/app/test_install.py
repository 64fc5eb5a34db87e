"""Installed elsewhere, `calib` opens the same app."""

import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

import calib_core as cc

from . import driver

pytestmark = pytest.mark.install


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def installed(source, folder):
    requirement = f"git+{driver.ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", folder, driver.ROOT)
        (requirement,) = folder.glob("*.whl")
    run(sys.executable, "-m", "venv", folder / "env")
    run(folder / "env/bin/python", "-m", "pip", "install", "--no-compile", requirement)
    return folder / "env/bin/calib"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_calib_opens_the_same_app(source, browser, tmp_path):
    with driver.server([installed(source, tmp_path)], cwd=tmp_path) as (address, process):
        opened = driver.Tab(browser, address)
        expect(opened.headline).to_contain_text("over-confident")
        opened.go("Export")
        assert cc.load(opened.download("Calibrator (JSON)", tmp_path)).kind == "multiclass"
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        opened.close()
