"""What 500 labels buy on real models, and what planning costs on a huge pool."""

import os
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from tests.labelling.simulation import real_populations, runs

from .common import CALIB, binary, print_header, print_row, seconds
from .processes import run

RUNS = 400
POOL_ROWS = 20_000_000


def recall_on_real_models(folder: Path) -> None:
    print_header("Model", "Target", "Threshold found", "Missed", "Mean recall")
    for name, population in real_populations(folder).items():
        means = runs(population, RUNS).mean()
        shares = population.target, means["has_threshold"], means["missed"]
        print_row(name, *(f"{share:.1%}" for share in shares), f"{means['recall']:.3f}")


def planning_beside_evaluate() -> None:
    print_header(f"{POOL_ROWS:,} rows of Parquet", "Time", "Memory")
    with tempfile.TemporaryDirectory() as folder:

        def measure(line: str) -> None:
            taken, peak = run([*CALIB, *line.split()], folder)
            print_row(f"`calib {line}`", seconds(taken), f"{peak:.0f} MB")

        scores, labels = binary(POOL_ROWS)
        parquet.write_table(pa.table({"label": labels, "score": scores}), f"{folder}/rows.parquet")
        parquet.write_table(pa.table({"score": scores}), f"{folder}/pool.parquet")
        measure("evaluate rows.parquet")
        measure("plan pool.parquet --precision 0.9")
        for number in (1, 2, 3):
            path = Path(folder, f"sheet-{number}.csv")
            sheet = pd.read_csv(path)
            sheet.assign(label=labels[sheet["row"] - 1]).to_csv(path, index=False)
            measure(f"plan pool.parquet {path.name} -o calibrator.json")


if __name__ == "__main__":
    planning_beside_evaluate()
    if real_data := os.environ.get("CALIB_REAL_DATA"):
        recall_on_real_models(Path(real_data))
