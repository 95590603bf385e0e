"""The twelve inputs of Jiang, Ge, Chen and Mi, from a network and planned times alone."""

import polars as pl

from railcast.errors import InputError
from railcast.freight.conflicts import COUNTS, conflict_counts
from railcast.language import notify
from railcast.tables.legs import legs
from railcast.tables.network import TRAIN, Network
from railcast.tables.times import localise

TWELVE = ["route_km", "sidings", "yard_tracks", *COUNTS, "speed_kmh", "crew_changes", "remarshallings"]
# The paper's text names this one too.
LINE_TRACKS = "line_tracks"
ROUTE_INPUTS = [*TWELVE, LINE_TRACKS]
# How far a trip's planned departure may be from that of its run in the plan.
MATCH_WITHIN = "1h"


def route_inputs(network: Network, plan: pl.DataFrame) -> pl.DataFrame:
    """One row per run of the plan, with its `date`, `train`, `origin`, `destination` and `planned_departure`.

    route_km: the sum of its sections. sidings, yard_tracks: summed over every station on the way, ends included.
    The six conflict counts: see `conflict_counts`.
    speed_kmh: the lower of line speed and train speed. line_tracks: main tracks. Both are means by distance.
    crew_changes, remarshallings: the calls before the destination with `crew_change`, and with `work`.
    """
    calls, km = legs(network, plan), pl.col("km")
    onward = km.is_not_null()
    runs = calls.group_by(TRAIN, maintain_order=True).agg(
        origin=pl.col("station").first(),
        destination=pl.col("station").last(),
        planned_departure=pl.col("planned_departure").first(),
        route_km=km.sum(),
        sidings=pl.col("sidings").sum(),
        yard_tracks=pl.col("yard_tracks").sum(),
        speed_kmh=(pl.min_horizontal("speed_kmh", "max_speed_kmh") * km).sum() / km.sum(),
        crew_changes=(pl.col("crew_change") & onward).sum(),
        remarshallings=(pl.col("work") & onward).sum(),
        line_tracks=(pl.col("tracks") * km).sum() / km.sum(),
    )
    return runs.hstack(conflict_counts(calls)).select(pl.exclude(ROUTE_INPUTS), *ROUTE_INPUTS)


def with_route_inputs(trips: pl.DataFrame, network: Network, plan: pl.DataFrame) -> pl.DataFrame:
    """`trips` with the inputs of the planned run that has the same ends, train and, within an hour, departure."""
    runs = route_inputs(network, plan)
    keys = ["origin", "destination", *(["train"] if trips["train"].count() else [])]
    departure = _in_zone_of(runs["planned_departure"], trips["planned_departure"])
    runs = runs.select(*keys, pl.col(ROUTE_INPUTS).cast(pl.Float64), departure).sort("planned_departure")
    matched = (
        trips.select(*keys, "planned_departure")
        .with_row_index()
        .sort("planned_departure")
        .join_asof(
            runs, on="planned_departure", by=keys, strategy="nearest", tolerance=MATCH_WITHIN, check_sortedness=False
        )
        .sort("index")
    )
    lost = trips["trip"].filter(matched["route_km"].is_null())
    if len(lost) == trips.height:
        raise InputError("No trip is in the plan. A trip must have its run's {keys} and planned departure.", keys=keys)
    if len(lost):
        notify(
            "{count:,} trips are not in the plan, so they lack its inputs. The first is {trip}.",
            count=len(lost),
            trip=lost[0],
        )
    return trips.with_columns(matched.select(ROUTE_INPUTS))


def _in_zone_of(times: pl.Series, like: pl.Series) -> pl.Series:
    own, zone = (getattr(column.dtype, "time_zone", None) for column in (times, like))
    if zone is None:
        return times.dt.replace_time_zone(None)
    return (
        times.dt.convert_time_zone(zone)
        if own
        else pl.select(localise(pl.lit(times), zone).alias(times.name)).to_series()
    )
