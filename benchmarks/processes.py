"""Whole processes side by side: the command against the script that a user would write."""

import compileall
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pyarrow as pa
from pyarrow import csv

import calib_core

from .common import CALIB, binary, print_header, print_row, seconds
from .memory import peak_memory

RUNS = 5
SCRIPT = """
import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

frame = pd.read_csv("rows.csv")
y, p = frame["label"], frame["score"]
print(calibration_curve(y, p, n_bins=15), roc_auc_score(y, p))
print(log_loss(y, p), brier_score_loss(y, p))
"""
FIT_SCRIPT = """
import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

frame = pd.read_csv("rows.csv")
y, p, half = frame["label"].to_numpy(), frame["score"].to_numpy(), len(frame) // 2
log_odds = np.log(p / (1 - p))[:, None]
platt = LogisticRegression().fit(log_odds[:half], y[:half])
isotonic = IsotonicRegression(out_of_bounds="clip").fit(p[:half], y[:half])
print(precision_recall_curve(y[half:], platt.predict_proba(log_odds[half:])[:, 1]))
"""
PAIRS = {
    (
        "fit rows.csv --precision 0.9 -o c.json",
        "pandas, and scikit-learn's logistic and isotonic fits and precision-recall curve",
    ): FIT_SCRIPT,
    ("evaluate rows.csv", "pandas, and scikit-learn's curve, AUC, log loss and Brier"): SCRIPT,
    ("--help", "`import pandas`"): "import pandas",
}


def run(command: list[str], folder: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    with peak_memory(process) as samples:
        if process.wait():
            sys.exit(f"{command[3:]} failed")
    return time.perf_counter() - start, max(samples)


def main() -> None:
    compileall.compile_dir(Path(calib_core.__file__).parent, quiet=1)  # as pip does on installing
    print_header("Command", "Beside", "Ours", "Theirs", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        scores, labels = binary(5_000_000)
        csv.write_csv(pa.table({"label": labels, "score": scores}), Path(folder, "rows.csv"))
        for (line, beside), script in PAIRS.items():
            commands = [*CALIB, *line.split()], [sys.executable, "-c", script]
            runs = [[run(command, folder) for command in commands] for _ in range(RUNS)]
            sides = [
                [median(each) for each in zip(*side, strict=True)]
                for side in zip(*runs, strict=True)
            ]
            cells = (f"{seconds(taken)}, {peak:.0f} MB" for taken, peak in sides)
            print_row(f"`calib {line}`", beside, *cells, f"{sides[1][0] / sides[0][0]:.1f}x")


if __name__ == "__main__":
    main()
