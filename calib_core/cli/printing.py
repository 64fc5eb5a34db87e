"""Print messages and JSON, naming each setting by its flag."""

import json
import math
import os
import shlex
import sys
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

import click

from ..util import CalibrationError, Setting, worded

# Settings whose flag is not their own name.
_FLAGS = {
    "columns": "--scores",
    "models": "calib models",
    "costs": "--cost-fp and --cost-fn, or --costs",
}


def flag_for(setting: Setting) -> str:
    flag, value = _FLAGS.get(setting.name, "--" + setting.name.replace("_", "-")), setting.value
    if value is None or value is True:
        return flag
    if value is False:
        if flag.endswith("day-first"):
            return flag.replace("day", "month")
        return flag.replace("--test-", "--test-no-") if "--test-" in flag else f"--no-{flag[2:]}"
    values = [str(part) for part in value] if isinstance(value, tuple | list) else [str(value)]
    if not flag.endswith("label") and not any("," in part for part in values):
        values = [",".join(values)]
    return " ".join(
        f"{flag}{'=' if part[:1] == '-' else ' '}{shlex.quote(part)}" for part in values
    )


def say(message: str, to_stderr: bool = False) -> None:
    _print(worded(message, flag_for), to_stderr)


def _print(text: str, to_stderr: bool = False) -> None:
    """Print a line. Control characters in users' names cannot steer the terminal."""
    text = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    encoding = (sys.stderr if to_stderr else sys.stdout).encoding or "utf-8"
    write(text.encode(encoding, "backslashreplace").decode(encoding) + "\n", to_stderr)


def write(content: str | bytes, to_stderr: bool = False) -> None:
    """A closed pipe changes no exit status, so the command goes on without printing."""
    try:
        click.echo(content, nl=False, err=to_stderr)
    except OSError as error:
        drop_stream(sys.stderr if to_stderr else sys.stdout)
        if not isinstance(error, BrokenPipeError) and not to_stderr:
            raise CalibrationError(
                f"Cannot print: {error.strerror}. Check the free space."
            ) from None


def drop_stream(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say_table(table: Any) -> None:
    """Print a table between blank lines."""
    _print(f"\n{table.to_string(index=False)}\n")


def say_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        say(f"Note: {worded(note, flag_for)}")


def print_json(value: Any) -> None:
    write(json.dumps(_plain(value), indent=2, default=str) + "\n")


def _plain(item: Any) -> Any:
    if hasattr(item, "to_dict") and hasattr(item, "columns"):
        return _plain(item.to_dict("records"))
    if isinstance(item, Mapping):
        return {key: _plain(part) for key, part in item.items()}
    if isinstance(item, list | tuple):
        return [_plain(part) for part in item]
    if isinstance(item, str):
        return worded(item, flag_for) if type(item) is not str else item
    item = item.item() if hasattr(item, "item") else item
    return None if isinstance(item, float) and not math.isfinite(item) else item
