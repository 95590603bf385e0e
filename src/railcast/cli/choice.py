"""`railcast choice`."""

from pathlib import Path
from typing import Annotated, Literal

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import (
    Backtesting,
    File,
    Fitting,
    ModelFile,
    ModelOut,
    Out,
    Reading,
    Reporting,
    Studying,
    Tables,
    pairs,
)
from railcast.cli.output import save_model, show_report, show_table
from railcast.cli.parameters import Argument, Option
from railcast.errors import InputError

Target = Annotated[
    str | None, Option(metavar="COLUMN", help="FILE is bookings, and this column holds the chosen label.")
]


@command(app.choice)
def fit(
    file: File, out: ModelOut, fitting: Fitting, reading: Reading, target: Target = None, tables: Tables = None
) -> None:
    """Learn from choices or bookings.

    Models: default, forest, logit, knn, svm, constant. A logit also prints its estimates, which --tables saves.
    """
    from railcast import choice

    if tables is not None and fitting.model != "logit":
        raise InputError("Only a logit has coefficients to report. Fit with --model logit.")
    model = choice.fit(reading(file), target=target, **fitting.keywords)
    save_model(model, out)
    if fitting.model == "logit":
        show_report(model.estimates(), Reporting(tables=tables))


@command(app.choice)
def predict(model: ModelFile, file: File, reading: Reading, out: Out = None) -> None:
    """The probability of each option of each case."""
    from railcast import choice

    show_table(choice.load(model).predict(reading(file)), out)


@command(app.choice)
def backtest(file: File, reporting: Reporting, testing: Backtesting, reading: Reading, target: Target = None) -> None:
    """Fit every model on some people and score it on the others.

    Without --test-from, the people are divided at random into four folds.
    """
    from railcast import choice

    show_report(choice.backtest(reading(file), target=target, **testing.keywords), reporting)


@command(app.choice)
def study(file: File, reporting: Reporting, studying: Studying, reading: Reading, target: Target = None) -> None:
    """The paper's experiments on your data.

    Its forest beside its rivals, out-of-bag curves, importance and partial dependence. Without --test-from, a random
    quarter of the people is tested on.
    """
    from railcast import choice

    show_report(choice.study(reading(file), target=target, **studying.keywords), reporting)


@command(app.choice)
def itineraries(
    rail: Annotated[Path, Argument(metavar="RAIL", help="Timetable: train, station, arrival, departure, [fare].")],
    flights: Annotated[Path, Argument(metavar="FLIGHTS", help="origin, destination, departure, arrival, [fare].")],
    transfers: Annotated[Path, Argument(metavar="TRANSFERS", help="station, airport, transfer_min, [hub], [fare].")],
    origin: Annotated[list[str], Option("--from", metavar="CITY", help="A city, station or airport. Repeatable.")],
    destination: Annotated[list[str], Option("--to", metavar="CITY", help="A city, station or airport. Repeatable.")],
    reading: Reading,
    out: Out = None,
    cities: Annotated[Path | None, Option(metavar="FILE", help="station, city: where names do not say.")] = None,
    date: Annotated[str | None, Option("--date", metavar="DATE", help="Only trips that leave on this day.")] = None,
    check_in: Annotated[float, Option(metavar="MIN", help="Least wait before a flight.")] = 60,
    boarding: Annotated[float, Option(metavar="MIN", help="Least wait for a train after a flight.")] = 30,
    max_wait: Annotated[float, Option(metavar="MIN", help="Longest wait at the hub.")] = 600,
    keep: Annotated[
        Literal["best", "hub", "all"], Option(help="Unbeaten trips, each hub's unbeaten, or all.")
    ] = "best",
    bookings: Annotated[Path | None, Option(metavar="FILE", help="Turn these bookings into choices.")] = None,
    target: Annotated[str, Option(metavar="COLUMN", help="The bookings' column that names the hub.")] = "hub",
) -> None:
    """Every sensible air-rail trip between two cities.

    --column and --sheet apply to RAIL. For another table, put its name first: --column flights.fare=Preis.
    """
    from dataclasses import replace

    from railcast import choice
    from railcast.tables import Input

    names = pairs(reading.column, "--column")

    def table(name: str, path: Path) -> Input:
        own = {key.removeprefix(f"{name}."): header for key, header in names.items() if key.startswith(f"{name}.")}
        plain = {key: header for key, header in names.items() if "." not in key and name == "rail"}
        return replace(reading(path, main=name == "rail"), columns=plain | own)

    trips = choice.itineraries(
        table("rail", rail),
        table("flights", flights),
        table("transfers", transfers),
        origin,
        destination,
        cities=cities and table("cities", cities),
        date=date,
        check_in_min=check_in,
        boarding_min=boarding,
        max_wait_min=max_wait,
        keep=keep,
        bookings=bookings and table("bookings", bookings),
        target=target,
    )
    show_table(trips, out)


@command(app.choice)
def whatif(
    model: ModelFile,
    file: File,
    reporting: Reporting,
    reading: Reading,
    change: Annotated[
        list[str] | None,
        Option(metavar="OPTION:COLUMN=VALUE", help="Such as Birch:fare=-10% or wait_min=+20. Repeatable."),
    ] = None,
    add: Annotated[list[str] | None, Option(metavar="NEW=LIKE", help="Add a copy of an option. Repeatable.")] = None,
    remove: Annotated[list[str] | None, Option(metavar="OPTION", help="Withdraw an option or hub. Repeatable.")] = None,
    after: Annotated[Path | None, Option(metavar="FILE", help="The same travellers' new options, as a table.")] = None,
) -> None:
    """Each hub's share before and after a change."""
    from railcast import choice

    report = choice.whatif(
        model, reading(file), change or (), add=pairs(add, "--add"), remove=remove or (), after=after and reading(after)
    )
    show_report(report, reporting)
