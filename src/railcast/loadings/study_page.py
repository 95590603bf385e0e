"""A study's scores, and what its page says."""

from typing import Any

import polars as pl

from railcast.evaluation import score
from railcast.language import Text
from railcast.loadings.backtest_page import PAPER_SCORES
from railcast.loadings.reading import History
from railcast.report import Chart, Figure, Report, Section, View, charts

SCORES = ("cases", "wape", *PAPER_SCORES, "mape_left_out")
MOST_STATIONS_DRAWN = 24
# With fewer stations than this, a rank correlation says nothing.
FEWEST_TO_CORRELATE = 5


def study_report(history: History, tables: dict[str, pl.DataFrame], settings: dict[str, Any]) -> Report:
    scores = score(tables["forecasts"], names=SCORES)
    by_station = score(tables["forecasts"], ["station"], SCORES)
    honest = by_station.filter(model="pso-svr").select("station", "wape")
    choices = tables["choices"].join(honest, on="station", maintain_order="left")
    tables = {"scores": scores, "by_station": by_station} | tables | {"choices": choices}
    error = dict(scores.select("model", "mae").iter_rows())
    flattery = 1 - error["pso-svr-leaking"] / error["pso-svr"] if error["pso-svr"] else 0.0
    findings = [
        Text(
            "Seeing only the past, the SVR is off by {svr:,.2f} one period ahead, GM(1,1) by {grey:,.2f} and the last "
            "value by {naive:,.2f}.",
            svr=error["pso-svr"],
            grey=error["grey"],
            naive=error["naive"],
        ),
        Text(
            "The paper's protocol, which denoises and scales with the future in view, would report {leaking:,.2f}: "
            "{flattery:z.0%} less. Against the raw counts, those same forecasts are off by {raw:,.2f}.",
            leaking=error["pso-svr-leaking"],
            flattery=flattery,
            raw=error["pso-svr-leaking-raw"],
        ),
        *_across_stations(choices),
    ]
    figures = [
        Figure(f"{error['pso-svr']:,.2f}", Text("mean error of the SVR, honestly tested")),
        Figure(f"{error['grey']:,.2f}", Text("mean error of GM(1,1)")),
        Figure(f"{flattery:z.0%}", Text("of the error hidden by the paper's protocol")),
    ]
    sections = [
        _protocols(scores),
        Section(
            Text("Error against m and τ"),
            [Text("The paper blames errors that swing between stations on differing m and τ. A dot is a station.")],
            [
                _against(choices, "dimension_m", Text("Error against the dimension m")),
                _against(choices, "delay_tau", Text("Error against the delay τ")),
            ],
            [View("choices")],
        ),
        *(_station(row, tables) for row in choices.head(MOST_STATIONS_DRAWN).iter_rows(named=True)),
        Section(Text("Station by station"), views=[View("by_station", rows=60)]),
    ]
    subtitle = Text(
        "{file}: {series:,} series, tested from {first}",
        file=history.name,
        series=choices.height,
        first=settings["test_from"],
    )
    title = Text("Station loadings: the published method")
    return Report(title, findings, sections, tables, subtitle, figures, settings, history.simulated)


def _across_stations(choices: pl.DataFrame) -> list[Text]:
    known = choices.drop_nulls("wape")
    if known.height < FEWEST_TO_CORRELATE:
        return []
    with_m, with_tau = known.select(
        pl.corr("wape", name, method="spearman").fill_nan(0).alias(name) for name in ("dimension_m", "delay_tau")
    ).row(0)
    return [
        Text(
            "Across {count} stations WAPE runs from {low:.0%} to {high:.0%}. Its rank correlation is {with_m:z.2f} "
            "with m and {with_tau:z.2f} with τ; chance alone gives up to about ±{chance:.2f}.",
            count=known.height,
            low=known["wape"].min(),
            high=known["wape"].max(),
            with_m=with_m,
            with_tau=with_tau,
            chance=1.96 / (known.height - 1) ** 0.5,
        )
    ]


def _protocols(scores: pl.DataFrame) -> Section:
    text = Text(
        "Each period of the test is forecast from the one before. pso-svr-leaking denoises the whole series first, "
        "scales the test by its own range and is scored against the denoised values, as in the paper. "
        "pso-svr-leaking-raw scores those forecasts against the raw counts. Neither can be had in practice."
    )
    drawn = [charts.bars(scores, "model", "mae", Text("Mean absolute error"))]
    return Section(Text("The SVR, GM(1,1) and the paper's protocol"), [text], drawn, [View("scores")])


def _against(choices: pl.DataFrame, column: str, title: str) -> Chart:
    data = choices.select("station", column, "wape")
    across = charts.channel(data, column, axis={"tickMinStep": 1}, scale={"zero": False, "padding": 20})
    return charts.chart(data, title, charts.layer(data, {"type": "circle", "size": 70}, x=across, y="wape"))


def _station(choice: dict[str, Any], tables: dict[str, pl.DataFrame]) -> Section:
    def own(name: str) -> pl.DataFrame:
        return tables[name].filter(station=choice["station"]).drop("station")

    def long(frame: pl.DataFrame, index: str, value: str) -> pl.DataFrame:
        return frame.unpivot(index=index, variable_name="curve", value_name=value)

    forecasts = own("forecasts")
    lines = forecasts.filter(model="pso-svr").select("date", raw="actual", svr="p50")
    lines = lines.with_columns(grey=forecasts.filter(model="grey")["p50"])
    curves = charts.lines(
        long(own("cc_curves"), "delay_t", "cc_statistic"),
        "delay_t",
        "cc_statistic",
        Text("C-C curves, with τ and τw marked"),
        "curve",
        at=0,
    )
    curves["layer"] += [charts.rule(x=choice["delay_tau"]), charts.rule(x=choice["window_tau_w"])]
    drawn = [
        charts.lines(
            long(own("denoised"), "date", "loadings"), "date", "loadings", Text("Before and after denoising"), "curve"
        ),
        curves,
        charts.lines(own("swarm"), "swarm_move", "validation_mse", Text("The swarm's best so far")),
        charts.lines(long(lines, "date", "loadings"), "date", "loadings", Text("The SVR against GM(1,1)"), "curve"),
    ]
    text = Text(
        "τ = {delay_tau}, τw = {window_tau_w}, m = {dimension_m}. The swarm chose C = {svr_c:.3g}, γ = {svr_gamma:.3g} "
        "and ε = {svr_epsilon:.3g}.",
        **choice,
    )
    return Section(choice["station"], [text], drawn)
