"""Write a file whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from .errors import CalibrationError


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    target = Path(path).resolve()
    scratch = target.parent / f".{uuid.uuid4().hex}.part"
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise CalibrationError(f'Cannot write "{path}": it is not a file. Give a file name.')
        scratch.touch()
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise CalibrationError(
            f'Cannot write "{path}": {error.strerror or error}. Check the folder and free space.'
        ) from None


def write_file(path: str | PathLike[str], content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
