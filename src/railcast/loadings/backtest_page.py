"""A backtest's scores, and what its page says."""

from typing import Any

import numpy as np
import polars as pl

from railcast.evaluation import score
from railcast.language import Text
from railcast.loadings.models import BASELINES
from railcast.loadings.panel import Panel
from railcast.loadings.reading import UNITS, History
from railcast.methods.smoothing import mean
from railcast.report import Chart, Figure, Report, Section, View, charts, comparison

PAPER_SCORES = ("me", "mae", "mape", "mse", "rmse")
SCORES = ("cases", "wape", *PAPER_SCORES, "weighted_pinball", "coverage_80", "mape_left_out")
SHOWN = ["wape", *PAPER_SCORES, "coverage_80"]
# A page with more charts than this is slow to open. The tables hold every station.
MOST_STATION_CHARTS = 300
PER_PERIOD = {"1d": Text("a day"), "1w": Text("a week"), "1mo": Text("a month")}
HISTORY_SHOWN = {"1d": 56, "1w": 52, "1mo": 36}


def backtest_report(history: History, forecasts: pl.DataFrame, sampled: list[str], settings: dict[str, Any]) -> Report:
    """`forecasts` names each series by its row in the panel. The `sampled` models ran on only some of them."""
    panel, naive = history.panel, list(BASELINES)
    common = forecasts.filter(~pl.col("model").is_in(sampled))
    scores = score(common, names=SCORES, baselines=naive)
    lead = scores["model"][0]
    stations = _station_scores(panel, forecasts, lead)
    tables = {
        "scores": scores,
        "by_station": _named(panel, stations),
        "by_periods_ahead": score(common, ["periods_ahead"], SCORES, naive),
        "forecasts": _named(panel, forecasts),
    }
    findings, figures = comparison.verdict(scores, naive, PER_PERIOD[panel.every])
    own = stations.filter(model=lead)
    if scores["wape"][0] is not None:
        figures[0] = Figure(f"{scores['wape'][0]:.1%}", Text("error as a share of volume (WAPE)"))
        findings.append(_spread_finding(own))
    sections = [
        comparison.overall(scores),
        Section(Text("Further ahead"), charts=comparison.breakdown(tables["by_periods_ahead"], "periods_ahead")),
        _station_section(panel, own, forecasts.filter(model=lead)),
    ]
    if sampled:
        sample = forecasts.filter(pl.col("model").is_in(sampled))["series"].unique()
        on_sample = forecasts.filter(pl.col("series").is_in(sample.implode()))
        tables["sample_scores"] = score(on_sample, names=SCORES, baselines=naive)
        why = Text(
            "{models} is slow, so it ran on {count} series spread by size. Name it with --model to run it on all.",
            models=sampled,
            count=len(sample),
        )
        findings.append(why)
        sections.insert(
            1, Section(Text("Every model on a sample of the stations"), [why], views=[View("sample_scores")])
        )
    subtitle = Text(
        "{file}: {series:,} series, forecast {horizon} {unit} ahead from {origins} origins, {first} to {last}",
        file=history.name,
        series=own.height,
        horizon=panel.horizon,
        unit=UNITS[panel.every],
        origins=forecasts["first_forecast"].n_unique(),
        first=forecasts["date"].min(),
        last=forecasts["date"].max(),
    )
    return Report(
        Text("Station loadings backtest"), findings, sections, tables, subtitle, figures, settings, history.simulated
    )


def _station_scores(panel: Panel, forecasts: pl.DataFrame, lead: str) -> pl.DataFrame:
    """Worst first: by the lead model's error in wagons, which is what misplaces empties."""
    before = panel.values[:, : _first_tested(panel, forecasts)]
    naive_error = pl.Series(mean(np.abs(np.diff(before, axis=1)), axis=1), nan_to_null=True)
    scores = score(forecasts, ["series"], SCORES, list(BASELINES))
    usual = naive_error.gather(scores["series"])
    lead_error = pl.col("mae").filter(pl.col("model") == lead).first().over("series")
    scores = scores.with_columns(mase=pl.when(usual > 0).then(pl.col("mae") / usual))
    return scores.sort(lead_error, "series", descending=[True, False], maintain_order=True)


def _first_tested(panel: Panel, forecasts: pl.DataFrame) -> int:
    return int(panel.dates.search_sorted(forecasts["first_forecast"].unique().sort())[0])


def _named(panel: Panel, frame: pl.DataFrame) -> pl.DataFrame:
    return panel.keys[frame["series"]].hstack(frame.drop("series"))


def _spread_finding(own: pl.DataFrame) -> Text:
    wape = own["wape"].drop_nulls()
    return Text(
        "It beats the best baseline at {better:,} of {count:,} series. Their WAPE runs from {low:.0%} to {high:.0%}, "
        "leaving out the best and worst tenth.",
        better=own.filter(pl.col("gain") > 0).height,
        count=own.height,
        low=wape.quantile(0.1),
        high=wape.quantile(0.9),
    )


def _station_section(panel: Panel, own: pl.DataFrame, forecasts: pl.DataFrame) -> Section:
    worst = own.head(MOST_STATION_CHARTS)
    first = max(0, _first_tested(panel, forecasts) - HISTORY_SHOWN[panel.every])
    by_series, names = forecasts.partition_by("series", as_dict=True), panel.names
    drawn = [
        _station_chart(panel, series, first, by_series[(series,)], names[series], wape)
        for series, wape in worst.select("series", "wape").iter_rows()
    ]
    text = Text(
        "The {count:,} series with the largest mean error, worst first. Black is what was loaded; blue is the "
        "{model} model's forecast from each origin, in its 80% interval.",
        count=worst.height,
        model=own["model"][0],
    )
    view = View("by_station", columns=[*panel.keys.columns, "model", *SHOWN, "mase"], rows=60)
    return Section(Text("Station by station"), [text], drawn, [view])


def _station_chart(
    panel: Panel, series: int, first: int, forecasts: pl.DataFrame, name: str, wape: float | None
) -> Chart:
    actual = pl.Series(panel.values[series, first:], nan_to_null=True)
    data = pl.DataFrame({"date": panel.dates[first : panel.periods], "actual": actual})
    data = data.join(forecasts.select("date", pl.col("p10", "p50", "p90").round(1)), on="date", how="left").sort("date")
    title = name if wape is None else Text("{station} (WAPE {wape:.0%})", station=name, wape=wape)
    return charts.band(data, "date", ["p10", "p50", "p90"], title, "actual", height=190)
