"""`railcast delay study`, `report` and `graph`: explaining delays from running records."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import Cluster, File, Holidays, Reading, Reporting, Studying
from railcast.cli.output import show_report, wrote
from railcast.cli.parameters import Option
from railcast.errors import InputError
from railcast.language import spoken_language

Trains = Annotated[list[str] | None, Option(metavar="NUMBER", help="Only this train. Repeatable.")]
Minimums = Annotated[Path | None, Option(metavar="FILE", help="Official minimum running and dwell times.")]


@dataclass(frozen=True)
class Choosing:
    """`**choosing.keywords` select the days, trains and territory."""

    between: Annotated[tuple[str, str] | None, Option(metavar="A B", help="Only the territory from A to B.")] = None
    first_day: Annotated[str | None, Option("--from", metavar="DATE", help="First service day.")] = None
    last_day: Annotated[str | None, Option("--to", metavar="DATE", help="Last service day.")] = None
    train: Trains = None

    @property
    def keywords(self) -> dict[str, Any]:
        return {"between": self.between, "first_day": self.first_day, "last_day": self.last_day, "trains": self.train}


@command(app.delay)
def report(
    file: File,
    reporting: Reporting,
    choosing: Choosing,
    reading: Reading,
    station: Annotated[list[str] | None, Option(metavar="NAME", help="Only this station. Repeatable.")] = None,
    threshold: Annotated[
        list[float] | None,
        Option(metavar="MINUTES", help="On time means within this. Repeatable; the first leads. Default: 5, 1, 3, 15."),
    ] = None,
    passes: Annotated[bool, Option("--passes", help="Count passing points in punctuality too.")] = False,
    headway: Annotated[float, Option(metavar="MINUTES", help="Least time between two trains on a track.")] = 3,
    minimums: Minimums = None,
    cluster: Cluster = None,
) -> None:
    """Punctuality, time lost and regained, buffers, knock-on and causes."""
    from railcast import delay

    made = delay.report(
        reading(file),
        thresholds=threshold,
        stations=station,
        passes=passes,
        headway_min=headway,
        minimums=minimums and reading(minimums, main=False),
        **choosing.keywords,
    )
    show_report(made, reporting)


@command(app.delay)
def study(
    file: File,
    reporting: Reporting,
    choosing: Choosing,
    studying: Studying,
    reading: Reading,
    minimums: Minimums = None,
    holidays: Holidays = None,
) -> None:
    """The recovery paper's experiments, on running records or a table of PD, TD, RB, ZC and RT."""
    from railcast import delay

    made = delay.study(
        reading(file),
        minimums=minimums and reading(minimums, main=False),
        holidays=holidays,
        **choosing.keywords,
        **studying.keywords,
    )
    show_report(made, reporting)


@command(app.delay)
def graph(
    file: File,
    reading: Reading,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help=".html, .svg or .png.")] = Path("train-graph.html"),
    day: Annotated[
        str | None, Option("--day", "--date", metavar="DATE", help="Service day. Default: the last.")
    ] = None,
    between: Annotated[tuple[str, str] | None, Option(metavar="A B", help="The corridor's two ends.")] = None,
    station: Annotated[list[str] | None, Option(metavar="NAME", help="Or each of its stations, in order.")] = None,
    hours: Annotated[tuple[float, float] | None, Option(metavar="FIRST LAST", help="Only these hours.")] = None,
    train: Trains = None,
    at: Annotated[str | None, Option(metavar="TIME", help="Draw what was known at this moment.")] = None,
    model: Annotated[Path | None, Option("--model", metavar="MODEL", help="Add its forecast as of --at.")] = None,
) -> None:
    """The time–distance train graph of a day: planned, actual and forecast."""
    from railcast import delay
    from railcast.delay.analysis.train_graph import check_format

    check_format(out)
    if between and station:
        raise InputError("Give the corridor either with --between or with --station, not both.")
    fitted = None if model is None else delay.load(model)
    made = delay.graph(
        reading(file), day=day, corridor=between or station, trains=train, hours=hours, model=fitted, at=at
    )
    made.save(out, spoken_language.get())
    wrote(out)
