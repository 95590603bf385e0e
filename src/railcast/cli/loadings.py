"""`railcast loadings`."""

from dataclasses import dataclass
from typing import Annotated, Any

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import Backtesting, Cluster, File, Fitting, Out, Reading, Reporting, Studying
from railcast.cli.output import show_report, show_table
from railcast.cli.parameters import Option

Horizon = Annotated[int | None, Option(metavar="N", help="Periods ahead. Default: 7 days, 4 weeks or 3 months.")]
Known = Annotated[list[str] | None, Option(metavar="COLUMN", help="A column known ahead, such as orders. Repeatable.")]


@dataclass(frozen=True)
class Series:
    """How the file holds its series."""

    key: Annotated[list[str] | None, Option(metavar="COLUMN", help="A further key, such as commodity.")] = None
    summed: Annotated[bool, Option("--sum", help="Add up rows of the same station and period.")] = False
    day_starts: Annotated[str | None, Option(metavar="HH:MM", help="Total timestamped rows by railway day.")] = None
    missing_zero: Annotated[bool, Option("--missing-zero", help="A period with no record had no loadings.")] = False

    @property
    def keywords(self) -> dict[str, Any]:
        return {
            "keys": self.key or (),
            "summed": self.summed,
            "day_starts": self.day_starts,
            "missing_zero": self.missing_zero,
        }


@command(app.loadings)
def forecast(
    file: File,
    *,
    horizon: Horizon = None,
    out: Out = None,
    total: Annotated[bool, Option("--total", help="Add the network's total, and sums over the horizon.")] = False,
    group: Annotated[str | None, Option(metavar="COLUMN", help="Add totals by a column, such as bureau.")] = None,
    service_level: Annotated[float | None, Option(metavar="SHARE", help="Wagons that cover demand this often.")] = None,
    known: Known = None,
    series: Series,
    fitting: Fitting,
    reading: Reading,
    cluster: Cluster = None,
) -> None:
    """Forecast each station's next periods, with an 80% interval.

    Models: default, pso-svr, grey, naive, seasonal-naive, recent-mean.
    """
    from railcast import loadings

    options = series.keywords | fitting.keywords
    made = loadings.forecast(
        reading(file), horizon, total=total, group=group, service_level=service_level, known=known or (), **options
    )
    show_table(made, out)


@command(app.loadings)
def backtest(
    file: File,
    *,
    horizon: Horizon = None,
    reporting: Reporting,
    origins: Annotated[int | None, Option(metavar="N", help="How many windows to test on. Default: 6.")] = None,
    known: Known = None,
    series: Series,
    testing: Backtesting,
    reading: Reading,
) -> None:
    """Score every model from rolling origins, overall and station by station."""
    from railcast import loadings

    options = series.keywords | testing.keywords
    show_report(loadings.backtest(reading(file), horizon, origins=origins, known=known or (), **options), reporting)


@command(app.loadings)
def study(
    file: File,
    *,
    reporting: Reporting,
    station: Annotated[list[str] | None, Option(metavar="NAME", help="Repeatable. Default: 12, by size.")] = None,
    series: Series,
    studying: Studying,
    reading: Reading,
) -> None:
    """Run the paper's experiments: denoising, C-C, the swarm, and SVR against GM(1,1)."""
    from railcast import loadings

    show_report(loadings.study(reading(file), stations=station, **series.keywords, **studying.keywords), reporting)
