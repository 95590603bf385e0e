"""The stations up the side of a train graph, and how far apart they stand."""

from collections.abc import Sequence

import polars as pl

from railcast.delay.recovery.selection import check_known, require_territory
from railcast.errors import InputError
from railcast.language import Text
from railcast.tables import RUN
from railcast.tables.runs import PLANNED


def corridor_of(runs: pl.DataFrame, stations: Sequence[str] = ()) -> pl.DataFrame:
    """station, and its `position` from 0 to 1: by km where the records have it, else by planned time.

    Two `stations` are the ends of the corridor, and more list it whole. With none it is the route with most calls.
    """
    check_known(Text("station"), stations, runs["station"].unique())
    if len(stations) == 1 or len(set(stations)) < len(stations):
        raise InputError("A corridor needs two or more different stations, not {given}.", given=stations)
    if len(stations) > 2:
        calls = _fullest_run(runs.filter(pl.col("station").is_in(stations))).unique("station", keep="first")
        calls = pl.DataFrame({"station": stations}).join(calls, on="station", how="left", maintain_order="left")
    else:
        calls = _between(runs, stations) if stations else _fullest_run(_main_route(runs))
        calls = calls.unique("station", keep="first", maintain_order=True)
    if calls.height < 2:
        raise InputError("No train in these records runs from one station to another.")
    return pl.DataFrame({"station": calls["station"], "position": _positions(calls)})


def _main_route(runs: pl.DataFrame) -> pl.DataFrame:
    route = pl.concat_str(pl.col("station").first(), pl.col("station").last(), separator="\n").over(RUN)
    return runs.filter(route == route.mode().min())


def _between(runs: pl.DataFrame, ends: Sequence[str]) -> pl.DataFrame:
    first, last = (pl.col("seq").filter(pl.col("station") == end).min().over(RUN) for end in ends)
    along = runs.filter(pl.col("seq").is_between(first, last) | pl.col("seq").is_between(last, first))
    require_territory(set(along["station"].head(1)), tuple(ends))
    calls = _fullest_run(along)
    return calls if calls["station"][0] == ends[0] else calls.reverse()


def _fullest_run(runs: pl.DataFrame) -> pl.DataFrame:
    fullest = runs.group_by(RUN, maintain_order=True).len().sort("len", descending=True, maintain_order=True).head(1)
    return runs.join(fullest, on=RUN, how="semi", maintain_order="left")


def _positions(calls: pl.DataFrame) -> pl.Series:
    measures = [pl.col("km")] if "km" in calls.columns else []
    for measure in [*measures, PLANNED.dt.epoch("s")]:
        steps = calls.select(measure.cast(pl.Float64).interpolate().diff().slice(1)).to_series()
        if not steps.has_nulls() and ((steps >= 0).all() or (steps <= 0).all()) and steps.sum():
            # Two points at one km or one minute still need a line each.
            along = pl.Series([0.0]).append(steps.abs().clip(abs(float(steps.sum())) / 1000)).cum_sum()
            return (along / along[-1]).round(4)
    return (pl.int_range(calls.height, eager=True) / (calls.height - 1)).round(4)
