"""Where a table comes from, and how to read it."""

import glob
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias
from zoneinfo import ZoneInfo

from railcast.errors import InputError
from railcast.files import TABLE_SUFFIXES

# A path, folder or glob; several of those; a file's bytes; a polars or pandas frame; an `Input`; or a `Table`.
Source: TypeAlias = Any


@dataclass(frozen=True)
class Input:
    """A source with the options for reading it. Any function that takes a table takes one of these.

    columns: our name to the file's header, as in `{"train": "Zugnummer"}`.
    encoding: of a text file, where detection is wrong.
    timezone: the railway's zone, such as `Europe/Berlin`.
    date_order, decimal: settle `01/02/2024` and `1.234` where the file does not.
    sheet: of a workbook. By default, the first that has the table's columns.
    """

    source: Source
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    timezone: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone or "UTC")
        except (KeyError, ValueError, OSError):
            raise InputError(
                "There is no time zone '{zone}'. Give a name such as Asia/Shanghai or Europe/Berlin.",
                zone=self.timezone,
            ) from None

    @property
    def on_disk(self) -> bool:
        return isinstance(self.source, str | os.PathLike | list | tuple)

    def paths(self, suffixes: Sequence[str] = TABLE_SUFFIXES) -> list[Path]:
        """The files named, in order of name. A folder gives those below it that end in one of `suffixes`."""
        names = self.source if isinstance(self.source, list | tuple) else [self.source]
        return list(dict.fromkeys(path for name in names for path in _expand(Path(name), suffixes)))

    def of(self, source: Source) -> "Input":
        """The same options for another source."""
        return replace(self, source=source)


def as_input(source: Source) -> Input:
    return source if isinstance(source, Input) else Input(source)


def _expand(path: Path, suffixes: Sequence[str]) -> list[Path]:
    if path.is_dir():
        # Hidden files and Excel's lock files (~$) are not records.
        found = [
            file
            for file in path.rglob("*")
            if file.suffix.lower() in suffixes
            and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        ]
    elif path.exists():
        return [path]
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (the pattern may be absolute)
    files = sorted(file for file in found if file.is_file())
    if not files:
        raise InputError("No file found at {path}.", path=path)
    return files
