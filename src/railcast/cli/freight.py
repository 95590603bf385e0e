"""`railcast freight fit | predict | backtest | study | trips`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import (
    Backtesting,
    File,
    Fitting,
    Holidays,
    ModelFile,
    ModelOut,
    Out,
    Reading,
    Reporting,
    Studying,
)
from railcast.cli.output import save_model, show_report, show_table
from railcast.cli.parameters import Option

Promise = Annotated[float | None, Option(metavar="SHARE", help="Add the time that is met this often, such as 0.95.")]


@dataclass(frozen=True)
class Railway:
    network: Annotated[
        Path | None, Option(metavar="PATH", help="Stations and sections, which add the paper's twelve inputs.")
    ] = None
    plan: Annotated[Path | None, Option(metavar="FILE", help="The trains' plan, where FILE is a trips table.")] = None

    def keywords(self, reading: Reading) -> dict[str, Any]:
        return {name: reading(path, main=False) for name in ("network", "plan") if (path := getattr(self, name))}


@dataclass(frozen=True)
class Inputs(Railway):
    input: Annotated[list[str] | None, Option(metavar="COLUMN", help="Use it, though it looks like an outcome.")] = None
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Do not use this further column.")] = None

    def keywords(self, reading: Reading) -> dict[str, Any]:
        return super().keywords(reading) | {"inputs": self.input or (), "ignore": self.ignore or ()}


@command(app.freight)
def fit(file: File, out: ModelOut, fitting: Fitting, inputs: Inputs, reading: Reading) -> None:
    """Learn transit times from trips or running records.

    Models: default, xdeepfm, lssvm, forest, dnn, cnn, lstm, timetable, route-median.
    """
    from railcast import freight

    save_model(freight.fit(reading(file), **fitting.keywords, **inputs.keywords(reading)), out)


@command(app.freight)
def predict(
    model: ModelFile, file: File, railway: Railway, reading: Reading, out: Out = None, promise: Promise = None
) -> None:
    """Forecast each trip's transit time, before it leaves or while it runs."""
    from railcast import freight

    show_table(freight.load(model).predict(reading(file), promise=promise, **railway.keywords(reading)), out)


@command(app.freight)
def backtest(file: File, reporting: Reporting, testing: Backtesting, inputs: Inputs, reading: Reading) -> None:
    """Fit every model on the past and score it on what followed."""
    from railcast import freight

    show_report(freight.backtest(reading(file), **testing.keywords, **inputs.keywords(reading)), reporting)


@command(app.freight)
def study(
    file: File, reporting: Reporting, studying: Studying, inputs: Inputs, reading: Reading, holidays: Holidays = None
) -> None:
    """Run the xDeepFM paper's experiments on your trips."""
    from railcast import freight

    show_report(
        freight.study(reading(file), holidays=holidays, **studying.keywords, **inputs.keywords(reading)), reporting
    )


@command(app.freight)
def trips(file: File, railway: Railway, reading: Reading, out: Out = None) -> None:
    """Make a trips table from running records or a plan."""
    from railcast import freight

    show_table(freight.trips(reading(file), **railway.keywords(reading)), out)
