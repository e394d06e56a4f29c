"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from edgerec.errors import ArgumentError


@contextmanager
def replacing(path: Path, *, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` if the block ends without an error."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.touch(mode)
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_out(path: Path, *inputs: Path) -> None:
    """Raises `ArgumentError` if `path` cannot be written or is an input. Call it before the work."""
    if path.is_dir():
        raise ArgumentError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise ArgumentError(f"cannot write {path}: {path.parent} is not a writable folder")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise ArgumentError(f"{path} is an input, and would be overwritten; choose another path")
