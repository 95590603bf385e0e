"""What GTFS-Realtime snapshots say of each call: what was measured, and what only forecast."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from railcast.tables.formats.gtfs import Timetable
from railcast.tables.formats.gtfs_matching import CANCELED, DELETED, KEY, OF_CALL, matched
from railcast.tables.formats.gtfs_snapshots import frames, parse

SKIPPED, NO_DATA = 1, 2
EVENTS = ("arrival", "departure")
# A forecast made moments before the event says nothing of the forecaster, so we keep one made at least this early.
LEAD_S = 600
LARGEST_DELAY_S = 30 * 86_400
# Stands for "unknown from here on" while delays are carried forward.
UNKNOWN = 2**40
STATED = ("stated_arrival_s", "arrival_measured", "stated_departure_s", "departure_measured", "skipped")
FORECAST = ("forecast_arrival", "forecast_departure", "forecast_made_at")


def snapshot_runs(content: bytes, timetable: Timetable) -> pl.DataFrame:
    """Running records of every rail trip in one snapshot, with all its planned calls, in order of run and seq.

    An actual time is null where this snapshot does not state it, as producers drop past stops. Beside the runs
    table's columns come trip_id, stop_id, stop_sequence, route_id and start_time, as in the static feed.
    """
    return as_runs(knowledge([parse(content)], timetable)[0], timetable.zone)


def knowledge(messages: Iterable[Any], timetable: Timetable) -> tuple[pl.DataFrame, set[str]]:
    """What these snapshots, in order of time, leave known of each call; and the trips that have no plan."""
    calls, unknown = matched(*frames(messages), timetable)
    return merged(_statements(calls)), unknown


def merged(known: pl.DataFrame) -> pl.DataFrame:
    """One row per call, in which later rows overrule earlier ones wherever they speak."""
    known = known.filter(pl.col("own_plan") == pl.col("own_plan").last().over(KEY))
    return known.group_by(*KEY, "seq").agg(
        pl.col("own_plan", "trip_cancelled", *(name for name in OF_CALL if name != "seq")).last(),
        pl.col(*STATED, *_named("last"), *_named("early")).drop_nulls().last(),
        pl.col(_named("first")).drop_nulls().first(),
    )


def as_runs(known: pl.DataFrame, zone: str) -> pl.DataFrame:
    def instant(seconds: pl.Expr) -> pl.Expr:
        return pl.from_epoch(pl.when(seconds > 0).then(seconds)).dt.replace_time_zone("UTC").dt.convert_time_zone(zone)

    actual = {f"actual_{e}": instant(pl.when(f"{e}_measured").then(f"stated_{e}_s")) for e in EVENTS}
    measured = pl.any_horizontal(time.is_not_null() for time in actual.values())
    cancelled = (pl.col("trip_cancelled") & ~measured) | pl.col("skipped").fill_null(False)
    kept = {
        name: instant(
            pl.when(measured).then(pl.coalesce(f"early_{name}", f"first_{name}")).when(~cancelled).then(f"last_{name}")
        )
        for name in FORECAST
    }
    return (
        known.with_columns(**actual, **kept, cancelled=cancelled)
        .select(
            *("date", "train", "run", "seq", "station", "stop"),
            *(f"{kind}_{event}" for event in EVENTS for kind in ("planned", "actual")),
            *("cancelled", *FORECAST, "trip_id", "stop_id", "stop_sequence", "route_id", "start_time"),
        )
        .sort("date", "train", "run", "seq")
    )


def _named(which: str) -> list[str]:
    return [f"{which}_{name}" for name in FORECAST]


def _statements(calls: pl.DataFrame) -> pl.DataFrame:
    """What each update says of each call of its run."""
    status, made_s = pl.col("stop_status"), pl.col("made_s")
    trip_cancelled = pl.col("trip_status").is_in([CANCELED, DELETED])
    planned_s = {event: pl.col(f"planned_{event}").dt.epoch("s") for event in EVENTS}
    for event, plan_s in planned_s.items():
        # If both are given, `time` wins.
        time_s = pl.coalesce(f"{event}_time", plan_s + pl.col(f"{event}_delay"))
        usable = ~trip_cancelled & ~status.is_in([SKIPPED, NO_DATA]) & ((time_s - plan_s).abs() < LARGEST_DELAY_S)
        # No flag marks a measurement. It must be past, not said to be uncertain, and not after the train was last seen.
        measured = (time_s <= pl.col("seen_s")) & (pl.col(f"{event}_uncertainty") == 0)
        calls = calls.with_columns(
            pl.when(usable).then(time_s).alias(f"stated_{event}_s"),
            pl.when(usable).then(measured).alias(f"{event}_measured"),
        )
    arrival_delay, departure_delay = (pl.col(f"stated_{event}_s") - planned_s[event] for event in EVENTS)
    first = pl.col("update").ne_missing(pl.col("update").shift())
    of_trip = pl.when(first).then(pl.col("trip_delay_s").fill_null(UNKNOWN))
    leaving = pl.coalesce(
        pl.when(status == NO_DATA).then(UNKNOWN), departure_delay, arrival_delay, of_trip
    ).forward_fill()
    arriving = pl.when(status == NO_DATA).then(UNKNOWN).otherwise(pl.coalesce(of_trip, leaving.shift()))
    calls = calls.with_columns(
        *(
            _forecast_s(event, planned_s[event] + pl.when(delay != UNKNOWN).then(delay)).alias(f"forecast_{event}")
            for event, delay in zip(EVENTS, (arriving, leaving), strict=True)
        ),
        trip_cancelled=trip_cancelled,
        # The update is silent on the calls before its first stop.
        skipped=pl.when(pl.when(status.is_not_null()).then("update").forward_fill() == pl.col("update")).then(
            status.eq_missing(SKIPPED)
        ),
        forecast_made_at=made_s,
    )
    next_s = pl.when(~trip_cancelled & status.ne_missing(SKIPPED)).then(pl.coalesce(FORECAST[:2]))
    kinds = {"first": next_s.is_not_null(), "last": next_s.is_not_null(), "early": next_s >= made_s + LEAD_S}
    # 0 stands for "none in this snapshot", so that a call's three forecast columns always come from the same one.
    return calls.with_columns(
        pl.when(applies).then(pl.col(name).fill_null(0)).alias(f"{which}_{name}")
        for which, applies in kinds.items()
        for name in FORECAST
    )


def _forecast_s(event: str, carried_s: pl.Expr) -> pl.Expr:
    """The time stated but not measured, or else the one that the delay before implies, if that is still to come."""
    measured = pl.col(f"{event}_measured")
    return (
        pl.when(~measured)
        .then(f"stated_{event}_s")
        .when(measured.is_null() & (carried_s > pl.col("made_s")))
        .then(carried_s)
    )
