"""The current forecasts as a GTFS-Realtime TripUpdates feed."""

from itertools import groupby
from operator import itemgetter
from typing import Any
from urllib.parse import quote

import polars as pl
from google.transit import gtfs_realtime_pb2 as gtfs

from railcast.live.clock import to_us
from railcast.live.snapshot import FEED_IDS, Snapshot, timeline
from railcast.tables import RUN


def trip_updates(snapshot: Snapshot) -> bytes:
    """The whole feed. Records that came from GTFS keep its ids; others use their train, station and seq."""
    feed = gtfs.FeedMessage()
    feed.header.gtfs_realtime_version = "2.0"
    feed.header.incrementality = gtfs.FeedHeader.FULL_DATASET
    feed.header.timestamp = int(snapshot.now.timestamp())
    for (day, train, run), rows in groupby(_events(snapshot).iter_rows(named=True), itemgetter(*RUN)):
        entity = feed.entity.add(id="/".join(quote(str(part), safe="") for part in (day, train, run) if part))
        _write_trip(entity.trip_update, list(rows))
    return feed.SerializeToString()


def _events(snapshot: Snapshot) -> pl.DataFrame:
    """The events to publish, with their times in POSIX seconds, rising strictly from stop to stop."""
    now, runs = snapshot.now, snapshot.runs
    moved = pl.max_horizontal(
        pl.when(pl.col(name) <= now).then(name) for name in ("actual_arrival", "actual_departure")
    )
    runs = runs.with_columns(
        measured=moved.max().over("run_id"),
        called_off=pl.col("cancelled").all().over("run_id"),
    )
    events = timeline(runs.filter("stop"), snapshot.forecasts, now, *FEED_IDS, "measured", "called_off")
    # A stop passed early stays until its planned time, or a rider would be shown the timetable's.
    news = pl.col("forecast").is_not_null() | (
        (pl.col("planned") > now) & (pl.col("actual").is_not_null() | pl.col("cancelled"))
    )
    events = events.filter(news.any().over(*RUN, "seq")).with_columns(time=pl.coalesce("actual", "forecast"))
    events = events.filter(pl.col("time").is_not_null() | pl.col("cancelled"))
    # Times with no zone are on this computer's clock.
    offset_s = 0 if now.tzinfo else to_us(now) // 1_000_000 - int(now.timestamp())
    events = events.with_columns(pl.col("time", "planned", "measured").dt.epoch("s") - offset_s)
    stop_number = pl.col("seq").rank("dense").cast(pl.Int64)
    width_s = ((pl.col("delay_p90_min") - pl.col("delay_p10_min")) * 60).round().cast(pl.Int64)
    return events.with_columns(
        time=((pl.col("time") - stop_number).cum_max() + stop_number).over(RUN),
        # Zero would claim that the event was measured.
        uncertainty=pl.when(pl.col("actual").is_null()).then(width_s.clip(1)).otherwise(0),
        trip_id=pl.coalesce("trip_id", pl.concat_str("train", pl.col("run").replace("", None), separator="/"), "train"),
        stop_id=pl.coalesce("stop_id", "station"),
        stop_sequence=pl.coalesce(pl.col("stop_sequence").cast(pl.UInt32, strict=False), "seq").clip(0, 2**32 - 1),
    )


def _write_trip(update: Any, rows: list[dict[str, Any]]) -> None:
    first = rows[0]
    update.trip.trip_id, update.trip.start_date = first["trip_id"], f"{first['date']:%Y%m%d}"
    for name in ("route_id", "start_time"):
        if first[name]:
            setattr(update.trip, name, first[name])
    if first["measured"] is not None:
        update.timestamp = first["measured"]
    if first["called_off"]:
        update.trip.schedule_relationship = gtfs.TripDescriptor.CANCELED
        return
    update.trip.schedule_relationship = gtfs.TripDescriptor.SCHEDULED
    for _, call in groupby(rows, itemgetter("seq")):
        events = list(call)
        stop = update.stop_time_update.add(stop_sequence=events[0]["stop_sequence"], stop_id=events[0]["stop_id"])
        timed = [row for row in events if row["time"] is not None]
        stop.schedule_relationship = stop.SCHEDULED if timed else stop.SKIPPED
        for row in timed:
            event = getattr(stop, row["event"])
            event.time, event.delay, event.uncertainty = row["time"], row["time"] - row["planned"], row["uncertainty"]
