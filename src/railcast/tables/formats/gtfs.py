"""Static GTFS: the planned calls of any service day, from one feed or from successive versions of it."""

import glob
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from railcast.errors import InputError
from railcast.language import notify
from railcast.tables.cells import MAX_ROWS
from railcast.tables.formats.gtfs_files import WEEKDAYS, Files, is_feed, read_files
from railcast.tables.source import Input, Source, as_input

ADDED, REMOVED = 1, 2
NO_BOARDING = 1
CALL_COLUMNS = (
    "date", "train", "run", "seq", "station", "stop", "planned_arrival", "planned_departure",
    "trip_id", "stop_id", "stop_sequence", "route_id", "route_type", "direction_id", "start_time", "timepoint",
)  # fmt: skip


@dataclass(frozen=True)
class Feed:
    """One version of a timetable.

    trips: a row per run of a service day: trip_id, service_id, train, route_id, route, route_type, direction_id,
        start_s, start_time (HH:MM:SS) and repeated (true if it comes from frequencies.txt).
    stop_times: a row per call: trip_id, seq, stop_sequence, stop_id, station, stop, timepoint, and arrival_s and
        departure_s in seconds after the trip's start.
    headway_trips: the ids of trips with a headway but no timetable. They have no planned calls.
    """

    name: str
    zone: str
    agencies: frozenset[str]
    first_date: date
    last_date: date
    calendar: pl.DataFrame
    exceptions: pl.DataFrame
    trips: pl.DataFrame
    stop_times: pl.DataFrame
    headway_trips: frozenset[str]

    def services(self, dates: Iterable[date]) -> pl.DataFrame:
        """A row for each date and each service_id that runs on it."""
        days, key = pl.DataFrame({"date": sorted(set(dates))}, {"date": pl.Date}), ["date", "service_id"]
        regular = days.join(self.calendar, how="cross").filter(
            pl.col("date").is_between("start_date", "end_date"),
            pl.concat_list(WEEKDAYS).list.get(pl.col("date").dt.weekday() - 1) == 1,
        )
        added = self.exceptions.filter(exception_type=ADDED).join(days, on="date", how="semi")
        running = pl.concat([regular.select(key), added.select(key)]).unique()
        return running.join(self.exceptions.filter(exception_type=REMOVED), on=key, how="anti")

    def runs(self, dates: Iterable[date]) -> pl.DataFrame:
        """`trips` on each date, with `run` to tell apart those that share a number."""
        services = self.services(dates)
        _refuse_too_many(services, self.trips, "service_id", self.name)
        runs = services.join(self.trips, on="service_id")
        own_trip = pl.when(pl.col("trip_id").n_unique().over("date", "train") > 1).then("trip_id")
        own_start = pl.when("repeated").then("start_time")
        return runs.with_columns(run=pl.concat_str(own_trip, own_start, separator="/", ignore_nulls=True))


@dataclass(frozen=True)
class Timetable:
    """Feeds in order of their first date. On the days it covers, a feed replaces earlier ones of the same agency."""

    feeds: tuple[Feed, ...]

    @property
    def zone(self) -> str:
        return self.feeds[-1].zone

    @property
    def first_date(self) -> date:
        return self.feeds[0].first_date

    @property
    def last_date(self) -> date:
        return max(feed.last_date for feed in self.feeds)

    def runs(self, dates: Iterable[date]) -> pl.DataFrame:
        """A row per run on these service days: date, run, and the columns of `Feed.trips`."""
        return pl.concat(feed.runs(days) for feed, days in self._in_force(dates)).sort("date", "train", "run")

    def calls(self, dates: Iterable[date], trip_ids: Collection[str] | None = None) -> pl.DataFrame:
        """A row per planned call on these service days, of all trips or those named, in order of run and seq.

        date, train, run, seq, station, stop, planned_arrival, planned_departure: as in the runs table. Times are in
            the agency's zone, with no arrival at the origin and no departure at the terminus. `train` is the
            trip_short_name, or else the trip_id. `seq` counts from 1. `station` is the parent station's name.
        trip_id, stop_id, stop_sequence, route_id, route_type, direction_id: as in the feed.
        start_time: the run's first departure as GTFS writes it, such as 25:10:00.
        timepoint: false where the feed's time is approximate, or blank and so spaced evenly between its neighbours.
        """
        parts = []
        for feed, days in self._in_force(dates):
            runs = feed.runs(days)
            if trip_ids is not None:
                runs = runs.filter(pl.col("trip_id").is_in(list(trip_ids)))
            _refuse_too_many(runs, feed.stop_times, "trip_id", feed.name)
            start = day_zero(pl.col("date"), feed.zone) + pl.duration(seconds="start_s")
            calls = runs.with_columns(start=start.dt.convert_time_zone(self.zone)).join(feed.stop_times, on="trip_id")
            parts.append(
                calls.with_columns(
                    planned_arrival=pl.col("start") + pl.duration(seconds="arrival_s"),
                    planned_departure=pl.col("start") + pl.duration(seconds="departure_s"),
                ).select(CALL_COLUMNS)
            )
        return pl.concat(parts).sort("date", "train", "run", "trip_id", "seq")

    def _in_force(self, dates: Iterable[date]) -> list[tuple[Feed, list[date]]]:
        """Each feed with those of the dates on which no later version replaces it."""
        dates, shares = list(dates), []
        for index, feed in enumerate(self.feeds):
            later = [other for other in self.feeds[index + 1 :] if other.agencies & feed.agencies]
            shares.append((feed, [day for day in dates if not any(o.first_date <= day <= o.last_date for o in later)]))
        return shares


