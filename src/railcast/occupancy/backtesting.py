"""Every model fitted on the past and scored on what followed."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Any

import polars as pl

from railcast import parallel
from railcast.evaluation import first_test_day, score
from railcast.evaluation.scores import QUANTILES
from railcast.language import Text
from railcast.occupancy.fitting import fit_days
from railcast.occupancy.model import EMPTY_PERCENT, OVERFULL_PERCENT, QUANTILE_COLUMNS
from railcast.occupancy.models import BASELINES, MODELS
from railcast.occupancy.outlook import outlook
from railcast.occupancy.versions import with_service
from railcast.report import Report, Section, View, charts, comparison
from railcast.settings import Overrides, lineup, recorded
from railcast.tables import Source, Table, read
from railcast.tables.train_days import TRAIN_DAYS, unit_of


def backtest(
    source: Source,
    *,
    models: Sequence[str] | None = None,
    test_from: date | str | None = None,
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
) -> Report:
    """Fit on the days before `test_from` (by default, all but the last quarter) and forecast the rest at once.

    Tables: scores, by_week (weeks ahead), by_class, overfull, nearly_empty, and forecasts with every prediction.
    """
    chosen = lineup(MODELS, models, BASELINES, settings)
    names = list(chosen)
    table = read(source, TRAIN_DAYS)
    start, past, later = split(table, test_from)
    work = partial(_forecast, past=past, later=later.drop("load_factor"), seed=seed, holidays=holidays)
    answers = parallel.map(work, chosen.items(), Text("Fitting models"))
    week = (pl.col("date") - start).dt.total_days() // 7 + 1
    facts = later.select("date", "train", "class", weeks_ahead=week, actual="load_factor")
    forecasts = pl.concat(
        facts.hstack(
            answer.select(QUANTILE_COLUMNS).rename(dict(zip(QUANTILE_COLUMNS, QUANTILES, strict=True)))
        ).with_columns(model=pl.lit(name))
        for name, answer in zip(names, answers, strict=True)
    )
    scores, by_week, by_class = (score(forecasts, by, baselines=BASELINES) for by in ([], ["weeks_ahead"], ["class"]))

    unit = unit_of(past["load_factor"])
    findings, figures = comparison.verdict(
        scores, BASELINES, Text("points") if unit == "percent" else Text("of capacity")
    )
    likely, outlook_sections, outlook_tables = outlook(answers[0], unit, OVERFULL_PERCENT, EMPTY_PERCENT)
    width = charts.lines(by_week, "weeks_ahead", "width_80", Text("Width of the 80% interval"), "model")
    return Report(
        Text("Occupancy backtest"),
        findings + likely,
        [
            comparison.overall(scores),
            Section(
                Text("By weeks ahead"),
                charts=[*comparison.breakdown(by_week, "weeks_ahead"), width, _daily(forecasts.filter(model=names[0]))],
            ),
            Section(Text("By class of train"), views=[View("by_class")]),
            *outlook_sections,
        ],
        {"scores": scores, "by_week": by_week, "by_class": by_class} | outlook_tables | {"forecasts": forecasts},
        subtitle=comparison.periods(past["date"], later["date"]),
        figures=figures,
        settings={"models": names, "test_from": start, "seed": seed, "holidays": holidays} | recorded(chosen),
        simulated=table.simulated,
    )


def split(table: Table, test_from: date | str | None) -> tuple[date, pl.DataFrame, pl.DataFrame]:
    """The first test day, the days before it, and the rest."""
    days = with_service(table.frame)
    start = first_test_day(days["date"], test_from)
    return start, days.filter(pl.col("date") < start), days.filter(pl.col("date") >= start)


def _forecast(
    model: tuple[str, Any], past: pl.DataFrame, later: pl.DataFrame, seed: int, holidays: str | None
) -> pl.DataFrame:
    return fit_days(past, *model, seed, holidays).forecast(later)


def _daily(forecasts: pl.DataFrame) -> dict[str, Any]:
    means = forecasts.group_by("date").agg(pl.col(*QUANTILES, "actual").mean()).sort("date")
    return charts.band(
        means, "date", list(QUANTILES), Text("Mean of all trains: forecast in blue, actual in black"), "actual"
    )
