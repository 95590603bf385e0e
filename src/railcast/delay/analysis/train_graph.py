"""`delay graph`: the time–distance train graph of one day on one corridor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from railcast import parallel, tables
from railcast.delay.analysis import graph_spec
from railcast.delay.analysis.corridor import corridor_of
from railcast.delay.recovery.selection import Names, check_known, common_zone, names
from railcast.errors import InputError
from railcast.files import REPORT_SUFFIXES
from railcast.language import Language, Text
from railcast.report import Report, Section
from railcast.report.drawing import save_picture
from railcast.tables import RUN, RUNS, Source, Table
from railcast.tables.times import ZONE_UNKNOWN

if TYPE_CHECKING:
    from railcast.delay.model import DelayModel

PICTURES = (".svg", ".png")
MOST_POINTS = 200_000
LAST_HOUR = 72
MOST_BLOCKS_WHOLE, LEADING_DAYS = 2, 14
# Trains due later than this have little but their usual delay to go by, and their bands would hide the others.
DUE_WITHIN_MIN = 30


@dataclass(frozen=True, repr=False)
class Graph(Report):
    """A report of one chart, which also saves as a picture. Its table `points` holds what is drawn."""

    def save(self, path: str | Path, lang: Language = "en") -> None:
        """By the ending: a page (.html), a picture (.svg, .png) or the points (.csv, .parquet, .xlsx)."""
        check_format(path)
        if Path(path).suffix.lower() not in PICTURES:
            return super().save(path, lang)
        labelled = Text("{first} · {second}", first=self.subtitle, second=Text("Simulated data"))
        title = {"text": self.title, "subtitle": labelled if self.simulated else self.subtitle, "fontSize": 16}
        return save_picture(self.sections[0].charts[0] | {"title": title, "padding": 14}, path, lang)


def check_format(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (*REPORT_SUFFIXES, *PICTURES):
        raise InputError("Cannot tell the format of {path}. End it in .html, .svg, .png or .csv.", path=path)


def graph(
    source: Source,
    *,
    day: date | str | None = None,
    corridor: Names = None,
    trains: Names = None,
    hours: Sequence[float] | None = None,
    model: "DelayModel | None" = None,
    at: datetime | str | None = None,
) -> Graph:
    """Planned and actual lines of one service day: by default that of `at`, or else the last on record.

    corridor: its two end stations, or all its stations in order. By default, the route with most calls.
    hours: the first and last hour to show, such as (6, 12). By default all of `day`, or five hours around `at`.
    at: draw only what was known then. model: add its forecast as of `at`, with the 80% band.
    """
    if model is not None and at is None:
        raise InputError("A forecast needs a moment. Add --at, such as --at '2025-03-05 14:30'.")
    table = _read(source, day or at, None if model is None else model.timezone)
    moment = None if at is None else tables.moments([at], table.zone)[0]
    shown_day = tables.day(day) if day else moment.date() if moment else table.frame["date"][-1]
    runs = _runs_of(table.frame, shown_day, with_earlier=day is None and at is not None)
    line = corridor_of(runs, names(corridor))
    if chosen := names(trains):
        check_known(Text("train"), chosen, runs["train"].unique())
        runs = runs.filter(pl.col("train").is_in(chosen))
    forecast = None if model is None else model.predict(table, at=moment, within=DUE_WITHIN_MIN)
    points = graph_spec.points_of(runs, line, forecast, moment)
    if points.height:
        window = _window(points, shown_day, hours, None if day else moment)
        points = graph_spec.within(points, window)
    if points.is_empty():
        raise InputError("No train runs on this corridor in these hours of {day}.", day=shown_day)
    if points.height > MOST_POINTS:
        raise InputError("A graph holds {most:,} arrivals and departures. Narrow it with --hours.", most=MOST_POINTS)
    chart = graph_spec.graph_chart(points, line, window, moment)
    hint = Text("Point at a line to name its train. Scroll to zoom in time, drag to move, and double-click to go back.")
    when = str(shown_day) if moment is None else Text("As of {moment:%Y-%m-%d %H:%M}", moment=moment)
    first, last = line["station"][0], line["station"][-1]
    return Graph(
        Text("Train graph: {first} – {last}", first=first, last=last),
        [],
        [Section(Text("{count:,} trains", count=points.n_unique(RUN)), [hint], [chart])],
        {"points": points},
        subtitle=Text("{first} · {second}", first=when, second="UTC") if table.zone == ZONE_UNKNOWN else when,
        settings={"day": shown_day, "at": moment, "corridor": line["station"].to_list()},
        simulated=table.simulated or (model is not None and model.about.simulated),
    )


def _read(source: Source, when: date | str | None, zone: str | None) -> Table:
    """The records or, of a folder too large to hold, the days that lead up to `when`."""
    blocks = tables.blocks(source)
    if len(blocks) <= MOST_BLOCKS_WHOLE:
        return tables.read(source, RUNS, timezone=zone)
    last = None if when is None else tables.moments([when], "UTC")[0].date()
    parts = parallel.map(partial(_latest_days, last, zone), blocks, Text("Finding the day"), local=True)
    common_zone(part.zone for part in parts)
    runs = pl.concat((part.frame for part in parts), how="diagonal_relaxed").sort(*RUN, "seq")
    if runs.is_empty():
        raise InputError("No train runs on this corridor in these hours of {day}.", day=last)
    return replace(parts[-1], frame=runs)


def _latest_days(last: date | None, zone: str | None, block: Source) -> Table:
    table = tables.read(block, RUNS, timezone=zone, quiet=True)
    end = last or table.frame["date"][-1]
    # One day more, since a moment with an offset may fall on another date here.
    span = (end - timedelta(LEADING_DAYS), end + timedelta(1)) if last else (end, end)
    return replace(table, frame=table.frame.filter(pl.col("date").is_between(*span)))


def _runs_of(runs: pl.DataFrame, day: date, with_earlier: bool) -> pl.DataFrame:
    """`with_earlier` adds the days before, whose overnight trains may still be under way."""
    of_day = runs.filter(pl.col("date").is_between(day - timedelta(hours=LAST_HOUR * with_earlier), day))
    if of_day.is_empty():
        raise InputError(
            "The records have no train on {day}. They run from {first} to {last}.",
            day=day,
            first=runs["date"][0],
            last=runs["date"][-1],
        )
    return of_day


def _window(points: pl.DataFrame, day: date, hours: Sequence[float] | None, at: datetime | None) -> graph_spec.Window:
    if hours is None:
        return graph_spec.whole_span(points) if at is None else graph_spec.around(at)
    if len(hours) != 2 or not 0 <= hours[0] < hours[1] <= LAST_HOUR:
        raise InputError("The hours must rise from 0 to at most {last}, as in --hours 6 12.", last=LAST_HOUR)
    midnight = datetime.combine(day, datetime.min.time(), points["planned"][0].tzinfo)
    return midnight + timedelta(hours=hours[0]), midnight + timedelta(hours=hours[1])
