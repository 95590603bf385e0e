"""`railcast choice`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import (
    Cluster,
    File,
    Holidays,
    ModelFile,
    ModelName,
    ModelNames,
    ModelOut,
    Out,
    Reading,
    Reporting,
    Tuning,
    pairs,
)
from railcast.cli.output import save_model, show_report, show_table
from railcast.errors import InputError

Target = Annotated[
    str | None, Option(metavar="COLUMN", help="FILE is bookings, and this column holds the chosen label.")
]
TestFrom = Annotated[str | None, Option(metavar="DATE", help="Test from this day on. Default: random folds of people.")]


@command(app.choice)
def fit(
    file: File,
    out: ModelOut,
    tuning: Tuning,
    reading: Reading,
    target: Target = None,
    model: ModelName = "default",
    holidays: Holidays = None,
    tables: Annotated[Path | None, Option(metavar="PATH", help="Save a logit's estimates: a folder or .xlsx.")] = None,
) -> None:
    """Learn from choices or bookings. Models: default, forest, logit, knn, svm, constant."""
    from railcast import choice

    if tables is not None and model != "logit":
        raise InputError("Only a logit has coefficients to report. Fit with --model logit.")
    fitted = choice.fit(reading(file), model=model, target=target, holidays=holidays, **tuning.keywords)
    save_model(fitted, out)
    if model == "logit":
        show_report(fitted.estimates(), Reporting(tables=tables))


@command(app.choice)
def predict(model: ModelFile, file: File, reading: Reading, out: Out = None) -> None:
    """The probability of each option of each case."""
    from railcast import choice

    show_table(choice.load(model).predict(reading(file)), out)


@command(app.choice)
def backtest(
    file: File,
    reporting: Reporting,
    tuning: Tuning,
    reading: Reading,
    target: Target = None,
    models: ModelNames = None,
    test_from: TestFrom = None,
    holidays: Holidays = None,
    cluster: Cluster = None,
) -> None:
    """Fit every model on some people and score it on the others."""
    from railcast import choice

    options = {"target": target, "test_from": test_from, "holidays": holidays} | tuning.keywords
    show_report(choice.backtest(reading(file), models=models, **options), reporting)


@command(app.choice)
def study(
    file: File,
    reporting: Reporting,
    tuning: Tuning,
    reading: Reading,
    target: Target = None,
    test_from: TestFrom = None,
    holidays: Holidays = None,
    cluster: Cluster = None,
) -> None:
    """The paper's experiments: its forest beside its rivals, importance and partial dependence."""
    from railcast import choice

    options = {"target": target, "test_from": test_from, "holidays": holidays} | tuning.keywords
    show_report(choice.study(reading(file), **options), reporting)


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
    """Every sensible trip by train and plane between two cities.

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
    """Each hub's share before and after a change to fares, times or the options on offer."""
    from railcast import choice

    report = choice.whatif(
        model, reading(file), change or (), add=pairs(add, "--add"), remove=remove or (), after=after and reading(after)
    )
    show_report(report, reporting)
