"""Every freight model, fitted on the past and scored on what followed."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from railcast.evaluation import score
from railcast.freight.comparing import Split, fit_all, runnable_models
from railcast.freight.model import FreightModel
from railcast.freight.models import BASELINES, MODELS
from railcast.freight.sources import read_trips
from railcast.language import Text
from railcast.report import Chart, Figure, Report, Section, View, charts, comparison
from railcast.settings import Overrides, lineup
from railcast.tables import Source

PROMISES = (0.8, 0.9, 0.95, 0.99)
HEADLINE_PROMISE = 0.95
ROUTES_SHOWN, TRIPS_DRAWN = 15, 60
CHANCE_BINS, FEWEST_IN_BIN = 5, 10


def backtest(
    source: Source,
    *,
    models: Sequence[str] | None = None,
    test_from: date | str | None = None,
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
    network: Source = None,
    plan: Source = None,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Report:
    """Compare `models`, by default all, with the naive answers. Options are those of `fit`. Times are in minutes.

    scores: each model as of the actual departure. before_departure: the same with the start still unknown.
    promises: how often the first model kept each promise, and the mean margin over the baseline that it asked for.
    chances: its chances of arriving on time, in bins, beside how often trains did.
    by_route, by_week: its errors beside the timetable's. forecasts: every forecast as of departure.
    """
    chosen = lineup(MODELS, models or runnable_models(), BASELINES, settings)
    split = Split.of(read_trips(source, network=network, plan=plan), test_from, seed, holidays, inputs, ignore)
    fitted = fit_all(split, chosen)
    forecasts, before = (pl.concat(split.forecasts(m, departed=left) for m in fitted) for left in (True, False))
    lead = fitted[0].about.name
    pair = forecasts.filter(pl.col("model").is_in([lead, "timetable"])).with_columns(
        route=pl.concat_str("origin", "destination", separator=" → "), week=pl.col("date").dt.truncate("1w")
    )
    tables = {
        "scores": score(forecasts, baselines=BASELINES),
        "before_departure": score(before, baselines=BASELINES),
        "promises": _promises(split, fitted[0]),
        "chances": _chances(forecasts.filter(model=lead)),
        "by_route": _routes(pair, lead),
        "by_week": score(pair, ["week"]),
        "forecasts": forecasts,
    }
    naive = BASELINES if split.later.frame["planned_arrival"].count() else ["route-median"]
    findings, figures = comparison.verdict(tables["scores"], naive, Text("min"))
    promise = tables["promises"].filter(promise_share=HEADLINE_PROMISE).row(-1, named=True)
    findings.append(
        Text(
            "A {promise_share:.0%} promise made before departure was kept {kept_share:.1%} of the time. "
            "It added {margin_min:,.0f} min to the timetable on average.",
            **promise,
        )
    )
    figures.append(Figure(f"{promise['kept_share']:.0%}", Text("of 95% promises kept")))
    return Report(
        Text("Freight backtest"),
        findings,
        _sections(tables, pair.filter(model=lead)),
        tables,
        split.subtitle,
        figures,
        split.settings(chosen),
        split.past.simulated,
    )


def _promises(split: Split, model: FreightModel) -> pl.DataFrame:
    return pl.concat(
        split.forecasts(model, departed=departed, promise=promise).select(
            promised=pl.lit(when),
            promise_share=promise,
            kept_share=(pl.col("actual") <= pl.col("promise_min")).mean(),
            margin_min=(pl.col("promise_min") - pl.col("baseline_min")).mean(),
        )
        for when, departed in {"at departure": True, "before departure": False}.items()
        for promise in PROMISES
    )


def _chances(forecasts: pl.DataFrame) -> pl.DataFrame:
    chance = pl.col("on_time_chance")
    return (
        forecasts.drop_nulls("on_time_chance")
        .group_by((chance * CHANCE_BINS).floor().clip(0, CHANCE_BINS - 1).alias("bin"))
        .agg(chance.mean(), on_time_share=pl.col("on_time").mean(), cases=pl.len())
        .sort("bin")
        .drop("bin")
    )


def _routes(forecasts: pl.DataFrame, lead: str) -> pl.DataFrame:
    scores = score(forecasts, ["route"], baselines=["timetable"])
    return scores.filter(model=lead).drop("model").sort("cases", descending=True, maintain_order=True)


def _beside_diagonal(data: pl.DataFrame, said: str, happened: str, title: str, color: str | None = None) -> Chart:
    chart = charts.scatter(data, said, happened, title, color, diagonal=True)
    chart["layer"][0]["mark"] = {"type": "line", "point": True}
    return chart


def _sections(tables: dict[str, pl.DataFrame], lead: pl.DataFrame) -> list[Section]:
    busiest = tables["by_route"]["route"][0]
    latest = lead.filter(route=busiest).tail(TRIPS_DRAWN).with_row_index("trip_number", 1)
    kept = _beside_diagonal(tables["promises"], "promise_share", "kept_share", Text("Promises kept"), "promised")
    bins = tables["chances"].filter(pl.col("cases") >= FEWEST_IN_BIN)
    chances = _beside_diagonal(bins, "on_time_chance", "on_time_share", Text("Chance of arriving on time"))
    return [
        comparison.overall(tables["scores"]),
        Section(
            Text("Do the promises hold?"),
            [Text("A promise should be kept as often as it says. The margin is what it adds to the timetable's time.")],
            [kept, chances] if bins.height > 1 else [kept],
            [View("promises")],
        ),
        Section(
            Text("Before the train leaves"),
            [Text("The same trips with the actual departure hidden. Times count from the planned departure.")],
            views=[View("before_departure")],
        ),
        Section(Text("Week by week"), charts=comparison.breakdown(tables["by_week"], "week")),
        Section(
            Text("Route by route"),
            charts=[
                charts.band(
                    latest,
                    "trip_number",
                    ["p10", "p50", "p90"],
                    Text("{route}: minutes forecast, with the 80% interval, and taken (black)", route=busiest),
                    "actual",
                    wide=True,
                )
            ],
            views=[View("by_route", rows=ROUTES_SHOWN)],
        ),
    ]
