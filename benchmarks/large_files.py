"""The command line's time and peak memory on files near the stated limits."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from .common import binary, multiclass, print_header, print_row, seconds
from .memory import peak_memory

CALIB = (sys.executable, "-c", "from calib_core.cli import main; main()")
COMMANDS = (
    "evaluate long.csv",
    "fit long.csv --precision 0.95 -o long.json",
    "apply long.json long.csv -o out.csv",
    "apply long.json long.parquet -o out.parquet",
    "evaluate wide.csv",
    "fit wide.csv --method temperature -o wide.json",
    "apply wide.json wide.csv -o out.csv",
    "apply wide.json wide.parquet -o out.parquet",
)


def write(folder: Path, name: str, table: pa.Table) -> None:
    csv.write_csv(table, folder / f"{name}.csv")
    parquet.write_table(table, folder / f"{name}.parquet")
    megabytes = (folder / f"{name}.csv").stat().st_size / 1e6
    print(f"{name}: {len(table):,} rows, {table.num_columns:,} columns, {megabytes:.0f} MB as CSV")


def write_files(folder: Path) -> None:
    scores, labels = binary(20_000_000)
    write(folder, "long", pa.table({"label": labels, "score": scores}))
    logits, labels = multiclass(50_000, 1000)
    columns = {f"logit_{index}": column for index, column in enumerate(logits.T)}
    write(folder, "wide", pa.table({"label": labels, **columns}))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        print_header("Command", "Time", "Peak memory")
        for command in COMMANDS:
            start = time.perf_counter()
            process = subprocess.Popen(
                [*CALIB, *command.split()], cwd=folder, stdout=subprocess.DEVNULL
            )
            with peak_memory(process) as samples:
                if process.wait():
                    sys.exit(f"calib {command} failed")
            taken = seconds(time.perf_counter() - start)
            print_row(f"`calib {command}`", taken, f"{max(samples):.0f} MB")


if __name__ == "__main__":
    main()
