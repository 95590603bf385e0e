"""Columns of dates and times: reading them, and holding them in the railway's zone."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Any, Literal

import polars as pl

from railcast.errors import InputError
from railcast.tables.account import Account
from railcast.tables.source import Input
from railcast.tables.spellings import CLOCK_DAY, read_clock, read_day

DAY_MIN, DAY_S = 1_440, 86_400
CLOCK_ZERO = datetime.combine(CLOCK_DAY, time())
# Anything earlier is a clock time that still lacks its date.
FIRST_REAL_TIME = datetime(1901, 1, 1)
LAST_REAL_TIME = datetime(2201, 1, 1)
# The zone of times whose offsets differ and whose railway's own zone was not given.
ZONE_UNKNOWN = "Etc/UTC"
PLAIN_DAYS = {"0000-00-00": "%Y-%m-%d", "0000/00/00": "%Y/%m/%d", "00.00.0000": "%d.%m.%Y"}
CLOCKS = {"00:00": "%H:%M", "00:00:00": "%H:%M:%S", "00:00:00.000": "%H:%M:%S%.3f", "00:00:00.000000": "%H:%M:%S%.6f"}
PLAIN_CLOCKS = {"": ""} | {gap + shape: gap + pattern for gap in " T" for shape, pattern in CLOCKS.items()}
DAY_THEN_CLOCK = r"^(?P<day>.*?)[\sT_]*(?P<clock>(?:上午|下午)?\s*\d{1,3}[:：时点h]\d.*)?$"
WALL = pl.Datetime("us")


def read_times(columns: Mapping[str, pl.Series], account: Account) -> dict[str, pl.DataFrame]:
    """For each text column, its `wall` times, null where unreadable, and any `offset_s` from UTC.

    The columns are read together, so that one 25/03 settles the order of day and month for the whole table.
    """
    walls = {name: _plain(column) for name, column in columns.items()}
    rest = [column.filter(walls[name].is_null()).drop_nulls().unique() for name, column in columns.items()]
    spelled = _spelled(pl.concat(rest).unique().sort(), account) if any(map(len, rest)) else None
    parts = {}
    for name, column in columns.items():
        if spelled is None or walls[name].null_count() == column.null_count():
            parts[name] = walls[name].to_frame("wall").with_columns(offset_s=pl.lit(None, pl.Int64))
        else:
            found = column.to_frame("text").join(spelled, on="text", how="left", maintain_order="left")
            parts[name] = found.select(pl.coalesce("wall", walls[name]), "offset_s")
    return parts


def zone_of_offsets(offsets_s: Iterable[int]) -> str:
    """The zone to hold times in when they carry offsets and the user named none."""
    first, *others = set(offsets_s)
    if others or first % 3600 or abs(first) > 12 * 3600:
        return ZONE_UNKNOWN
    return f"Etc/GMT{-first // 3600:+d}" if first else "UTC"


def localise(wall: pl.Expr, zone: str, repeated: Literal["earliest", "latest"] = "earliest") -> pl.Expr:
    """Wall times as instants. `repeated` picks within the hour that autumn repeats; spring's lost hour moves on."""

    def zoned(walls: pl.Series) -> pl.Series:
        times = walls.dt.replace_time_zone(zone, ambiguous=repeated, non_existent="null")
        if times.null_count() == walls.null_count():
            return times
        later = (walls + timedelta(hours=1)).dt.replace_time_zone(zone, ambiguous=repeated, non_existent="null")
        return times.fill_null(later)

    return wall.map_batches(zoned, pl.Datetime("us", zone), is_elementwise=True)


def instants(zone: str) -> pl.Expr:
    """The `wall` and `offset_s` of `read_times` as times in `zone`."""
    utc = (pl.col("wall") - pl.duration(seconds="offset_s")).dt.replace_time_zone("UTC")
    return pl.coalesce(utc.dt.convert_time_zone(zone), localise(pl.col("wall"), zone))


def moments(values: Iterable[Any], zone: str | None) -> pl.Series:
    """Moments given as options (`--at`), text or datetimes, as a series comparable with times held in `zone`."""
    texts = pl.Series([str(value).strip() for value in values], dtype=pl.String)
    parts = read_times({"moment": texts}, Account(Input(None), files=texts.head(1).to_list()))["moment"]
    for text in texts.filter((parts["wall"] < FIRST_REAL_TIME).fill_null(True)).head(1):
        raise InputError("'{value}' is not a date or time. Write it like 2025-03-05 14:30.", value=text)
    if zone is None:
        if parts["offset_s"].is_not_null().any():
            raise InputError("This moment carries an offset, but the records do not. Give their zone with --timezone.")
        return parts["wall"]
    if zone == ZONE_UNKNOWN and parts["offset_s"].has_nulls():
        raise InputError("The records carry several offsets. Add one to the moment, or give the zone with --timezone.")
    return parts.select(instants(zone)).to_series()


def day(value: date | str) -> date:
    """A date given as an option (`--test-from`)."""
    return moments([value], None)[0].date()


def _plain(column: pl.Series) -> pl.Series:
    """The quick way, for the unambiguous spellings that nearly every large file has."""
    shape = re.sub(r"\d", "0", str(column.first(ignore_nulls=True)))
    if shape[:10] not in PLAIN_DAYS or shape[10:] not in PLAIN_CLOCKS:
        return pl.repeat(None, len(column), dtype=WALL, eager=True)
    pattern = PLAIN_DAYS[shape[:10]] + PLAIN_CLOCKS[shape[10:]]
    wall = column.str.to_datetime(pattern, time_unit="us", strict=False, cache=len(shape) == 10)
    return pl.select(pl.when(wall.is_between(CLOCK_ZERO, LAST_REAL_TIME)).then(wall)).to_series()


def _spelled(texts: pl.Series, account: Account) -> pl.DataFrame:
    """Distinct texts as wall times. Days and clocks are few, so each is read once, in Python."""
    split = texts.str.extract_groups(DAY_THEN_CLOCK).struct.unnest().with_columns(text=texts)
    days = pl.DataFrame(
        [(text, *read_day(text)) for text in split["day"].drop_nulls().unique().sort()],
        schema={"day": pl.String, "dmy": pl.Date, "mdy": pl.Date, "day_s": pl.Float64, "day_offset_s": pl.Int64},
        orient="row",
    )
    clocks = pl.DataFrame(
        [(text, *read_clock(text)) for text in split["clock"].drop_nulls().unique()],
        schema={"clock": pl.String, "clock_s": pl.Float64, "offset_s": pl.Int64},
        orient="row",
    )
    seconds = pl.col("day_s") + pl.when(pl.col("clock").is_null()).then(0).otherwise("clock_s")
    wall = pl.col(_date_order(days, account)).cast(WALL) + pl.duration(microseconds=(seconds * 1e6).round())
    both = split.join(days, on="day", how="left").join(clocks, on="clock", how="left")
    return both.select("text", wall=wall, offset_s=pl.coalesce("offset_s", "day_offset_s"))


def _date_order(days: pl.DataFrame, account: Account) -> str:
    if account.input.date_order:
        return account.input.date_order
    dates = days.filter(pl.coalesce("dmy", "mdy").is_not_null())
    possible = [order for order in ("dmy", "mdy") if not dates[order].has_nulls()]
    differing = dates.filter(pl.col("dmy").ne_missing(pl.col("mdy")))
    if len(possible) == 1 or differing.is_empty():
        return possible[0]
    raise account.error(
        "the file does not show whether dates like '{value}' have the day or the month first. "
        "Say which with --date-order dmy or mdy.",
        value=differing["day"][0],
    )
