"""What a delay backtest says and shows."""

from itertools import pairwise
from typing import Any

import polars as pl

from railcast.delay.model import DelayModel
from railcast.delay.models import BASELINES
from railcast.evaluation import score
from railcast.language import Text
from railcast.report import Report, Section, View, charts, comparison

AHEAD_EDGES_MIN = (5, 15, 30, 60, 120)
DELAY_EDGES_MIN = (0, 2, 4, 10, 30)
LATE_MIN = 4
NOT_STARTED = "not started"


def page(
    forecasts: pl.DataFrame,
    operator: pl.DataFrame | None,
    fitted: dict[str, DelayModel],
    subtitle: str,
    settings: dict[str, Any],
    simulated: bool,
) -> Report:
    scores = score(forecasts, baselines=BASELINES)
    months = forecasts.with_columns(month=pl.col("date").dt.strftime("%Y-%m"))
    tables = {
        "scores": scores,
        "by_minutes_ahead": _by_band(forecasts, "ahead_min", "minutes_ahead", AHEAD_EDGES_MIN),
        "by_current_delay": _by_band(forecasts, "last_delay_min", "current_delay", DELAY_EDGES_MIN),
        "by_month": score(months, ["month"], baselines=BASELINES),
    }
    findings, figures = comparison.verdict(scores, BASELINES, Text("min"))
    findings += _late_trains(forecasts)
    if "default" in fitted and fitted["default"].forecaster.method.baseline:
        findings.append(Text("The default model did not beat the carried delay while fitting, so it fell back to it."))
    sections = [
        comparison.overall(scores),
        _section(
            tables,
            "by_minutes_ahead",
            Text("By minutes ahead"),
            Text("How long until the event, at the delay that the train had."),
        ),
        _section(
            tables,
            "by_current_delay",
            Text("By current delay"),
            Text("The train's last measured delay at the moment of the forecast, in minutes."),
        ),
        _section(
            tables,
            "by_month",
            Text("By month"),
            Text("The models were fitted once. Their history of recent days moves on with each day."),
        ),
    ]
    if operator is not None:
        tables["operator"] = score(operator, names=("cases", "mae", "me", "rmse"))
        findings.append(_against_operator(tables["operator"]))
        bars = charts.bars(tables["operator"], "model", "mae", Text("Mean absolute error"))
        sections.append(Section(Text("Beside the operator's own forecasts"), findings[-1:], [bars], [View("operator")]))
        tables["operator_forecasts"] = operator
    tables["forecasts"] = forecasts
    return Report(Text("Delay backtest"), findings, sections, tables, subtitle, figures, settings, simulated)


def _by_band(forecasts: pl.DataFrame, column: str, name: str, edges: tuple[int, ...]) -> pl.DataFrame:
    labels = [f"≤ {edges[0]}", *(f"{a}–{b}" for a, b in pairwise(edges)), f"> {edges[-1]}"]
    place = pl.when(pl.col(column).is_not_null()).then(pl.sum_horizontal(pl.col(column) > edge for edge in edges))
    scores = score(forecasts.with_columns(place.cast(int).fill_null(-1).alias(name)), [name], baselines=BASELINES)
    return scores.with_columns(pl.col(name).replace_strict({-1: NOT_STARTED} | dict(enumerate(labels))))


def _section(tables: dict[str, pl.DataFrame], name: str, title: str, text: str) -> Section:
    scores = tables[name]
    # The timetable's error is the delay itself, and would flatten every other line.
    drawn = scores.filter(pl.col("model") != "timetable") if name == "by_current_delay" else scores
    return Section(title, [text], comparison.breakdown(drawn, scores.columns[0]), [View(name, rows=60)])


def _late_trains(forecasts: pl.DataFrame) -> list[str]:
    scores = score(forecasts.filter(pl.col("last_delay_min") > LATE_MIN))
    if scores.is_empty():
        return []
    return [
        Text(
            "For trains already over {late} minutes late it is off by {error:.2f} min, against {naive:.2f} min for the "
            "best naive answer, and its interval held {inside:.0%}.",
            late=LATE_MIN,
            error=scores["mae"][0],
            naive=scores.filter(pl.col("model").is_in(BASELINES))["mae"].min(),
            inside=scores["coverage_80"][0],
        )
    ]


def _against_operator(scores: pl.DataFrame) -> str:
    lead, theirs = scores.row(0, named=True), scores.row(-1, named=True)
    if scores.height == 1:
        return Text(
            "The operator's own {cases:,} forecasts are off by {error:.2f} min. The records do not say when they were "
            "issued (forecast_made_at), so they cannot be compared with the models.",
            cases=theirs["cases"],
            error=theirs["mae"],
        )
    return Text(
        "The operator's own {cases:,} forecasts are off by {error:.2f} min. At the same moments the {model} model is "
        "off by {ours:.2f} min.",
        cases=theirs["cases"],
        error=theirs["mae"],
        model=lead["model"],
        ours=lead["mae"],
    )
