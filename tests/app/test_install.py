"""Installed outside the checkout, the package does the whole job, at both ends of its bounds."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import calib_core as cc

from . import driver

pytestmark = pytest.mark.install


def run(*command, cwd):
    """Without PYTHONPATH, which could lead back to the checkout."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--outdir", folder, driver.ROOT, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    return {"wheel": wheel, "git": f"git+{driver.ROOT.as_uri()}"}


@pytest.fixture(scope="module", params=["lowest", "newest"])
def environment(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    lowest = run(sys.executable, driver.ROOT / ".ci/lowest_versions.py", cwd=folder)
    (folder / "constraints.txt").write_text(lowest if request.param == "lowest" else "")
    return folder


@pytest.fixture(params=["wheel", "git"])
def calib(request, environment, sources):
    """The command, freshly installed. Both sources share an environment's other packages."""
    pip = partial(run, environment / "env/bin/python", "-m", "pip", cwd=environment)
    pip("uninstall", "--yes", "calib-dashboard")
    pip("install", "--no-compile", "--constraint", "constraints.txt", sources[request.param])
    return environment / "env/bin/calib"


def do_the_whole_job(calib, folder):
    random = np.random.default_rng(0)
    scores = random.random(4000)
    rows = pd.DataFrame({"label": (random.random(4000) < scores**2).astype(int), "score": scores})
    rows[:2000].to_csv(folder / "fit.csv", index=False)
    rows[2000:].to_parquet(folder / "new.parquet", index=False)
    rows[["score"]].to_csv(folder / "pool.csv", index=False)

    def command(line):
        return run(calib, *line.split(), cwd=folder)

    command("evaluate fit.csv")
    command("compare fit.csv --report report.html")
    command("fit fit.csv --precision 0.7 -o calibrator.json")
    command("apply calibrator.json new.parquet -o calibrated.csv")
    command("check calibrator.json new.parquet")
    for target in ("python", "sql", "onnx"):
        command(f"export calibrator.json --to {target} -o exported.{target}")
    command("plan pool.csv --precision 0.7")

    expected = cc.load(folder / "calibrator.json").predict_proba(scores[2000:])
    assert np.allclose(pd.read_csv(folder / "calibrated.csv")["calibrated"], expected)
    assert "plotly" in (folder / "report.html").read_text()
    assert pd.read_csv(folder / "sheet-1.csv")["label"].isna().all()


def test_the_whole_job_on_the_command_line_and_in_the_app(calib, browser, tmp_path, monkeypatch):
    do_the_whole_job(calib, tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with driver.server([calib], cwd=tmp_path) as (address, process):
        tab = driver.Tab(browser, address)
        expect(tab.headline).to_contain_text("over-confident")
        tab.upload(tmp_path / "fit.csv")
        for page in ("Compare", "Thresholds", "Export"):
            tab.go(page)
            expect(tab.main).not_to_contain_text("went wrong")
        assert cc.load(tab.download("Calibrator (JSON)", tmp_path)).kind == "binary"
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        tab.close()
