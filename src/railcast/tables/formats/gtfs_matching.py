"""Finding the run and the calls that each GTFS-Realtime update speaks of."""

import polars as pl

from railcast.tables.formats.gtfs import Timetable, day_zero

ADDED, CANCELED, REPLACEMENT, DUPLICATED, DELETED, NEW = 1, 3, 5, 6, 7, 8
# `slot` is the start time of a trip that stands for many runs, and otherwise empty.
KEY = ["date", "trip_id", "slot"]
PLANNED = ["planned_arrival", "planned_departure"]
OF_CALL = ["train", "run", "seq", "station", "stop", *PLANNED, "stop_id", "stop_sequence", "route_id", "start_time"]
OF_UPDATE = ["update", "made_s", "seen_s", "trip_status", "trip_delay_s"]
# Buses, coaches and trolleybuses, in the basic and the extended route types.
ROAD = [3, 11, *range(200, 300), *range(700, 900)]
# With no start_date, a run is sought on these days around the snapshot's.
NEARBY_DAYS = [-2, -1, 0, 1]


def matched(trips: pl.DataFrame, stops: pl.DataFrame, timetable: Timetable) -> tuple[pl.DataFrame, set[str]]:
    """A row for each trip update and planned call of its run, with any stop update; and the trips that have no plan.

    `own_plan` is true where the planned times come with the update, and not from the static feed.
    """
    stop_times = pl.concat(feed.stop_times for feed in timetable.feeds)
    stations = stop_times.select("stop_id", "station").unique("stop_id", keep="last")
    stops = stops.join(stations, on="stop_id", how="left", maintain_order="left")
    today = _instant("made_s", timetable.zone).dt.date()
    trips = trips.with_columns(date=_date("start_date"), today=today, start_time=pl.col("start_time").str.zfill(8))
    own, stops = _with_own_stops(trips, stops, timetable)
    copies = _copied(trips.filter(trip_status=DUPLICATED), timetable)
    others = trips.filter(pl.col("trip_status") != DUPLICATED).join(own, on="update", how="anti")
    calls = pl.concat([own, copies, _timetabled(others, timetable)], how="diagonal_relaxed")
    unknown = set(trips.join(calls, on="update", how="anti")["trip_id"].fill_null("?"))
    road = pl.concat(feed.trips for feed in timetable.feeds).filter(pl.col("route_type").is_in(ROAD))
    calls = calls.join(road, on="route_id", how="anti")
    calls = calls.join(_placed(stops, calls), on=["update", "seq"], how="left").sort("update", "seq")
    return calls, unknown


def _instant(seconds: str, zone: str) -> pl.Expr:
    return pl.from_epoch(pl.col(seconds).clip(0, 2**33)).dt.replace_time_zone("UTC").dt.convert_time_zone(zone)


def _date(name: str) -> pl.Expr:
    return pl.col(name).str.to_date("%Y%m%d", strict=False)


def _timetabled(trips: pl.DataFrame, timetable: Timetable) -> pl.DataFrame:
    dated = trips.filter(pl.col("date").is_not_null())
    undated = trips.filter(pl.col("date").is_null()).join(pl.DataFrame({"days": NEARBY_DAYS}), how="cross")
    trips = pl.concat([dated, undated.with_columns(date=pl.col("today") + pl.duration(days="days")).drop("days")])
    days = trips["date"].unique()
    if trips["trip_id"].has_nulls():
        naming = ["date", "route_id", "direction_id", "start_time"]
        named = timetable.runs(days).select(*naming, named="trip_id").unique(naming, keep="none")
        trips = trips.join(named, on=naming, how="left").with_columns(pl.coalesce("trip_id", "named"))
    repeated = pl.concat(feed.trips.filter("repeated")["trip_id"] for feed in timetable.feeds).unique()
    slot = pl.when(pl.col("trip_id").is_in(repeated.implode())).then("start_time").otherwise(pl.lit(""))
    calls = timetable.calls(days, trips["trip_id"].drop_nulls().unique().to_list()).with_columns(slot=slot)
    spans = calls.group_by(KEY).agg(
        starts_s=pl.min("planned_departure").dt.epoch("s"), ends_s=pl.max("planned_arrival").dt.epoch("s")
    )
    away_s = pl.max_horizontal(pl.col("starts_s") - pl.col("made_s"), pl.col("made_s") - pl.col("ends_s"))
    nearest = trips.with_columns(slot=slot).join(spans, on=KEY).sort(away_s, "date").unique("update", keep="first")
    return nearest.select(*OF_UPDATE, *KEY, own_plan=False).join(calls.select(*KEY, *OF_CALL), on=KEY)


