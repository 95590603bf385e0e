"""Laying a plan on its network: every station that each train passes, and the section that it takes next."""

import heapq
from collections import defaultdict

import polars as pl

from railcast.errors import InputError
from railcast.tables.names import spelled_as
from railcast.tables.network import TRAIN, Network, first_call, last_call

Neighbours = dict[str, dict[str, float]]


def legs(network: Network, plan: pl.DataFrame) -> pl.DataFrame:
    """The plan with one row for every station on each train's way, in order of run, and `seq` counted from 1.

    Rows that repeat a station become one. Stations that the plan skips are passed on the shortest way, at times
    shared out by distance. `planned_arrival` is null only at the origin and `planned_departure` at the destination.

    sidings, yard_tracks: of the row's station.
    next_station, next_arrival: where the leg that leaves this row ends, and its planned time there.
    section, forward: the leg's row in `network.sections`, and whether it runs from `from_station` to `to_station`.
    km, tracks, speed_kmh: of that section. All about the leg is null at the destination.
    """
    plan = spelled_as(plan, station=network.stations["station"])
    for call in plan.join(network.stations, on="station", how="anti").head(1).iter_rows(named=True):
        raise InputError(
            "Train {train} on {date} calls at {station}, which the network does not have.",
            train=call["train"],
            date=call["date"],
            station=call["station"],
        )
    ways = _ways(network)
    calls = _with_skipped(_with_next(_without_doubles(plan.sort(*TRAIN, "seq"))), ways)
    if calls.is_empty():
        raise InputError("No train of the plan leaves its station.")
    calls = _with_next(calls).join(ways, on=["station", "next_station"], how="left", maintain_order="left")
    calls = _with_all_times(calls).join(network.stations, on="station", how="left", maintain_order="left")
    row = pl.int_range(pl.len())
    return calls.with_columns(
        seq=row - pl.when(first_call()).then(row).forward_fill() + 1,
        stop=pl.col("stop") | first_call() | last_call(),
        next_arrival=pl.col("planned_arrival").shift(-1),
    )


def _ways(network: Network) -> pl.DataFrame:
    """Each section once in either direction."""
    sections = network.sections.with_columns(section=pl.int_range(pl.len()))
    ends = [("from_station", "to_station", True), ("to_station", "from_station", False)]
    return pl.concat(
        sections.select("section", "km", "tracks", "speed_kmh", station=start, next_station=end, forward=forward)
        for start, end, forward in ends
    )


def _with_next(calls: pl.DataFrame) -> pl.DataFrame:
    return calls.with_columns(next_station=pl.when(~last_call()).then(pl.col("station").shift(-1)))


def _without_doubles(plan: pl.DataFrame) -> pl.DataFrame:
    new_call = first_call() | (pl.col("station") != pl.col("station").shift())
    if plan.select(new_call.all()).item():
        return plan
    calls = plan.with_columns(_call=new_call.cum_sum(), _origin=first_call())
    # A train's time runs from the moment it first moves, though that is within its first station.
    departure = pl.col("planned_departure")
    doubled = calls.filter(~new_call | ~new_call.shift(-1, fill_value=True)).group_by("_call")
    merged = doubled.agg(
        pl.col("stop", "crew_change", "work").any(),
        pl.when(pl.col("_origin").first()).then(departure.min()).otherwise(departure.max()),
    )
    calls = calls.filter(new_call).update(merged, on="_call")
    return calls.drop("_call", "_origin").filter(~(first_call() & last_call()))


def _with_skipped(calls: pl.DataFrame, ways: pl.DataFrame) -> pl.DataFrame:
    pair = ["station", "next_station"]
    jumps = calls.drop_nulls("next_station").join(ways, on=pair, how="anti").unique(pair, keep="first")
    if jumps.is_empty():
        return calls
    neighbours: Neighbours = defaultdict(dict)
    for station, next_station, km in ways.select(*pair, "km").iter_rows():
        neighbours[station][next_station] = km
    paths = []
    for jump in jumps.iter_rows(named=True):
        paths.append(shortest_path(neighbours, jump["station"], jump["next_station"])[:-1])
        if not paths[-1]:
            raise InputError(
                "Train {train} on {date} runs from {station} to {next_station}, which no sections join.",
                **{name: jump[name] for name in (*TRAIN, *pair)},
            )
    calls = calls.join(jumps.select(*pair, _via=pl.Series(paths)), on=pair, how="left", maintain_order="left")
    calls = calls.with_columns(_via=pl.coalesce("_via", pl.concat_list("station"))).explode("_via")
    planned = pl.col("_via") == pl.col("station")
    return calls.with_columns(
        pl.col("stop", "crew_change", "work") & planned,
        *(pl.when(planned).then(name) for name in ("planned_arrival", "planned_departure")),
        station="_via",
    ).drop("_via")


def shortest_path(neighbours: Neighbours, start: str, end: str) -> list[str]:
    """The stations from start to end, both included, or none if there is no way."""
    frontier, reached = [(0.0, [start])], set()
    while frontier:
        km, path = heapq.heappop(frontier)
        if path[-1] == end:
            return path
        if path[-1] not in reached:
            reached.add(path[-1])
            for station, length in neighbours[path[-1]].items():
                heapq.heappush(frontier, (km + length, [*path, station]))
    return []


def _with_all_times(calls: pl.DataFrame) -> pl.DataFrame:
    arrival = pl.coalesce("planned_arrival", "planned_departure")
    departure = pl.coalesce("planned_departure", "planned_arrival")
    km = pl.col("km").fill_null(0).cum_sum().shift(fill_value=0)
    timed_km = pl.when(arrival.is_not_null()).then(km)
    share = (km - timed_km.forward_fill()) / (timed_km.backward_fill() - timed_km.forward_fill())
    span_s = (arrival.backward_fill() - departure.forward_fill()).dt.total_seconds()
    passing = departure.forward_fill() + pl.duration(seconds=(share * span_s).round().cast(pl.Int64, strict=False))
    return calls.with_columns(
        planned_arrival=pl.when(~first_call()).then(pl.coalesce(arrival, passing)),
        planned_departure=pl.when(~last_call()).then(pl.coalesce(departure, passing)),
    )