def feed_paths(source: Source) -> list[Path]:
    """The feeds that a source names: zips, folders, a folder of either, or a glob. Empty if it names none."""
    given = as_input(source)
    if not given.on_disk:
        return []
    names = map(Path, given.source if isinstance(given.source, list | tuple) else [given.source])
    return list(dict.fromkeys(path for name in names for path in _candidates(name) if is_feed(path)))


def _candidates(path: Path) -> list[Path]:
    if path.is_dir() and not is_feed(path):
        return sorted(path.iterdir())
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207 (may be absolute)


def read_timetable(source: Source) -> Timetable:
    """Read one static GTFS feed or several. Of versions that cover the very same days, the last named counts."""
    given = as_input(source)
    paths = feed_paths(given)
    if not paths:
        name = given.source if given.on_disk else type(given.source).__name__
        raise InputError("No GTFS feed found at {path}. Give a zip or a folder that holds stop_times.txt.", path=name)
    feeds = [_feed(read_files(path, given.encoding)) for path in paths]
    return Timetable(tuple(sorted(feeds, key=lambda feed: (feed.first_date, feed.last_date))))


def day_zero(day: pl.Expr, zone: str) -> pl.Expr:
    """The instant that a service day's times count from: noon less 12 hours, which is midnight unless clocks change."""
    noon = (day.cast(pl.Datetime("us")) + timedelta(hours=12)).dt.replace_time_zone(zone, non_existent="null")
    return noon - pl.duration(hours=12)


def _feed(files: Files) -> Feed:
    agency, frequencies = files.frames["agency.txt"], files.frames["frequencies.txt"]
    zone = agency["agency_timezone"][0]
    Input(None, timezone=zone)  # Refuses a zone that does not exist.
    stop_times = _stop_times(files)
    exact = pl.col("exact_times").eq_missing(1)
    headway_trips = frozenset(frequencies.filter(~exact)["trip_id"])
    if headway_trips:
        notify(
            "{file}: {count:,} trips have only a headway, so no planned times.",
            file=files.name,
            count=len(headway_trips),
        )
    return Feed(
        files.name,
        zone,
        frozenset(agency["agency_name"].fill_null("").str.to_lowercase()),
        *_span(files),
        calendar=files.frames["calendar.txt"],
        exceptions=files.frames["calendar_dates.txt"],
        trips=_trips(files, stop_times.filter(seq=1).select("trip_id", "start_s")),
        stop_times=stop_times.drop("start_s"),
        headway_trips=headway_trips,
    )


def _span(files: Files) -> tuple[date, date]:
    """The days that a feed covers: those of its calendars, within what it says of itself."""
    calendar, info = files.frames["calendar.txt"], files.frames["feed_info.txt"]
    added = files.frames["calendar_dates.txt"].filter(exception_type=ADDED)["date"]
    days = pl.concat([calendar["start_date"], calendar["end_date"], added]).sort()
    if days.is_empty():
        raise InputError("{file}: the calendar has no day on which anything runs.", file=files.name)
    first = max([days[0], *info["feed_start_date"].drop_nulls()])
    last = min([days[-1], *info["feed_end_date"].drop_nulls()])
    return (first, last) if first <= last else (days[0], days[-1])