def _copied(trips: pl.DataFrame, timetable: Timetable) -> pl.DataFrame:
    """A DUPLICATED trip is a static one under another id, at another date and time."""
    zone, parts = timetable.zone, pl.col("copy_time").str.split(":").cast(pl.List(pl.Int64), strict=False)
    start_s = sum(parts.list.get(index, null_on_oob=True) * unit for index, unit in enumerate((3600, 60, 1)))
    trips = trips.with_columns(date=_date("copy_date"), start_s=start_s).drop_nulls(["date", "start_s", "copy_id"])
    originals = pl.concat(feed.stop_times.join(trips, on="trip_id", how="semi") for feed in timetable.feeds)
    calls = trips.join(originals.unique(["trip_id", "seq"], keep="last"), on="trip_id").with_columns(
        (day_zero(pl.col("date"), zone) + pl.duration(seconds=pl.col("start_s") + pl.col(f"{event}_s"))).alias(
            f"planned_{event}"
        )
        for event in ("arrival", "departure")
    )
    return _as_own(calls.with_columns(trip_id="copy_id", train="copy_id", start_time="copy_time"))


def _with_own_stops(
    trips: pl.DataFrame, stops: pl.DataFrame, timetable: Timetable
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The calls of the trips that bring their own planned times, and `stops` with a stop_sequence for each of those."""
    bringing = trips.filter(pl.col("trip_status").is_in([ADDED, REPLACEMENT, NEW])).drop_nulls("trip_id")
    timed = pl.coalesce("arrival_scheduled_time", "departure_scheduled_time").is_not_null()
    own = pl.col("update").is_in(bringing["update"].implode()) & timed
    stops = stops.with_columns(pl.coalesce("stop_sequence", pl.when(own).then("order")))
    numbers = (
        pl.concat(feed.trips for feed in timetable.feeds).select("trip_id", "train").unique("trip_id", keep="last")
    )
    calls = stops.filter(own).join(bringing, on="update").join(numbers, on="trip_id", how="left")
    calls = calls.unique(["update", "stop_sequence"]).with_columns(
        *(
            _instant(f"{event}_scheduled_time", timetable.zone).alias(f"planned_{event}")
            for event in ("arrival", "departure")
        ),
        train=pl.coalesce("train", "trip_id"),
        seq="stop_sequence",
        station=pl.coalesce("station", "stop_id"),
        stop=True,
    )
    first_day = pl.min_horizontal(PLANNED).min().over("update").dt.date()
    return _as_own(calls.with_columns(pl.coalesce("date", first_day))), stops


def _as_own(calls: pl.DataFrame) -> pl.DataFrame:
    return calls.with_columns(run=pl.lit(""), slot=pl.lit("")).select(*OF_UPDATE, *KEY, *OF_CALL, own_plan=True)


def _placed(stops: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
    """Stop updates with their call's `seq`. Where stop_sequence and stop_id disagree, the station counts."""
    planned_s = pl.coalesce(PLANNED).dt.epoch("s")
    calls = calls.select("update", "seq", "stop_sequence", at="station", planned_s=planned_s)
    by_sequence = stops.join(calls, on=["update", "stop_sequence"]).filter(
        pl.col("station").is_null() | (pl.col("station") == pl.col("at"))
    )
    rest = stops.join(by_sequence, on=["update", "order"], how="anti")
    # On a loop the station occurs twice, and the call nearer in time is meant.
    away_s = (pl.coalesce("arrival_time", "departure_time") - pl.col("planned_s")).abs()
    by_station = rest.join(calls, left_on=["update", "station"], right_on=["update", "at"])
    by_station = by_station.sort(away_s, "seq").unique(["update", "order"], keep="first")
    columns = ["update", "seq", "order", "stop_status", "^(arrival|departure)_.*$"]
    placed = pl.concat([by_sequence.select(columns), by_station.select(columns).sort("order")])
    return placed.unique(["update", "seq"], keep="first").drop("order")
