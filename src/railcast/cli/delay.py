"""`railcast delay`: fit, predict, backtest and connections."""

import sys
from pathlib import Path
from typing import Annotated

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import Backtesting, Cluster, File, Fitting, ModelFile, ModelOut, Out, Reading, Reporting
from railcast.cli.output import save_model, show_report, show_table
from railcast.cli.parameters import Argument, Option
from railcast.errors import InputError

At = Annotated[str | None, Option(metavar="TIME", help="The moment to forecast from. Default: the latest actual time.")]


@command(app.delay)
def fit(file: File, out: ModelOut, fitting: Fitting, reading: Reading, cluster: Cluster = None) -> None:
    """Learn from running records. Models: default, forest, carried, persistence, timetable."""
    from railcast import delay

    save_model(delay.fit(reading(file), **fitting.keywords), out)


@command(app.delay)
def predict(
    model: ModelFile,
    file: File,
    reading: Reading,
    out: Out = None,
    at: At = None,
    at_file: Annotated[Path | None, Option(metavar="FILE", help="Many moments, one a line.")] = None,
    within: Annotated[float, Option(metavar="MINUTES", help="Include trains due to start this soon.")] = 5,
    late: Annotated[float, Option(metavar="MINUTES", help="Give the chance of being later than this.")] = 5,
    train: Annotated[list[str] | None, Option(metavar="NUMBER", help="Only this train. Repeatable.")] = None,
    explain: Annotated[bool, Option("--explain", help="Say what moves each forecast most.")] = False,
    assume: Annotated[
        list[str] | None, Option(metavar="TRAIN,STATION,MIN", help="As if it left there so late. Repeatable.")
    ] = None,
) -> None:
    """Forecast every event ahead of each running train, from today's records."""
    from railcast import delay
    from railcast.delay.answers import brief

    if at and at_file:
        raise InputError("Give --at or --at-file, not both.")
    moments = _lines(at_file) if at_file else at
    forecasts = delay.load(model).predict(
        reading(file), moments, within=within, late=late, trains=train, explain=explain, assume=assume
    )
    show_table(brief(forecasts) if out is None and sys.stdout.isatty() else forecasts, out)


@command(app.delay)
def backtest(file: File, reporting: Reporting, backtesting: Backtesting, reading: Reading) -> None:
    """Fit every model on the past and score it on what followed."""
    from railcast import delay

    show_report(delay.backtest(reading(file), **backtesting.keywords), reporting)


@command(app.delay)
def connections(
    model: ModelFile,
    file: File,
    links: Annotated[Path, Argument(metavar="CONNECTIONS", help="The table of connections.")],
    reading: Reading,
    out: Out = None,
    at: At = None,
) -> None:
    """The chance that each connection holds."""
    from railcast import delay

    show_table(delay.connections(delay.load(model), reading(file), reading(links, main=False), at), out)


def _lines(path: Path) -> list[str]:
    from railcast.tables.cells import decode, file_bytes

    lines = [line for line in decode(file_bytes(path), None, path).splitlines() if line.strip()]
    if not lines:
        raise InputError("{file} is empty.", file=path)
    return lines
