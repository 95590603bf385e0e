"""From tables to the simulation's trains, and from what happened to running records."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from operator import attrgetter

import polars as pl

from railcast.simulation.railway import NEVER, Call, Incident, Lane, Station, Train, Way
from railcast.simulation.rules import Rules
from railcast.simulation.traffic import Traffic
from railcast.tables.network import TRAIN, Network, first_call
from railcast.tables.runs import EVENTS, TIMES

# The least time that a leg can take: its length over the lower of the line's and the train's speed.
FASTEST_MIN = 60 * pl.col("km") / pl.min_horizontal("speed_kmh", "max_speed_kmh")
PLANNED_RUN_MIN = (pl.col("next_arrival") - pl.col("planned_departure")).dt.total_seconds() / 60
# What a call is given where the caller has no such column. `Call` says what each means.
UNDISTURBED = {
    "least_dwell_min": pl.lit(0.0),
    "hold_min": pl.lit(0.0),
    "hold_cause": pl.lit(None, pl.String),
    "least_run_min": pl.max_horizontal(FASTEST_MIN, PLANNED_RUN_MIN),
    "aim": pl.when(False).then("next_arrival"),
    "slow_min": pl.lit(0.0),
    "slow_cause": pl.lit(None, pl.String),
}
LOSSES = [f"{event}_{part}" for event in EVENTS for part in ("primary_min", "knock_on_min", "caused_by")]
# Staff note a cause only for a loss of about a minute or more.
NOTED_MIN = 1.0


@dataclass(frozen=True)
class Disruption:
    """For a while, trains lose `slow_min` on one direction of a section or, if that is 0, cannot enter it."""

    section: int
    forward: bool
    start: datetime
    end: datetime
    slow_min: float
    cause: str


def run_trains(
    network: Network, calls: pl.DataFrame, rules: Rules, disruptions: Sequence[Disruption] = ()
) -> pl.DataFrame:
    """`calls`, which are `legs` with any of the columns of UNDISTURBED, and what became of them.

    actual_arrival, actual_departure: to the second.
    cause: of the larger primary loss on the way in or at the station, if it reached a minute.
    arrival_primary_min, arrival_knock_on_min: lost on the way in, by a disturbance and by other trains.
    arrival_caused_by: the train that it last waited for there. `departure_*`: the same, at the station.
    """
    zero = pl.col("planned_departure").min()
    start = calls.select(zero).item()
    ways = _ways(network)
    for event in sorted(disruptions, key=attrgetter("start")):
        span = [(time - start).total_seconds() / 60 for time in (event.start, event.end)]
        ways[event.section, event.forward].incidents.append(Incident(span[0], span[1], event.slow_min, event.cause))
    made = _calls(calls, _stations(network), ways, zero)
    Traffic(_trains(calls, made), rules).run()
    return _with_outcomes(calls, made, zero)


def records(outcomes: pl.DataFrame, *further: str) -> pl.DataFrame:
    """The outcomes of `run_trains` as running records, in which `km` counts from each train's origin."""
    total = pl.col("km").fill_null(0).cum_sum().shift(fill_value=0)
    from_origin = (total - pl.when(first_call()).then(total).forward_fill()).round(3)
    return outcomes.select(
        *TRAIN, "seq", "station", "stop", *TIMES, "cause", from_origin, *further, simulated=pl.lit(True)
    )


def _stations(network: Network) -> dict[str, Station]:
    wide = network.sections.filter(pl.col("tracks") > 1)
    on_wide = {*wide["from_station"], *wide["to_station"]}
    sides = network.stations.select("station", pl.col("sidings") + pl.col("yard_tracks"))
    return {name: Station(name, count, single=name not in on_wide) for name, count in sides.iter_rows()}


def _ways(network: Network) -> dict[tuple[int, bool], Way]:
    return {
        (section, forward): Way(section, tracks == 1, [Lane() for _ in range(max(tracks // 2, 1))])
        for section, tracks in enumerate(network.sections["tracks"])
        for forward in (True, False)
    }


def _calls(
    calls: pl.DataFrame, stations: dict[str, Station], ways: dict[tuple[int, bool], Way], zero: pl.Expr
) -> list[Call]:
    def minutes(time: pl.Expr) -> pl.Expr:
        return (time - zero).dt.total_microseconds() / 60e6

    calls = calls.with_columns(default.alias(name) for name, default in UNDISTURBED.items() if name not in calls)
    rows = calls.with_columns(
        due=minutes(pl.coalesce("planned_departure", "planned_arrival")), aim=minutes(pl.col("aim")).fill_null(NEVER)
    ).select("station", "section", "forward", "stop", "due", *UNDISTURBED)
    return [
        Call(stations[station], ways.get((section, forward)), *rest)
        for station, section, forward, *rest in rows.iter_rows()
    ]


def _trains(calls: pl.DataFrame, made: list[Call]) -> list[Train]:
    firsts = calls.with_row_index().filter(first_call())
    spans = pairwise([*firsts["index"], len(made)])
    return [
        Train(name, priority, made[first:end])
        for (name, priority), (first, end) in zip(firsts.select("train", "priority").iter_rows(), spans, strict=True)
    ]


def _with_outcomes(calls: pl.DataFrame, made: list[Call], zero: pl.Expr) -> pl.DataFrame:
    causes = [f"{event}_cause" for event in EVENTS]
    calls = calls.with_columns(
        pl.Series(name, list(map(attrgetter(name), made)), pl.String if "cause" in name else pl.Float64)
        for name in (*EVENTS, *LOSSES, *causes)
    )
    calls = calls.with_columns(pl.col(name for name in LOSSES if name.endswith("_min")).round(3).abs())
    on_way, standing = (pl.when(pl.col(f"{e}_primary_min") >= NOTED_MIN).then(f"{e}_cause") for e in EVENTS)
    larger_on_way = pl.col("arrival_primary_min") > pl.col("departure_primary_min")
    return calls.with_columns(
        *((zero + pl.duration(seconds=(pl.col(e) * 60).round().cast(pl.Int64))).alias(f"actual_{e}") for e in EVENTS),
        cause=pl.coalesce(pl.when(larger_on_way).then(on_way), standing, on_way),
    ).drop(*EVENTS, *causes)
