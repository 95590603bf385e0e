"""The report's sums for one block of days. They add up, so a national year never has to be in memory at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from railcast.delay.analysis import blame, knock_on, punctuality, time_use
from railcast.delay.recovery.moves import moves_of
from railcast.delay.recovery.selection import Selection, inside
from railcast.delay.recovery.trace import Trace

# Every other column of a tally is a sum.
KEYS = {"point", "station", "train", "date", "hour", "step", "victim", "cause", *time_use.PLACE, *punctuality.HANDOVER}


@dataclass(frozen=True)
class Question:
    """What the user asked of the report. `territory` holds the stations of `selection.between`."""

    selection: Selection
    thresholds: tuple[float, ...]
    passes: bool
    headway_min: float
    official: pl.DataFrame | None
    territory: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Tally:
    """`counts` is empty if nothing was selected. `trains`, `stations` and `days` are all that the records hold.

    `in_utc`: the times carried several offsets and no zone was given, so their hours are not the railway's.
    """

    counts: dict[str, pl.DataFrame]
    trains: set[str]
    stations: set[str]
    days: set
    simulated: bool
    in_utc: bool = False

    @classmethod
    def of(cls, runs: pl.DataFrame, simulated: bool, question: Question) -> Self:
        trains, stations, days = (set(runs[name].unique()) for name in ("train", "station", "date"))
        runs = question.selection.on_days(runs)
        return cls(_count(runs, question) if runs.height else {}, trains, stations, days, simulated)

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        names = dict.fromkeys(name for part in parts for name in part.counts)
        return cls(
            {name: _added([part.counts[name] for part in parts if name in part.counts]) for name in names},
            set().union(*(part.trains for part in parts)),
            set().union(*(part.stations for part in parts)),
            set().union(*(part.days for part in parts)),
            any(part.simulated for part in parts),
        )


def _count(runs: pl.DataFrame, question: Question) -> dict[str, pl.DataFrame]:
    selection, trace = question.selection, Trace.of(runs)
    calls = runs.with_columns(
        pl.col("station", "train").cast(pl.Categorical),
        inside=inside(question.territory) if question.territory else pl.lit(True),
        run_number=trace.run[::2],
    )
    judged = punctuality.judged_calls(calls, trace).filter(selection.of_trains())
    counts = punctuality.count(judged.filter(selection.at_stations("station")), question.thresholds, question.passes)
    if question.territory:
        counts["handover"] = punctuality.count_handovers(judged)

    # Every train and station takes part in finding who held whom; the selection only decides what is counted.
    moves = knock_on.attribute(calls, moves_of(calls, trace), question.headway_min)
    official_s = pl.lit(None, pl.Float64)
    if question.official is not None:
        official_s = pl.lit(time_use.official_buffer_s(calls, trace, question.official, moves))
    wanted = selection.at_stations("from_station", "station")
    if question.territory:
        wanted &= _within_territory(calls, moves)
    moves = moves.with_columns(wanted=wanted, official_s=official_s)
    if selection.trains:
        moves = moves.with_columns(calls["train"].gather(moves["row"]))
    counts |= time_use.count(moves.lazy().filter("wanted", selection.of_trains()))
    chosen = calls.filter("inside", selection.of_trains(), selection.at_stations("station"))
    counts |= blame.count(knock_on.losses_of(calls, moves).filter("wanted"), chosen, selection)
    return {name: table.with_columns(pl.col(pl.Categorical).cast(pl.String)) for name, table in counts.items()}


def _within_territory(calls: pl.DataFrame, moves: pl.DataFrame) -> pl.Expr:
    """A territory answers for a train from its arrival at the first station to its arrival at the last."""
    stays = calls["inside"] & calls["inside"].shift(-1, fill_value=True)
    stays = stays | (calls["inside"] & (calls["run_number"].diff(-1).fill_null(1) != 0))
    ends_inside = pl.when("departs").then(stays.gather(moves["row"])).otherwise(calls["inside"].gather(moves["row"]))
    # A run's first loss, which has no move before it, belongs to where the run began.
    start = calls.select(pl.col("inside").first().over("run_number")).to_series().gather(moves["row"])
    return ends_inside & pl.lit(calls["inside"].gather(moves["from_row"])).fill_null(start)


def _added(tables: list[pl.DataFrame]) -> pl.DataFrame:
    if len(tables) == 1:
        return tables[0]
    return pl.concat(tables).group_by(name for name in tables[0].columns if name in KEYS).sum()
