"""`calib apply` beside the lines that a user would write, and a check's memory for many classes."""

import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import calib_core as cc

from .common import CALIB, binary, print_header, print_row, seconds
from .processes import run

RUNS = 7
SCRIPT = """
import numpy as np
import pandas as pd

frame = pd.read_parquet("rows.parquet")
log_odds = np.log(frame["score"] / (1 - frame["score"]))
frame["calibrated"] = 1 / (1 + np.exp(-(0.5 * log_odds - 0.25)))
frame["decision"] = frame["calibrated"] >= 0.8
frame.to_parquet("theirs.parquet")
"""


def apply_beside_pandas(folder: Path) -> None:
    scores, labels = binary(5_000_000)
    frame = pd.DataFrame({"label": labels, "score": scores})
    frame.to_parquet(folder / "rows.parquet")
    cc.fit(cc.read_predictions(frame[:50_000]), "platt", precision=0.9).save(folder / "c.json")

    ours = [*CALIB, "apply", "c.json", "rows.parquet", "-o", "ours.parquet"]
    theirs = [sys.executable, "-c", SCRIPT]
    runs = [(run(ours, str(folder)), run(theirs, str(folder))) for _ in range(RUNS)]
    (own_time, own_peak), (other_time, other_peak) = np.median(runs, axis=0)
    print_header("Command", "Ours", "pandas: read, one formula, write", "Our time over its")
    print_row(
        "`calib apply` with its check, 5M rows of Parquet",
        f"{seconds(own_time)}, {own_peak:.0f} MB",
        f"{seconds(other_time)}, {other_peak:.0f} MB",
        f"{own_time / other_time:.2f}",
    )


def top_label_rows(rows: int, classes: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    confidence, predicted = random.uniform(0.5, 1, rows), random.integers(classes, size=rows)
    labels = np.where(random.random(rows) < confidence, predicted, (predicted + 1) % classes)
    return pd.DataFrame({"label": labels, "predicted": predicted, "confidence": confidence})


def check_many_classes(folder: Path) -> None:
    print_header("`calib check`, a cut per class, 200,000 top-label rows", "Time", "Memory")
    for classes in (1000, 3000):
        data = cc.read_predictions(top_label_rows(200_000, classes, seed=0))
        cc.fit(data, "platt", precision=0.7, each_class=True).save(folder / "c.json")
        top_label_rows(200_000, classes, seed=1).to_csv(folder / "rows.csv", index=False)
        runs = [run([*CALIB, "check", "c.json", "rows.csv"], str(folder)) for _ in range(3)]
        taken, peak = map(median, zip(*runs, strict=True))
        print_row(f"{classes:,} classes", seconds(taken), f"{peak:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        apply_beside_pandas(Path(folder))
        check_many_classes(Path(folder))


if __name__ == "__main__":
    main()
