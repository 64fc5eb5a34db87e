"""Write a file whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from .errors import CalibrationError


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that takes the place, and the mode, of `path` once the block succeeds.

    Any exception removes the scratch file. A signal does so if a handler turns it into one.
    """
    with _scratch_beside(path) as (scratch, target):
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


def require_writable(path: str | PathLike[str]) -> None:
    """Refuse an output that cannot be written, before any work is spent on it."""
    with _scratch_beside(path):
        pass


def write_file(path: str | PathLike[str], content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def _scratch_beside(path: str | PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """An empty file in the target's folder, and the target with its links followed."""
    try:
        target = Path(path).resolve()
        if Path(path).exists() and not Path(path).is_file():
            raise CalibrationError(f'Cannot write "{path}": it is not a file. Give a file name.')
        if not target.parent.is_dir():
            raise CalibrationError(
                f'Cannot write "{path}": its folder does not exist. Create the folder first.'
            )
        scratch = target.parent / f".{uuid.uuid4().hex}.part"
        try:
            # What replaces a file that may be private is private while it is written.
            scratch.touch(0o600 if target.exists() else 0o666)
            yield scratch, target
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise CalibrationError(
            f'Cannot write "{path}": {error.strerror or error}. Check the folder and free space.'
        ) from None
