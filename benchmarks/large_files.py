"""The command line's time and peak memory on files near the stated limits."""

import tempfile
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from .common import CALIB, binary, multiclass, print_header, print_row, seconds
from .processes import run

COMMANDS = (
    "evaluate long.csv",
    "fit long.csv --precision 0.95 -o long.json",
    "apply long.json long.csv -o out.csv",
    "apply long.json long.parquet -o out.parquet",
    "apply long.json long.parquet -o out.parquet --no-check",
    "check long.json long.csv",
    "evaluate wide.csv",
    "fit wide.csv --method temperature -o wide.json",
    "apply wide.json wide.csv -o out.csv",
    "apply wide.json wide.parquet -o out.parquet",
    "apply wide.json wide.parquet -o out.parquet --no-check",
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
            taken, peak = run([*CALIB, *command.split()], folder)
            print_row(f"`calib {command}`", seconds(taken), f"{peak:.0f} MB")


if __name__ == "__main__":
    main()
