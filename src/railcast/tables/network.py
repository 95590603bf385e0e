"""A network of stations and sections, and the plan of the trains that run on it."""

from dataclasses import dataclass

import polars as pl

from railcast.language import Text
from railcast.storable import storable
from railcast.tables.account import ROW, Account
from railcast.tables.run_clocks import anchor_clocks
from railcast.tables.runs import RUNS
from railcast.tables.schema import Column, Schema, optional

TRAIN = ["date", "train"]
PLANNED = ["planned_arrival", "planned_departure"]
MOST_TRACKS = 1_000


@storable("network")
@dataclass(frozen=True)
class Network:
    """Where trains can run and where they can stand.

    stations: `station`, and its `sidings` and `yard_tracks`, main tracks not counted.
    sections: `from_station`, `to_station`, `km`, `tracks` and `speed_kmh`, once for each pair of neighbours.
    """

    stations: pl.DataFrame
    sections: pl.DataFrame


def first_call() -> pl.Expr:
    """True on each run's first row, in a plan ordered by run."""
    return pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in TRAIN)


def last_call() -> pl.Expr:
    """True on each run's last row, in a plan ordered by run."""
    return first_call().shift(-1, fill_value=True)


def _filled(frame: pl.DataFrame, **defaults: pl.Expr) -> pl.DataFrame:
    """`frame` with these columns, their defaults standing in for absent columns and empty cells."""
    return frame.with_columns(
        (pl.coalesce(name, default) if name in frame else default).alias(name) for name, default in defaults.items()
    )


def _refuse(frame: pl.DataFrame, account: Account, bad: pl.Expr, problem: Text) -> None:
    """A network or a plan with a row left out would be another one, so a fault here stops the read."""
    for row in frame.filter(bad)[ROW].head(1):
        raise account.error("{problem}", row=row, problem=problem)


def _finish_stations(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = _filled(frame, sidings=pl.lit(0, pl.Int64), yard_tracks=pl.lit(0, pl.Int64))
    _refuse(frame, account, ~pl.col("station").is_first_distinct(), Text("this station is listed twice."))
    _refuse(
        frame,
        account,
        pl.any_horizontal(~pl.col("sidings", "yard_tracks").is_between(0, MOST_TRACKS)),
        Text("sidings and yard_tracks must be from 0 to {most:,}.", most=MOST_TRACKS),
    )
    return frame.select("station", "sidings", "yard_tracks")


def _finish_sections(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    ends, facts = ["from_station", "to_station"], ["km", "tracks", "speed_kmh"]
    _refuse(
        frame,
        account,
        pl.any_horizontal(pl.col(facts) <= 0) | (pl.col("tracks") > MOST_TRACKS),
        Text("km, tracks and speed_kmh must be above 0, and tracks at most {most:,}.", most=MOST_TRACKS),
    )
    _refuse(frame, account, pl.col(ends[0]) == pl.col(ends[1]), Text("a section must join two different stations."))
    pair = [pl.min_horizontal(ends).alias("first"), pl.max_horizontal(ends).alias("second")]
    frame = frame.filter(pl.struct(*pair, *facts).is_first_distinct())
    twice = ~pl.struct(pair).is_first_distinct()
    _refuse(frame, account, twice, Text("this section is listed twice, with different figures."))
    return frame.select(*ends, *facts)


def _anchor_plan(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = _filled(frame, seq=pl.lit(None, pl.Int64), run=pl.lit(""))
    return anchor_clocks(frame, account).drop("run")


def _finish_plan(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    copy = ~pl.struct(pl.exclude(ROW)).is_first_distinct()
    frame = account.set_aside(frame, copy, Text("the same call stands in an earlier row"))
    if frame["seq"].has_nulls():
        # Passing points may have no time, and then only the file's order tells their place.
        time = pl.coalesce(PLANNED)
        order = pl.when(time.is_not_null().all().over(TRAIN)).then(time)
        frame = frame.sort(*TRAIN, order, ROW).with_columns(seq=pl.int_range(1, pl.len() + 1).over(TRAIN))
    frame = frame.sort(*TRAIN, "seq", ROW)
    frame = account.set_aside(frame, first_call() & last_call(), Text("a train with only one call"))
    _refuse_impossible_plan(frame, account)
    no = pl.lit(False)
    frame = _filled(frame, crew_change=no, work=no, stop=pl.any_horizontal(pl.col(PLANNED).is_not_null()))
    # A train's class and top speed need stand on only one of its rows.
    frame = _filled(frame, priority=pl.lit(None, pl.Int64), max_speed_kmh=pl.lit(None, pl.Float64))
    frame = frame.with_columns(pl.col("priority", "max_speed_kmh").forward_fill().backward_fill().over(TRAIN))
    return frame.with_columns(pl.col("priority").fill_null(1)).select(column.name for column in PLAN.columns)


def _refuse_impossible_plan(frame: pl.DataFrame, account: Account) -> None:
    arrival, departure = map(pl.col, PLANNED)
    earlier = pl.coalesce(departure, arrival).forward_fill().shift()
    faults = {
        Text("this train has two calls with the same seq. If it runs twice in a day, give each run its own number."): (
            ~first_call() & (pl.col("seq") == pl.col("seq").shift())
        ),
        Text("a train needs a planned time at its first and last station."): (
            (first_call() | last_call()) & arrival.is_null() & departure.is_null()
        ),
        Text("this planned time is earlier than the one before it."): (
            (departure < arrival) | (~first_call() & (pl.coalesce(arrival, departure) < earlier))
        ),
    }
    if "max_speed_kmh" in frame:
        faults[Text("max_speed_kmh must be above 0.")] = pl.col("max_speed_kmh") <= 0
    for problem, bad in faults.items():
        _refuse(frame, account, bad, problem)


_OF_RUNS = {column.name: column for column in RUNS.columns}

STATIONS = Schema(
    "stations",
    (
        _OF_RUNS["station"],
        Column("sidings", "integer", ("到发线", "到发线数", "侧线", "侧线数"), filled=False),
        optional("yard_tracks", "integer", "调车线", "调车线数", "编组线", "编组线数"),
    ),
    further="drop",
    finish=_finish_stations,
)
SECTIONS = Schema(
    "sections",
    (
        Column("from_station", "text", ("from", "起点站", "起点")),
        Column("to_station", "text", ("to", "终点站", "终点")),
        Column("km", "number", ("length_km", "里程", "公里", "区间长度")),
        Column("tracks", "integer", ("正线数", "线路数")),
        Column("speed_kmh", "number", ("speed", "限速", "允许速度")),
    ),
    further="drop",
    finish=_finish_sections,
)
# The frame always has all these columns, in order of date, train and seq. Priority 1 is the highest.
PLAN = Schema(
    "plan",
    (
        *(_OF_RUNS[name] for name in ("date", "train", "seq", "station", "stop")),
        *(Column(name, "time", _OF_RUNS[name].aliases, filled=False) for name in PLANNED),
        optional("priority", "integer", "优先级", "等级"),
        optional("max_speed_kmh", "number", "max_speed", "最高速度"),
        optional("crew_change", "flag", "换乘务", "乘务换班"),
        optional("work", "flag", "甩挂", "甩挂作业"),
    ),
    further="drop",
    anchor=_anchor_plan,
    finish=_finish_plan,
)
