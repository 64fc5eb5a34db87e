"""Each command's flags. Its work is `run` in the module of its name, imported only when it runs."""

import atexit
import gc
import signal
import sys
import traceback
from importlib import import_module
from typing import Any

import click

from ..util import CalibrationError
from . import flags
from .flags import FILE, option
from .plan_flags import PLAN
from .printing import drop_stream, say

BAD_INPUT, OUR_FAULT, INTERRUPTED = 2, 70, 130


def _stop_signals() -> list[signal.Signals]:
    """The signals that end a command, as far as this system has them and nohup has left them."""
    known = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]
    return [each for each in known if signal.getsignal(each) is not signal.SIG_IGN]


def _exit_on_signal(number: int, frame: object) -> None:
    """Leave by an exception, so that no half-written file of users' rows stays behind."""
    sys.exit(128 + number)


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the flags under their headings."""
        by_heading: dict[str, list[tuple[str, str]]] = {name: [] for name in flags.HEADINGS}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                by_heading[getattr(param, "heading", "Options")].append(record)
        for heading, records in by_heading.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def _command(name: str, help: str, *params: click.Parameter, **more: Any) -> click.Command:
    def run(**given: Any) -> None:
        atexit.register(gc.freeze)  # Python's last search for garbage takes a quarter of a second
        import_module(f"{__package__}.{name}").run(given)

    return _Command(name, callback=run, params=list(params), help=help, **more)


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no command, or with Streamlit's flags alone, open the dashboard."""
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["app", *args]
        try:
            return super().parse_args(ctx, args)
        except BrokenPipeError:  # while printing the help
            drop_stream(sys.stdout)
            sys.exit(0)

    def invoke(self, ctx: click.Context) -> Any:
        """Status 1 means that a check failed, so nothing else may end with it."""
        earlier = {number: signal.signal(number, _exit_on_signal) for number in _stop_signals()}
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except BrokenPipeError:
            drop_stream(sys.stdout)
            sys.exit(0)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except CalibrationError as error:
            say(error.note.after("Error: "), to_stderr=True)
        except MemoryError:
            advice = "Use a sample of the rows, or a summary from calib query."
            say(f"Error: Out of memory. {advice}", to_stderr=True)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            found = f"{error!r} in {place.name}, line {place.lineno}"
            say(f"Error: A fault of ours, not of your input: {found}. Please report it.", True)
            sys.exit(OUR_FAULT)
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
        sys.exit(BAD_INPUT)


_CALIBRATOR = click.Argument(["calibrator_file"], type=FILE)
_TABLE = [
    option("--dialect", default="duckdb", help="duckdb, postgresql or spark."),
    option("--table", default="predictions", help="The table that the SQL reads."),
]

_COMMANDS = [
    _command(
        "app",
        "Open the dashboard. Flags go to Streamlit, as in --server.port 8600.",
        click.Argument(["streamlit_flags"], nargs=-1, type=click.UNPROCESSED),
        context_settings={"ignore_unknown_options": True},
    ),
    _command(
        "evaluate",
        "Say how FILE was read, and how well it is calibrated.",
        *flags.DATA,
        *flags.BINS,
        option("--by", help="Also break the figures down by these columns, with commas."),
        flags.PERIOD,
        flags.JSON,
        option("--max-ece", type=click.FloatRange(0, 1), help="Exit with status 1 above this ECE."),
    ),
    _command(
        "compare",
        "Compare methods on held-out rows of FILE, and recommend one.",
        *flags.DATA,
        flags.METHODS,
        flags.BY,
        *flags.GOAL,
        *flags.TEST_FILE,
        *flags.SPLIT,
        *flags.BINS,
        option("--learning-curve", is_flag=True, help="Also say whether more labels would help."),
        option("--report", "report_file", type=FILE, help="Write an offline HTML report."),
        flags.JSON,
    ),
    _command(
        "models",
        "Say which of the models in FILES to ship, each after its best calibration.",
        click.Argument(["files"], nargs=-1, required=True, type=FILE),
        *(*flags.reading(), flags.BASE_RATE, flags.METHODS),
        *(*flags.SPLIT, *flags.BINS, *flags.TARGET, flags.JSON),
    ),
    _command(
        "fit",
        "Fit a calibrator on FILE, with a policy if a goal is given, and save it.\n\n"
        "Every row is used to fit, unless a goal, --test or --test-size holds some out.",
        *flags.DATA,
        option("-o", "--output", type=FILE, required=True, help="The calibrator file."),
        option(
            "--method", default="auto", help="A method's name, or auto for the recommended one."
        ),
        flags.METHODS,
        flags.BY,
        option("--histogram-bins", type=int, help="The bins that histogram fits with."),
        option("--histogram-binning", help="width or mass."),
        *(*flags.GOAL, *flags.TEST_FILE, *flags.SPLIT, *flags.BINS),
        option("--counted-rows", type=FILE, help="Write the rows that the policy counted, as CSV."),
    ),
    _command("plan", *PLAN),
    _command(
        "apply",
        "Add calibrated probabilities, and decisions, to every row of FILE.",
        *(_CALIBRATOR, click.Argument(["file"], type=FILE), *flags.reading()),
        option("-o", "--output", type=FILE, required=True, help="A .csv or .parquet file."),
        option("--check/--no-check", default=True, help="Also say what calib check would."),
        option("--by", help="Also check each segment of these columns.", **flags.LIST),
        flags.PERIOD,
    ),
    _command(
        "check",
        "Say whether a calibrator still holds on FILE, which may have labels or not.\n\n"
        "The exit status is 1 only if it is broken.",
        *(_CALIBRATOR, *flags.DATA),
        option("--tolerance", default=0.25, help="How far the true odds may be off, as a share."),
        option("--by", help="Also judge each segment of these columns.", **flags.LIST),
        flags.PERIOD,
        option(
            "--fail-on", help="What counts as broken: promise, calibration, shift.", **flags.LIST
        ),
        option("--fail-on-shift", is_flag=True, help="Count shifted scores as broken."),
        flags.JSON,
    ),
    _command(
        "export",
        "Write a calibrator as a Python module, a SQL query or an ONNX model.",
        _CALIBRATOR,
        option("--to", type=click.Choice(["python", "sql", "onnx"]), required=True),
        *(*_TABLE, *flags.reading(only=("scores",))),
        option("--attach-to", type=FILE, help="Add the calibrator to this ONNX model's output."),
        option("--model-output", help="That output's name, if the model has several."),
        option("-o", "--output", type=FILE, help="By default, standard output."),
    ),
    _command(
        "query",
        "Print SQL that shrinks a huge table of predictions to a small file.",
        *_TABLE,
        option("--score", default="score", help="The score column."),
        option("--label", default="label", help="The column of true labels."),
        *flags.reading(only=("predicted",)),
        option(
            "--scale", default="probability", help="Or logit, log-probability, percent or score."
        ),
        option("--by", help="Group the summary by these segment columns.", **flags.LIST),
        option("--sample", type=int, help="For multiclass tables: sample this many rows instead."),
    ),
]

main = _Commands(
    "calib",
    commands=_COMMANDS,
    help="Check a classifier's probabilities, calibrate them, and pick a threshold that holds. "
    "With no command, open the dashboard.",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
