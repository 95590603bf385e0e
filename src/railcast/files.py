"""Writing files so that a full disk or a killed process leaves the earlier file whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import BinaryIO

from railcast.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods")
PAGE_SUFFIXES = (".html", ".htm")
REPORT_SUFFIXES = (*PAGE_SUFFIXES, ".xlsx", ".csv", ".gz", ".parquet")


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file to write to, which takes the place of `path` only once it is complete and on disk."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe cannot be replaced, and a folder fails here with its own message.
            with path.open("wb") as stream:
                yield stream
            return
        with _draft(path.resolve()) as stream:
            yield stream
    except OSError as error:
        raise InputError("Cannot write {path}: {reason}.", path=path, reason=error.strerror or error) from error


@contextmanager
def _draft(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".railcast-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())


def report_suffix(path: str | Path) -> str:
    """The ending, in small letters, if a report can be saved under it."""
    if (suffix := Path(path).suffix.lower()) not in REPORT_SUFFIXES:
        raise InputError("Cannot tell the format of {path}. End it in .html, .xlsx or .csv.", path=path)
    return suffix


def refuse_overwriting(out: Path, source: Path) -> None:
    """An output may not be an input, nor join a folder or glob of inputs, whose next read it would spoil."""
    if would_be_read(out, source):
        raise InputError(
            "The output {out} would replace or join the input {path}. Choose another place.", out=out, path=source
        )


def would_be_read(out: Path, source: Path) -> bool:
    """Whether writing `out` changes what reading `source`, a file, folder or glob, gives."""
    if out.is_file() and source.is_file():
        return out.samefile(source)
    if source.is_dir():
        return out.resolve().is_relative_to(source.resolve()) and out.suffix.lower() in (*TABLE_SUFFIXES, "")
    return not source.exists() and fnmatch(str(out.resolve()), str(source.resolve()))
