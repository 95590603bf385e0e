"""Finland's Digitraffic `/trains` JSON: an array of trains or one train a line, gzipped or in the monthly zips."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from railcast.errors import InputError
from railcast.language import Text
from railcast.tables.account import Account
from railcast.tables.cells import decode, file_bytes, frame_cells, refuse_oversize
from railcast.tables.formats.feed_files import named, note_tables, tables

ZONE = "Europe/Helsinki"
MARK = b'"timeTableRows"'
# An array, an object, a byte-order mark or gzip.
OPENINGS = (b"[", b"{", b"\xef\xbb\xbf", b"\x1f\x8b")
CAUSE = pl.Struct({"categoryCode": pl.String, "detailedCategoryCode": pl.String})
ENTRY = {
    **dict.fromkeys(["stationShortCode", "type", "scheduledTime", "actualTime", "liveEstimateTime"], pl.String),
    **dict.fromkeys(["trainStopping", "commercialStop", "cancelled", "unknownDelay"], pl.Boolean),
    "causes": pl.List(CAUSE),
}
TRAIN = {
    **dict.fromkeys(["departureDate", "trainCategory", "trainType", "operatorShortCode"], pl.String),
    **dict.fromkeys(["trainNumber", "version"], pl.Int64),
    **dict.fromkeys(["cancelled", "deleted"], pl.Boolean),
    "timeTableRows": pl.List(pl.Struct(ENTRY)),  # type: ignore[arg-type]
}


def read(account: Account) -> pl.DataFrame | None:
    paths, parts = named(account, (".json", ".jsonl", ".ndjson", ".zip")), []
    for name, content in _documents(account, paths):
        if MARK in content or (content.strip() == b"[]" and not tables(account)):
            account.files.append(name)
            parts.append(frame_cells(_calls(_trains(content, account)), account))
    if not parts:
        return None
    note_tables(account)
    account.zone = account.input.timezone or ZONE
    calls = account.set_aside(pl.concat(parts), pl.col("deleted"), Text("a train deleted from the timetable"))
    older = pl.col("version") < pl.col("version").max().over("date", "train")
    return account.set_aside(calls, older, Text("an older version of the train")).drop("deleted", "version")


def _documents(account: Account, paths: list[Path]) -> Iterator[tuple[str, bytes]]:
    if isinstance(content := account.input.source, bytes) and content.startswith(OPENINGS):
        yield Text("the table"), file_bytes(content)
    for path in paths:
        if path.suffix.lower() != ".zip":
            yield str(path), file_bytes(path)
            continue
        try:
            with zipfile.ZipFile(path) as archive:
                for member in (member for member in archive.infolist() if member.filename.endswith(".json")):
                    refuse_oversize(path, member.file_size)
                    yield f"{path}/{member.filename}", archive.open(member).read(member.file_size + 1)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError("Cannot read {path}: {reason}.", path=path, reason=error) from error


def _trains(content: bytes, account: Account) -> pl.DataFrame:
    content = decode(content, account.input.encoding or "utf-8", account.files[-1]).encode()
    a_train_a_line = re.match(rb"\s*\{.*\}\s*\n\s*\{", content)
    try:
        return (pl.read_ndjson if a_train_a_line else pl.read_json)(content, schema=TRAIN)  # type: ignore[arg-type]
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0][:200]
        raise InputError("Cannot read {path}: {reason}.", path=account.files[-1], reason=reason) from error


def _calls(trains: pl.DataFrame) -> pl.DataFrame:
    """A call is an arrival and the departure that follows it. Stations cannot pair them: ring lines repeat some."""
    entries = trains.rename({"cancelled": "train_cancelled"}).with_row_index("_train")
    entries = entries.filter(pl.col("timeTableRows").list.len() > 0).explode("timeTableRows").unnest("timeTableRows")
    cause = pl.col("causes").list.first().struct
    entries = entries.with_columns(
        pl.col("scheduledTime", "actualTime", "liveEstimateTime").str.to_datetime("%+", time_unit="us", strict=False),
        cancelled=pl.any_horizontal("cancelled", "train_cancelled").fill_null(False),
        cause=pl.coalesce(cause.field("detailedCategoryCode"), cause.field("categoryCode")),
        arrives=pl.col("type") == "ARRIVAL",
        first=pl.col("_train").ne_missing(pl.col("_train").shift()),
    ).with_columns(
        starts=pl.col("first") | pl.col("arrives") | ~pl.col("arrives").shift(),
        liveEstimateTime=pl.when(pl.col("unknownDelay").ne_missing(True)).then("liveEstimateTime"),
    )

    def of_arrival(name: str) -> pl.Expr:
        return pl.when("arrives").then(name)

    def of_departure(name: str) -> pl.Expr:
        return pl.when(~pl.col("arrives")).then(name).when(~pl.col("starts").shift(-1)).then(pl.col(name).shift(-1))

    cancelled = of_arrival("cancelled").fill_null(True) & of_departure("cancelled").fill_null(True)
    times: dict[str, pl.Expr] = {}
    for event, of in (("arrival", of_arrival), ("departure", of_departure)):
        # Where a run is cut short, the half of the call that was cancelled is no longer planned.
        times[f"planned_{event}"] = pl.when(cancelled | ~of("cancelled")).then(of("scheduledTime"))
        times[f"actual_{event}"], times[f"forecast_{event}"] = of("actualTime"), of("liveEstimateTime")
    number = pl.col("starts").cum_sum()
    return (
        entries.select(
            "starts",
            "deleted",
            "version",
            date="departureDate",
            train=pl.col("trainNumber").cast(pl.String),
            seq=number - pl.when("first").then(number).forward_fill() + 1,
            station="stationShortCode",
            stop="trainStopping",
            **times,
            cancelled=cancelled,
            cause=pl.coalesce(of_arrival("cause"), of_departure("cause")),
            commercial_stop=pl.col("commercialStop").fill_null(False),
            category="trainCategory",
            train_type="trainType",
            operator="operatorShortCode",
        )
        .filter("starts")
        .drop("starts")
    )
