"""The part of the records that a report or study is about: dates, trains, stations and one territory."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date
from difflib import get_close_matches
from functools import reduce
from typing import Any, Self

import polars as pl

from railcast import tables
from railcast.errors import InputError
from railcast.language import Text
from railcast.tables import RUN
from railcast.tables.minimum_times import MINIMUM_TIMES

Names = str | Iterable[str] | None


@dataclass(frozen=True)
class Selection:
    """Empty fields select everything. `between` holds the two border stations of a territory."""

    first_day: date | None = None
    last_day: date | None = None
    trains: tuple[str, ...] = ()
    stations: tuple[str, ...] = ()
    between: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, first_day: date | str | None, last_day: date | str | None, trains: Names, stations: Names, between: Names
    ) -> Self:
        first, last = (None if given is None else tables.day(given) for given in (first_day, last_day))
        if first and last and first > last:
            raise InputError("The first day, {first}, is after the last, {last}.", first=first, last=last)
        borders = names(between)
        if borders and (len(borders) != 2 or borders[0] == borders[1]):
            raise InputError("A territory lies between two different stations, not {given}.", given=borders)
        return cls(first, last, names(trains), names(stations), borders)

    def on_days(self, runs: pl.DataFrame) -> pl.DataFrame:
        if not (self.first_day or self.last_day):
            return runs
        return runs.filter(pl.col("date").is_between(self.first_day or date.min, self.last_day or date.max))

    def of_trains(self) -> pl.Expr:
        return pl.col("train").cast(pl.String).is_in(self.trains) if self.trains else pl.lit(True)

    def at_stations(self, *columns: str) -> pl.Expr:
        """True where any of these columns names a selected station."""
        if not self.stations:
            return pl.lit(True)
        return pl.any_horizontal(pl.col(column).cast(pl.String).is_in(self.stations) for column in columns)

    def check_names(self, trains: Iterable[str], stations: Iterable[str]) -> None:
        """Refuse a name that the records never use: a slip would otherwise narrow the result unseen."""
        check_known(Text("train"), self.trains, trains)
        check_known(Text("station"), (*self.stations, *self.between), stations)

    def given(self) -> dict[str, Any]:
        """The fields that select something."""
        return {name: value for name, value in asdict(self).items() if value}

    def subtitle(self, lead: str) -> str:
        """`lead`, then what was selected beyond the dates."""
        parts = (
            [Text("between {first} and {second}", first=self.between[0], second=self.between[1])]
            if self.between
            else []
        )
        parts += [Text("trains {names}", names=self.trains)] if self.trains else []
        parts += [Text("stations {names}", names=self.stations)] if self.stations else []
        return reduce(lambda first, second: Text("{first} · {second}", first=first, second=second), parts, lead)


def names(given: Names) -> tuple[str, ...]:
    listed = [given] if isinstance(given, str | int) else given or ()
    return tuple(str(name).strip() for name in listed)


def check_known(kind: Text, wanted: Iterable[str], known: Iterable[str]) -> None:
    known = set(known)
    for name in wanted:
        if name not in known:
            near = get_close_matches(name, known, 5, 0.5) or get_close_matches(name.upper(), known, 5, 0)
            raise InputError(
                "The records have no {kind} '{name}'. The nearest are: {near}.", kind=kind, name=name, near=near
            )


def stations_between(runs: pl.DataFrame, borders: tuple[str, ...]) -> set[str]:
    """Every station that some run calls at or passes on its way from one border to the other, borders included."""
    at_border = pl.col("station").is_in(borders)
    visits = runs.select(*RUN, "station").with_row_index().filter(at_border)
    crossings = visits.with_columns(start=pl.col("index").shift().over(RUN), other=pl.col("station").shift().over(RUN))
    rows = crossings.filter(pl.col("station") != pl.col("other")).select(pl.int_ranges("start", pl.col("index") + 1))
    return set(runs["station"].gather(rows.to_series().explode().drop_nulls()).unique())


def require_territory(stations: set[str], borders: tuple[str, ...]) -> None:
    if not stations:
        raise InputError(
            "No train runs between {first} and {second}. Name two stations of one line.",
            first=borders[0],
            second=borders[1],
        )


def inside(territory: set[str]) -> pl.Expr:
    """True from a run's first call in the territory to its last. A run that only touches it is outside."""
    there = pl.col("station").is_in(sorted(territory))
    so_far, in_all = there.cum_sum().over(RUN), there.sum().over(RUN)
    return (in_all >= 2) & (there | so_far.is_between(1, in_all - 1))


def clipped(runs: pl.DataFrame, territory: set[str]) -> pl.DataFrame:
    """Each run's part in the territory: from its arrival at the first station to its arrival at the last."""
    part = runs.filter(inside(territory))
    leaves = (pl.col("seq") == pl.col("seq").max().over(RUN)) & pl.col("planned_arrival").is_not_null()
    return part.with_columns(pl.when(~leaves).then(pl.col("planned_departure", "actual_departure")))


def read_minimums(source: tables.Source | None) -> pl.DataFrame | None:
    return None if source is None else tables.read(source, MINIMUM_TIMES).frame


def common_zone(zones: Iterable[str | None]) -> str | None:
    """The zone of blocks of days that were read apart."""
    first, *others = set(zones)
    if others:
        raise InputError("These files carry different offsets from UTC. Give the railway's zone with --timezone.")
    return first
