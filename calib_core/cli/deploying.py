"""calib apply, export and query."""

from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from ..calibrator import load
from ..data import SCALES
from ..deploy import apply_file, exports
from ..reading import Hints
from ..util import CalibrationError, counted, write_file
from . import options

_calibrator = click.argument("calibrator_file", type=options.FILE)
_table = options.together(
    click.option("--dialect", default="duckdb", help=f"One of {', '.join(exports.DIALECTS)}."),
    click.option("--table", default="predictions", help="The table that the SQL reads."),
)


@click.command()
@_calibrator
@click.argument("file", type=options.FILE)
@options.scores
@options.predicted
@click.option("-o", "--output", type=options.FILE, required=True, help="A .csv or .parquet file.")
def apply(
    calibrator_file: Path, file: Path, scores: list[str] | None, predicted: str | None, output: Path
) -> None:
    """Add calibrated probabilities, and decisions, to every row of FILE."""
    options.keep_inputs(output, calibrator_file, file)
    calibrator = load(calibrator_file)
    with tqdm(total=1, disable=None, leave=False, bar_format="{l_bar}{bar}| {remaining}") as bar:
        applied = apply_file(
            calibrator,
            file,
            output,
            Hints().changed(scores=scores, predicted=predicted),
            progress=lambda share: bar.update(share - bar.n),
        )
    options.say(f'Wrote {counted(applied.rows)} to "{output}". {applied.summary}')
    options.say_notes(applied.notes)


@click.command()
@_calibrator
@click.option("--to", type=click.Choice(exports.TARGETS), required=True)
@_table
@options.scores
@click.option("-o", "--output", type=options.FILE, help="By default, standard output.")
def export(
    calibrator_file: Path,
    to: str,
    dialect: str,
    table: str,
    scores: list[str] | None,
    output: Path | None,
) -> None:
    """Write a calibrator as a Python module, a SQL query or an ONNX model."""
    options.keep_inputs(output, calibrator_file)
    exported = exports.export(
        load(calibrator_file), to, dialect=dialect, table=table, columns=scores
    )
    if output:
        write_file(output, exported)
    elif isinstance(exported, bytes):
        raise CalibrationError("An ONNX model is binary. Name a file for it with -o.")
    else:
        click.echo(exported.encode(), nl=False)


@click.command()
@_table
@click.option("--score", default="score", help="The score column.")
@click.option("--label", default="label", help="The column of true labels.")
@options.predicted
@click.option("--scale", type=click.Choice(SCALES), default="probability")
@click.option("--sample", type=int, help="For multiclass tables: sample this many rows instead.")
def query(dialect: str, table: str, sample: int | None, **columns: Any) -> None:
    """Print SQL that shrinks a huge table of predictions to a small file."""
    if sample is None:
        sql = exports.summary_query(dialect=dialect, table=table, **columns)
    else:
        sql = exports.sample_query(dialect=dialect, table=table, rows=sample)
    click.echo(sql.encode(), nl=False)
