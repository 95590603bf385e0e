"""One side of a comparison: a train-days table or a GTFS feed, as a row per train and version."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from railcast.errors import InputError
from railcast.language import Text, log
from railcast.occupancy.versions import VERSION, recent, with_service
from railcast.tables import Source, day, read
from railcast.tables.formats.gtfs import Timetable, day_zero, feed_paths, read_timetable
from railcast.tables.train_days import ALL_CLASSES, ANY_DAYS, PLANNED_DAYS

# A train of the old timetable is still running if it ran in its last four weeks; its last week shows how.
RUNNING_DAYS, CURRENT_DAYS = 28, 7
WEDNESDAY, WEDNESDAYS_SEEN = 3, 26
# GTFS route types, plain and extended, that are buses, coaches and trolleybuses.
ROAD_TYPES = [3, 11, *range(200, 300), *range(700, 900)]
PATTERN = ["arrival", "origin_id", "destination_id", "calls", "times"]


@dataclass(frozen=True)
class Side:
    """`days` has the columns of train days with `service`, and PATTERN: for a feed, its stops' ids and their times."""

    days: pl.DataFrame
    history: pl.DataFrame | None
    simulated: bool

    def versions(self) -> pl.DataFrame:
        by = ["service", "train", *VERSION, *PATTERN]
        return self.days.group_by(by).agg(first_date=pl.col("date").min(), days=pl.len()).sort("service", "first_date")


def read_side(source: Source, on: date | str | None, *, latest: bool) -> Side:
    """The timetable `on` one day, or else a feed's ordinary Wednesday, and all or the `latest` of a table."""
    if feed_paths(source):
        return Side(_feed_day(read_timetable(source), on), None, simulated=False)
    table = read(source, ANY_DAYS if latest else PLANNED_DAYS)
    days = whole = with_service(table.frame)
    if on is not None:
        days = days.filter(date=day(on))
        if days.is_empty():
            raise table.account.error("no train runs on {day}.", day=day(on))
    elif latest:
        days = recent(days.filter(pl.col("date") > days["date"][-1] - timedelta(RUNNING_DAYS)), CURRENT_DAYS)
    unknown = dict.fromkeys(("origin_id", "destination_id", "calls", "times"), pl.lit(None, pl.String))
    arrival = pl.col("arrival") if "arrival" in days.columns else pl.lit(None, pl.Float64)
    measured = "load_factor" in whole.columns and whole["load_factor"].count() > 0
    return Side(days.with_columns(arrival=arrival, **unknown), whole if measured else None, table.simulated)


def _feed_day(timetable: Timetable, on: date | str | None) -> pl.DataFrame:
    chosen, name = _ordinary_day(timetable) if on is None else day(on), timetable.feeds[-1].name
    calls = timetable.calls([chosen]).filter("stop", ~pl.col("route_type").is_in(ROAD_TYPES).fill_null(False))
    if calls.is_empty():
        raise InputError("{file}: {problem}", file=name, problem=Text("no train runs on {day}.", day=chosen))
    log.info(Text("{file}: comparing the trains of {day}.", file=name, day=chosen))
    zero = day_zero(pl.col("date"), timetable.zone)
    calls = calls.with_columns((pl.col("planned_arrival", "planned_departure") - zero).dt.total_seconds() / 60)
    both = pl.concat_str("planned_arrival", "planned_departure", separator="-", ignore_nulls=True)
    runs = calls.group_by("date", "train", "run", "trip_id").agg(
        origin=pl.col("station").first(),
        destination=pl.col("station").last(),
        origin_id=pl.col("stop_id").first(),
        destination_id=pl.col("stop_id").last(),
        departure=pl.coalesce("planned_departure", "planned_arrival").first(),
        arrival=pl.coalesce("planned_arrival", "planned_departure").last(),
        stops=pl.len().cast(pl.Int64),
        calls=pl.col("stop_id").str.join("\t"),
        times=both.str.join(" "),
    )
    runs = runs.with_columns(pl.lit(ALL_CLASSES).alias("class")).sort("date", "train", "departure", "trip_id")
    return with_service(runs.drop("run", "trip_id"))


def _ordinary_day(timetable: Timetable) -> date:
    """The first Wednesday with the commonest set of services, in the latest feed. Any day, if no Wednesday has one."""
    feed = timetable.feeds[-1]
    last = min(feed.last_date, feed.first_date + timedelta(days=3660))
    services = feed.services(pl.date_range(feed.first_date, last, eager=True))
    days = services.group_by("date").agg(pl.col("service_id").sort().str.join("\t")).sort("date")
    wednesdays = days.filter(pl.col("date").dt.weekday() == WEDNESDAY)
    days = (wednesdays if wednesdays.height else days).head(WEDNESDAYS_SEEN)
    commonest = days.filter(pl.len().over("service_id") == pl.len().over("service_id").max())
    return commonest["date"][0] if commonest.height else feed.first_date