def _stop_times(files: Files) -> pl.DataFrame:
    stops = files.frames["stops.txt"].unique("stop_id", keep="last")
    parents = stops.select(parent_station="stop_id", parent_name="stop_name")
    stations = stops.join(parents, on="parent_station", how="left").select(
        "stop_id", station=pl.coalesce("parent_name", "stop_name")
    )
    # Rows with no stop_id are on-demand zones, not calls.
    calls = files.frames["stop_times.txt"].drop_nulls("stop_id").unique().join(stations, on="stop_id", how="left")
    calls = calls.sort("trip_id", "stop_sequence").with_columns(
        arrival_time=pl.coalesce("arrival_time", "departure_time"),
        departure_time=pl.coalesce("departure_time", "arrival_time"),
        first=pl.col("trip_id").ne_missing(pl.col("trip_id").shift()),
        last=pl.col("trip_id").ne_missing(pl.col("trip_id").shift(-1)),
        index=pl.int_range(pl.len()),
    )
    _refuse_broken_trips(calls, files.name)
    # Every trip begins and ends with a time, so filling never reaches into another trip.
    index, timed = pl.col("index"), pl.col("arrival_time").is_not_null()
    before, after = pl.when(timed).then(index).forward_fill(), pl.when(timed).then(index).backward_fill()
    left, due = pl.col("departure_time").forward_fill(), pl.col("arrival_time").backward_fill()
    spaced = left + (due - left) * (index - before) // (after - before)
    start = pl.when("first").then("departure_time").forward_fill()
    return calls.select(
        "trip_id",
        "stop_sequence",
        "stop_id",
        seq=index - pl.when("first").then(index).forward_fill() + 1,
        station=pl.coalesce("station", "stop_id"),
        stop=pl.any_horizontal(pl.col("pickup_type", "drop_off_type").ne_missing(NO_BOARDING)),
        timepoint=timed & pl.col("timepoint").ne_missing(0),
        start_s=start,
        arrival_s=pl.when(~pl.col("first")).then(pl.coalesce("arrival_time", spaced) - start),
        departure_s=pl.when(pl.col("first") | ~pl.col("last")).then(pl.coalesce("departure_time", spaced) - start),
    )


def _refuse_broken_trips(calls: pl.DataFrame, name: str) -> None:
    for trip in calls.filter(pl.col("first") | pl.col("last"), pl.col("arrival_time").is_null())["trip_id"].head(1):
        raise InputError("{file}: trip {trip} has no time at its first or last stop.", file=name, trip=trip)
    for trip in calls.filter(~pl.col("first"), pl.col("stop_sequence").diff() == 0)["trip_id"].head(1):
        raise InputError("{file}: trip {trip} has two calls with one stop_sequence.", file=name, trip=trip)


def _trips(files: Files, starts: pl.DataFrame) -> pl.DataFrame:
    frequencies, routes = files.frames["frequencies.txt"], files.frames["routes.txt"].unique("route_id", keep="last")
    exact = frequencies.filter(pl.col("exact_times") == 1, pl.col("headway_secs") > 0)
    if ((exact["end_time"] - exact["start_time"]) // exact["headway_secs"]).clip(0).sum() > MAX_ROWS:
        raise InputError("{file}: frequencies.txt stands for over {limit:,} runs.", file=files.name, limit=MAX_ROWS)
    repeats = exact.select("trip_id", start_s=pl.int_ranges("start_time", "end_time", "headway_secs"))
    repeats = repeats.filter(pl.col("start_s").list.len() > 0).explode("start_s")
    starts = pl.concat(
        [
            starts.join(frequencies, on="trip_id", how="anti").with_columns(repeated=False),
            repeats.unique().with_columns(repeated=True),
        ]
    )
    start = pl.col("start_s")
    clock = (part.cast(pl.String).str.zfill(2) for part in (start // 3600, start // 60 % 60, start % 60))
    trips = files.frames["trips.txt"].unique(["trip_id", "service_id"], keep="last")
    return (
        trips.join(starts, on="trip_id")
        .join(routes, on="route_id", how="left")
        .select(
            "trip_id",
            "service_id",
            "route_id",
            "route_type",
            "start_s",
            "repeated",
            direction_id=pl.col("direction_id").cast(pl.Int64, strict=False),
            train=pl.coalesce("trip_short_name", "trip_id"),
            route=pl.coalesce("route_short_name", "route_long_name", "route_id"),
            start_time=pl.concat_str(clock, separator=":"),
        )
    )


def _refuse_too_many(left: pl.DataFrame, right: pl.DataFrame, key: str, name: str) -> None:
    """Count the rows of a join before making it."""
    if left.join(right.group_by(key).agg(rows=pl.len().cast(pl.Int64)), on=key)["rows"].sum() > MAX_ROWS:
        raise InputError("{file}: these days hold over {limit:,} calls. Ask for fewer.", file=name, limit=MAX_ROWS)
