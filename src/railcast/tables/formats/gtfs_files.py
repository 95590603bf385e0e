"""The files of a static GTFS feed, from a zip or a folder, as typed frames."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import polars as pl

from railcast.errors import InputError
from railcast.language import Text
from railcast.tables.cells import decode, file_bytes, refuse_oversize

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Per file: the columns that must be filled, then those that may be empty or absent.
COLUMNS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "agency.txt": (("agency_timezone",), ("agency_name",)),
    "routes.txt": (("route_id", "route_type"), ("route_short_name", "route_long_name")),
    "stops.txt": (("stop_id",), ("stop_name", "parent_station")),
    "trips.txt": (("route_id", "service_id", "trip_id"), ("trip_short_name", "direction_id")),
    "stop_times.txt": (
        ("trip_id", "stop_sequence"),
        ("stop_id", "arrival_time", "departure_time", "pickup_type", "drop_off_type", "timepoint"),
    ),
    "calendar.txt": (("service_id", *WEEKDAYS, "start_date", "end_date"), ()),
    "calendar_dates.txt": (("service_id", "date", "exception_type"), ()),
    "frequencies.txt": (("trip_id", "start_time", "end_time", "headway_secs"), ("exact_times",)),
    "feed_info.txt": ((), ("feed_start_date", "feed_end_date")),
}
NEEDED = ("agency.txt", "routes.txt", "stops.txt", "trips.txt", "stop_times.txt")
TEXT_ENDINGS = ("_id", "_name", "_timezone", "_station")
MARK = "stop_times.txt"


@dataclass(frozen=True)
class Files:
    """`frames` has every file of COLUMNS, empty where the feed lacks it. Times are seconds into the service day."""

    name: str
    frames: dict[str, pl.DataFrame]


def is_feed(path: Path) -> bool:
    """Whether this zip or folder is one static GTFS feed."""
    if path.is_dir():
        return (path / MARK).is_file()
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return MARK in _members(archive)
    except zipfile.BadZipFile:
        return False


def read_files(path: Path, encoding: str | None = None) -> Files:
    contents = _folder(path) if path.is_dir() else _archive(path)
    missing = [name for name in NEEDED if name not in contents]
    if not {"calendar.txt", "calendar_dates.txt"} & set(contents):
        missing.append("calendar.txt")
    if missing:
        raise InputError("{file} is not a whole GTFS feed: it lacks {missing}.", file=path, missing=missing)
    frames = {name: _frame(name, contents.get(name, b""), f"{path}/{name}", encoding) for name in COLUMNS}
    for name in (name for name in NEEDED if frames[name].is_empty()):
        raise InputError("{file} is empty.", file=f"{path}/{name}")
    return Files(str(path), frames)


def _folder(path: Path) -> dict[str, bytes]:
    return {name: file_bytes(path / name) for name in COLUMNS if (path / name).is_file()}


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The feed's files by name, also where a user has zipped the folder and not its content."""
    paths = {PurePosixPath(member.filename): member for member in archive.infolist()}
    folders = [path.parent for path in paths if path.name == MARK]
    if len(folders) > 1:
        raise InputError("{file} holds several GTFS feeds. Unpack it, and name their folders.", file=archive.filename)
    return {path.name: member for path, member in paths.items() if path.parent in folders and path.name in COLUMNS}


def _archive(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = _members(archive)
            refuse_oversize(path, sum(member.file_size for member in members.values()))
            # Asking for the stated size keeps a member that understates it from being unpacked whole.
            return {name: archive.open(member).read(member.file_size + 1) for name, member in members.items()}
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError("Cannot read {path}: {reason}.", path=path, reason=error) from error


def _frame(name: str, content: bytes, label: str, encoding: str | None) -> pl.DataFrame:
    needed, others = COLUMNS[name]
    cells = _cells(content, (*needed, *others), label, encoding)
    missing = [column for column in needed if column not in cells.columns]
    if missing and cells.height:
        raise InputError("{file} lacks the columns {missing}.", file=label, missing=missing)
    cells = cells.with_columns(pl.lit(None, pl.String).alias(c) for c in (*needed, *others) if c not in cells.columns)
    return pl.DataFrame([_typed(cells, column, column in needed, label) for column in (*needed, *others)])


def _cells(content: bytes, wanted: tuple[str, ...], label: str, encoding: str | None) -> pl.DataFrame:
    """The wanted columns as trimmed text, with `row` as a spreadsheet would number it."""
    text = decode(content, encoding, label).rstrip().encode() if content else b""
    if not text:
        return pl.DataFrame(schema={"row": pl.UInt32})
    try:
        scan = pl.scan_csv(text + b"\n", infer_schema=False, truncate_ragged_lines=True)
        headers = {header.strip(' "').lower(): header for header in scan.collect_schema()}
        trimmed = {column: pl.col(headers[column]).str.strip_chars() for column in wanted if column in headers}
        cells = scan.with_row_index("row", 2).select("row", **{c: pl.when(v != "").then(v) for c, v in trimmed.items()})
        return cells.filter(pl.any_horizontal(not trimmed, *(pl.col(c).is_not_null() for c in trimmed))).collect()
    except pl.exceptions.PolarsError as error:
        raise InputError("Cannot read {path}: {reason}.", path=label, reason=str(error).splitlines()[0]) from error


def _typed(cells: pl.DataFrame, column: str, needed: bool, label: str) -> pl.Series:
    text = cells[column]
    if column.endswith(TEXT_ENDINGS):
        values = text
    elif column.endswith("_time"):
        values = _seconds(text)
    elif column.endswith("date"):
        values = text.str.to_date("%Y%m%d", strict=False)
    else:
        values = text.cast(pl.Int64, strict=False)
    for row, value in (
        cells.filter(values.is_null() & (text.is_not_null() | needed)).select("row", column).head(1).rows()
    ):
        problem = Text("GTFS does not allow '{value}' in the column {column}.", value=(value or "")[:60], column=column)
        raise InputError("{file}, row {row}: {problem}", file=label, row=row, problem=problem)
    return values


def _seconds(clocks: pl.Series) -> pl.Series:
    """Hours may pass 24 or have one digit. There are few distinct clocks, so each is read once."""
    distinct = clocks.drop_nulls().unique()
    parts = (
        distinct.str.extract_groups(r"^(\d{1,3}):([0-5]\d)(?::([0-5]\d))?$")
        .struct.unnest()
        .cast(pl.Int64, strict=False)
    )
    seconds = parts["1"] * 3600 + parts["2"] * 60 + parts["3"].fill_null(0)
    return clocks.replace_strict(distinct, seconds, default=None, return_dtype=pl.Int64)
